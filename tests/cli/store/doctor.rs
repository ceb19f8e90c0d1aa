//! `doctor` as a whole, and the manual page. Each part's own tests have its faults.

use crate::support::fixtures::with_every_source;
use crate::support::sandbox::{Sandbox, assert_has, strings};

#[test]
fn every_part_is_checked() {
    let sandbox = with_every_source();
    sandbox.script("$CTXLOG install -type=claude --hooks --mcp; $CTXLOG history; commit Digest");
    let parts = strings(&sandbox.rows(&["doctor"]), "part");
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

    sandbox.ok(&["learn", "setup", "--provider=openai", "--model=m"]);
    sandbox
        .script("for note in .ctxlog/.local/knowledge/*/*/.data/*.json; do echo { > $note; done");
    let said = sandbox.run(&["doctor"]).exits(1, "").stdout;
    assert_has(&said, "there is no key for openai");
    assert_has(&said, "mend that file or delete it");
    assert_has(
        &sandbox
            .shell("PATH=/nowhere $CTXLOG doctor")
            .exits(1, "")
            .stdout,
        "install git",
    );
}

#[test]
fn the_manual_has_every_command_and_their_flags() {
    let sandbox = Sandbox::new();
    let manual = sandbox.ok(&["man"]);
    let help = sandbox.ok(&["--help"]);
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = commands.chain(["history search"]).collect();
    assert!(commands.len() > 25);
    for command in commands {
        assert_has(&manual, &format!(".SS \"ctxlog {command}\""));
    }
    assert_has(&manual, r"\-\-no\-open");
}
