//! `doctor` as a whole, and the manual page. Each part's own tests have its faults.

use crate::support::fixtures::with_every_source;
use crate::support::recording::subcommands;
use crate::support::sandbox::{Sandbox, assert_has};

#[test]
fn every_part_is_checked() {
    let sandbox = with_every_source();
    sandbox.script("$CTXLOG install -type=claude --hooks --mcp; $CTXLOG history; commit Digest");
    let parts = sandbox.column(&["doctor"], "part");
    for part in [
        "store",
        "shards",
        "worklog",
        "history",
        "sessions",
        "knowledge",
        "hooks",
    ] {
        assert!(
            parts.iter().any(|found| found == part),
            "{part} is not in {parts:?}"
        );
    }
    assert_has(&sandbox.ok(&["doctor"]), "HEAD has moved");
}

#[test]
fn each_fault_comes_with_its_remedy() {
    let sandbox = with_every_source();
    sandbox.ok(&["learn", "setup", "--provider=openai", "--model=m"]);
    sandbox
        .script("for note in .ctxlog/.local/knowledge/*/*/.data/*.json; do echo { > $note; done");
    let report = sandbox.run(&["doctor"]).exits(1, "").stdout;
    assert_has(&report, "there is no key for openai");
    assert_has(&report, "fix that file or delete it");
    assert_has(
        &sandbox
            .shell("PATH=/nowhere $CTXLOG doctor")
            .exits(1, "")
            .stdout,
        "install git",
    );
}

#[test]
fn the_manual_has_every_command_with_its_flags() {
    let sandbox = Sandbox::new();
    let manual = sandbox.ok(&["man"]);
    let help = sandbox.ok(&["--help"]);
    let mut commands = subcommands(&help);
    commands.push("history search");
    assert!(commands.len() > 25);
    for command in commands {
        assert_has(&manual, &format!(".SS \"ctxlog {command}\""));
    }
    assert_has(&manual, r"\-\-no\-open");
}
