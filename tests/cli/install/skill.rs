//! `install` and `uninstall`.

use crate::support::sandbox::{Sandbox, assert_has};

#[test]
fn install_needs_a_host_that_is_there() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&["install"])
        .exits(1, "install: -type is required\nSupported: [claude");
    sandbox
        .run(&["install", "-type=x"])
        .exits(1, "install: unknown agent type \"x\"");
    let not_found = "/.claude not found.\nPlease install claude first, then re-run this command.";
    sandbox
        .run(&["install", "-type=claude"])
        .exits(1, not_found);
}

#[test]
fn the_skill_is_written_and_removed() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.home.join(".claude")).unwrap();
    let before = sandbox.tree();
    let file = sandbox.home.join(".claude/skills/ctxlog/SKILL.md");
    assert_eq!(
        sandbox.ok(&["install", "-type=claude"]),
        format!("installed claude skill to {}\n", file.display())
    );
    let skill = sandbox.read(&file);
    assert!(skill.starts_with("---\nname: ctxlog\ndescription: "));
    assert!(skill.split_whitespace().count() < 700);
    assert_has(&sandbox.ok(&["uninstall", "-type=claude"]), "removed");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn every_command_in_the_skill_runs() {
    let sandbox = Sandbox::with_git();
    let skill = include_str!("../../../skills/ctxlog/SKILL.md");
    for _ in 0..4 {
        sandbox.append("tasks/auth", "DONE");
    }
    let commands: Vec<&str> = skill
        .lines()
        .filter_map(|line| line.strip_prefix("ctxlog "))
        .collect();
    assert!(commands.len() > 5);
    for command in commands {
        sandbox.shell(&format!("$CTXLOG {command}")).success();
    }
}
