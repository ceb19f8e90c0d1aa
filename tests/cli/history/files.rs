//! What `history`, `init` and `annotate` write at the repository's top, and `doctor`'s view of it.

use serde_json::{Value, json};

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Finish, Output, Sandbox, assert_has, assert_lacks, split_words};

#[test]
fn only_refresh_init_and_annotate_write_at_the_top() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    for args in [
        &["--json"][..],
        &["query"],
        &["context"],
        &["audit"],
        &["search", "cache"],
        &["doctor"],
    ] {
        sandbox.run(&[&["history"], args].concat());
    }
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox.ok(&["history", "src"]);
    assert_eq!(
        sandbox.git(&["status", "--porcelain"]),
        "?? LOGBOOK.md\n?? events.jsonl\n"
    );
    assert_eq!(
        sandbox.read("events.jsonl"),
        sandbox.ok(&["history", "--json"])
    );
    assert_has(
        &sandbox.read("LOGBOOK.md"),
        "not back\n- `Memoise the settings loader` in `src/config.py`",
    );
    sandbox.script("revert HEAD; $CTXLOG history");
    assert_lacks(&sandbox.read("LOGBOOK.md"), "Do-not-retry");
}

#[test]
fn files_of_others_are_never_overwritten() {
    for script in [
        "write LOGBOOK.md 'My diary'",
        "write events.jsonl '{\"clicks\":1}'",
        "ln -s README.md LOGBOOK.md",
    ] {
        let sandbox = Sandbox::with_history(&format!("{REVERTED_CACHE} {script}"));
        let before = sandbox.tree();
        sandbox
            .run(&["history", "init"])
            .exits(1, "nothing was written");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn hotspots_exist_and_the_digest_stays_within_8_kib() {
    let sandbox = Sandbox::with_history(
        r#"long=$(printf 'é%.0s' $(seq 100))
        for n in $(seq 25); do
            append old.py "x$n = 1  # noqa"; append gone.py $n; commit "Fix $long $n"
            append $long/$n.py $n; commit "Try $long"; revert HEAD
            $CTXLOG history annotate HEAD "$long$long$long$long" --by $long -q
        done; git mv old.py new.py; git rm -q gone.py; commit Tidy; $CTXLOG history"#,
    );
    let digest = sandbox.read("LOGBOOK.md");
    assert!(digest.len() <= 8192, "{}", digest.len());
    for words in ["`new.py`: 25 commits", "`new.py`: 25 fixes"] {
        assert_has(&digest, words);
    }
    assert_lacks(&digest, "gone.py");
}

#[test]
fn wiring_keeps_line_endings_and_links() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.write("AGENTS.md", "Rules\r\nMore");
    sandbox.script("ln -s AGENTS.md CLAUDE.md; write ~/outside x; ln -s ~/outside .cursorrules");
    sandbox
        .run(&["history", "init"])
        .exits(0, ".cursorrules: skipped");
    let wired = sandbox.read("AGENTS.md");
    assert!(wired.starts_with("Rules\r\nMore\r\n\r\n<!--"), "{wired}");
    assert_lacks(&wired.replace("\r\n", ""), "\n");
    assert!(sandbox.path("CLAUDE.md").is_symlink());
    assert_eq!(sandbox.read(".cursorrules"), "x\n");
}

#[test]
fn wiring_is_added_once_and_never_touches_what_the_user_edited() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    sandbox.write("AGENTS.md", "Rules\r\nMore");
    sandbox.script("ln -s AGENTS.md CLAUDE.md; $CTXLOG history init");
    let wired = sandbox.read("AGENTS.md");
    for text in [wired.clone(), wired.replace("Before planning", "Always")] {
        sandbox.write("AGENTS.md", &text);
        sandbox.ok(&["history", "init"]);
        assert_eq!(sandbox.read("AGENTS.md"), text);
    }
}

#[test]
fn an_older_block_that_nobody_edited_is_upgraded() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    // A block opens with the hash of its text, by which an edit is noticed.
    let hash = sandbox.script("echo Old | sha256sum");
    sandbox.write(
        "AGENTS.md",
        format!("A\n<!-- ctxlog:history {hash:.12} -->\nOld\n<!-- ctxlog:history end -->\nZ"),
    );
    sandbox.ok(&["history"]);
    let upgraded = sandbox.read("AGENTS.md");
    assert_has(&upgraded, "history search");
    assert!(upgraded.ends_with("-->\nZ"), "{upgraded}");
}

#[test]
fn doctor_passes_after_init_and_notices_each_drift() {
    for (script, failing) in [
        ("sed -i 's/$/\\r/' LOGBOOK.md events.jsonl AGENTS.md", None),
        ("commit More", Some("artifacts")),
        ("sed -i 1d events.jsonl", Some("artifacts")),
        ("rm AGENTS.md", Some("AGENTS.md")),
        ("write .cursorrules x", Some(".cursorrules")),
        (
            r#"write annotations.jsonl "{\"sha\":\"$(git rev-parse HEAD)\",\"why\":\"w\"}""#,
            Some("notes"),
        ),
    ] {
        let sandbox =
            Sandbox::with_history(&format!("{REVERTED_CACHE} $CTXLOG history init; {script}"));
        let output = sandbox.run(&["history", "doctor"]);
        if let Some(check) = failing {
            assert_eq!(output.code, Some(1), "{script}");
            assert_has(&output.stdout, &format!("FAIL {check}"));
        } else {
            assert_eq!(output.code, Some(0), "{script}");
            assert_has(&output.stdout, "PASS CLAUDE.md");
        }
    }
}

/// The reverted cache, and then a commit that moves a line to another file.
fn with_a_moved_line() -> Sandbox {
    Sandbox::with_history(&format!(
        "{REVERTED_CACHE}
        grep split src/config.py > src/new.py; sed -i /split/d src/config.py; commit Move"
    ))
}

fn annotate(sandbox: &Sandbox, commit: &str, flags: &str) -> Output {
    sandbox
        .command(&["history", "annotate", commit, "Stale values"])
        .args(split_words(flags))
        .finish()
}

#[test]
fn a_note_is_refused_unless_its_quote_is_grounded() {
    let sandbox = with_a_moved_line();
    for (commit, flags, words) in [
        ("HEAD~1", "--span=invented --side=message", "not evidence"),
        (
            "HEAD~1",
            "--span=def --side=diff --evidence-file=src/config.py",
            "both before and after",
        ),
        (
            "HEAD",
            "--span=text.split --side=diff --evidence-file=src/new.py",
            "only moved",
        ),
        (
            "HEAD",
            "--span=x --side=diff --evidence-file=../a",
            "plain path",
        ),
        ("HEAD", "--span=x", "needs --side"),
        ("HEAD", "--by=a\u{200b}", "invisible"),
        ("nothing", "--by=a", "names no commit"),
    ] {
        annotate(&sandbox, commit, flags).exits(1, words);
    }
    assert!(!sandbox.path("annotations.jsonl").exists());
}

#[test]
fn notes_are_logbook_s_rows() {
    let sandbox = with_a_moved_line();
    let old_row = json!({
        "sha": sandbox.commit_id("HEAD~3"),
        "why": "An old note",
        "by": "me",
        "date": "2020-01-01",
    });
    let legacy = format!("\u{feff}{old_row}\r\nbroken");
    sandbox.write("annotations.jsonl", &legacy);
    let first_day = sandbox.script("date +%F");
    // The same note again adds no row.
    for _ in 0..2 {
        annotate(
            &sandbox,
            "HEAD~1",
            "--span=lru_cache --side=diff --evidence-file=src/config.py",
        )
        .success();
    }
    let last_day = sandbox.script("date +%F");

    // The day is taken from the row, since midnight may have passed while it was written.
    let file = sandbox.read("annotations.jsonl");
    let saved: Value = serde_json::from_str(file.lines().last().unwrap()).unwrap();
    let day = saved["date"].as_str().unwrap();
    assert!([first_day.trim(), last_day.trim()].contains(&day), "{day}");
    let sha = sandbox.commit_id("HEAD~1");
    let row = format!(
        r#"{{"schema":1,"type":"machine_note","sha":"{sha}","why":"Stale values","by":"agent","date":"{day}","side":"diff","evidenceFile":"src/config.py","span":"lru_cache"}}"#
    );
    // If it passed between the two notes, the second may be a row of its own.
    if first_day == last_day {
        assert_eq!(file, format!("{legacy}\n{row}\n"));
    }
    for words in ["An old note", "Stale values", "1 malformed row"] {
        assert_has(&sandbox.read("LOGBOOK.md"), words);
    }
}

#[test]
fn a_data_set_gets_no_note_and_a_row_with_more_keys_keeps_its_own() {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    let data = "{\"image\":\"cat.png\",\"label\":1}\n";
    sandbox.write("annotations.jsonl", data);
    annotate(&sandbox, "HEAD", "--by=me").exits(1, "holds other data");
    assert_eq!(sandbox.read("annotations.jsonl"), data);

    let revert = sandbox.git(&["log", "-1", "--format=%H", "--grep=^Revert"]);
    let row = json!({"sha": revert.trim(), "why": "Too stale", "ticket": 7});
    sandbox.write("annotations.jsonl", format!("{row}\n{row},\n"));
    let brief = sandbox.ok(&["brief", "src/config.py"]);
    assert_has(&brief, "Too stale");
    assert_has(&brief, "1 malformed row");
}
