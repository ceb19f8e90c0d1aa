//! A store with many old sessions: what is listed, what is tidied and what is kept.

use serde_json::json;

use crate::support::fixtures::USER_SETTINGS;
use crate::support::host::Session;
use crate::support::mcp::Client;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const LOCAL: &str = ".ctxlog/.local";

/// Writes the files that hooks leave for sessions `old-1` and on, dated long ago.
fn with_old_sessions(count: usize) -> Sandbox {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["pin", "Never push.", "--job=old-1"]);
    let pins = sandbox.read(format!("{LOCAL}/jobs/old-1/PINNED.md"));
    for number in 1..=count {
        let name = format!("old-{number}");
        sandbox.write(format!("{LOCAL}/jobs/{name}/PINNED.md"), &pins);
        let state = "{\"host\":\"codex\",\"last\":1000}\n";
        sandbox.write(format!("{LOCAL}/hooks/sessions/{name}"), state);
        for dir in ["hooks/events", "hooks/told", "hooks/workers", "cache/jobs"] {
            sandbox.write(format!("{LOCAL}/{dir}/{name}"), "\n");
        }
    }
    sandbox.write(format!("{LOCAL}/sessions/old-2"), "old-1\n");
    sandbox.script("find .ctxlog -exec touch -t 202001010000 {} +");
    sandbox
}

fn old_files_in(sandbox: &Sandbox, dirs: &str) -> usize {
    let found = sandbox.script(&format!("cd {LOCAL}; find {dirs} -name 'old-*'"));
    found.lines().count()
}

fn start_sessions(sandbox: &Sandbox, count: usize) {
    for number in 0..count {
        Session::new(sandbox, "claude", &format!("recent-{number}")).start("startup");
    }
}

fn greeting(sandbox: &Sandbox) -> String {
    Session::new(sandbox, "claude", "greeted").start("startup")
}

#[test]
fn starts_tidy_the_bookkeeping_bit_by_bit_and_keep_the_jobs() {
    let sandbox = with_old_sessions(20);
    start_sessions(&sandbox, 1);
    assert!((1..20).contains(&old_files_in(&sandbox, "hooks/sessions")));
    start_sessions(&sandbox, 6);
    assert_eq!(old_files_in(&sandbox, "hooks cache"), 0);
    assert_eq!(old_files_in(&sandbox, "jobs"), 20);
    assert!(sandbox.path(LOCAL).join("hooks/sessions/recent-0").exists());

    assert_has(&sandbox.ok(&["doctor"]), "codex: not installed; last fired");
    let resumed = Session::new(&sandbox, "codex", "old-2").start("resume");
    assert_has(&resumed, "job old-1: 1 pin");
}

#[test]
fn a_setting_makes_whole_jobs_expire_but_not_those_in_use() {
    let sandbox = with_old_sessions(5);
    sandbox.write(USER_SETTINGS, "[retention]\njobs = \"90d\"\n");
    sandbox.ok(&["note", "still at it", "--job=old-4"]);
    let resumed = Session::new(&sandbox, "codex", "old-3").start("resume");
    assert_has(&resumed, "Never push.");
    start_sessions(&sandbox, 4);
    assert_eq!(sandbox.column(&["jobs"], "job"), ["old-4", "old-3"]);
    assert_eq!(old_files_in(&sandbox, "sessions"), 0);
    assert_has(&sandbox.ok(&["doctor"]), "pins are kept for 90 days");
}

#[test]
fn nothing_is_tidied_if_the_settings_say_so_or_cannot_be_read() {
    let sandbox = with_old_sessions(3);
    for settings in ["bookkeeping = \"forever\"", "jobs = \"6m\""] {
        sandbox.write(USER_SETTINGS, format!("[retention]\n{settings}\n"));
        start_sessions(&sandbox, 1);
        assert_eq!(old_files_in(&sandbox, "hooks/sessions jobs"), 6);
    }
    assert_has(
        &sandbox.run(&["doctor"]).stdout,
        "line 2: expected \"forever\"",
    );
}

#[test]
fn a_repair_tidies_everything_at_once() {
    let sandbox = with_old_sessions(20);
    assert_has(&sandbox.ok(&["doctor"]), "pins are kept forever");
    assert_eq!(old_files_in(&sandbox, "hooks/sessions"), 20);
    assert_has(&sandbox.ok(&["doctor", "--repair"]), "20 old sessions");
    assert_eq!(old_files_in(&sandbox, "hooks cache"), 0);
}

#[test]
fn recent_jobs_are_counted_among_many_old_ones_whoever_wrote_them() {
    let sandbox = with_old_sessions(40);
    sandbox.ok(&["note", "before the first start", "--job=old-1"]);
    assert_has(&greeting(&sandbox), "left 1 recent job,");
    sandbox.ok(&["note", "continued", "--job=old-2"]);
    sandbox.ok(&["pin", "new", "--job=new"]);
    assert_has(&greeting(&sandbox), "left 3 recent jobs");
    sandbox.ok(&["jobs", "remove", "new"]);
    assert_has(&greeting(&sandbox), "left 2 recent jobs");

    // An earlier release makes jobs without a word to the log.
    sandbox.script(&format!("touch -t 202001010000 {LOCAL}/hooks/recent"));
    for number in 0..30 {
        sandbox.write(format!("{LOCAL}/jobs/other-{number}/JOURNAL.md"), "1. n\n");
    }
    assert_has(&greeting(&sandbox), "left over 20 recent jobs");
}

#[test]
fn a_list_reads_only_the_jobs_that_it_shows_and_can_show_all() {
    let sandbox = with_old_sessions(250);
    assert_eq!(sandbox.rows(&["jobs"]).len(), 250);
    assert_eq!(sandbox.ok(&["jobs", "--all"]).lines().count(), 250);
    assert_eq!(sandbox.rows(&["jobs", "--limit=3"]).len(), 3);

    let oldest = format!("{LOCAL}/jobs/old-1/PINNED.md");
    sandbox.write(&oldest, b"\xff\xfea\0");
    sandbox.script(&format!("touch -t 201001010000 {oldest}"));
    let listed = sandbox.run(&["jobs"]).exits(0, "150 older jobs left out");
    assert_eq!(listed.stdout.lines().count(), 100);
    assert_has(
        &sandbox.ok(&["doctor"]),
        "250 jobs; the latest 200 were read",
    );
    let listed = Client::in_sandbox(&sandbox).call("job", json!({"action": "list"}));
    let left_out = 250 - (listed.lines().count() - 1);
    assert_has(&listed, &format!("\n{left_out} left out"));
    assert_lacks(&listed, "UTF-16");
    sandbox.run(&["jobs", "--all"]).exits(1, "UTF-16");
}

#[test]
fn a_job_that_a_session_has_just_resumed_does_not_expire() {
    let sandbox = with_old_sessions(3);
    sandbox.write(USER_SETTINGS, "[retention]\njobs = \"90d\"\n");
    let session = Session::new(&sandbox, "claude", "one").with_var("CLAUDE_CODE_SESSION_ID", "one");
    session.run(&["jobs", "resume", "old-3"]).success();
    start_sessions(&sandbox, 3);
    assert_eq!(sandbox.column(&["jobs"], "job"), ["old-3"]);
}
