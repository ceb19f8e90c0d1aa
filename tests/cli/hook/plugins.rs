//! The plugins' own commands, alone and beside the hooks in a host's settings.

use std::fs;

use serde_json::{Value, json};

use crate::support::host::Session;
use crate::support::sandbox::{Finish, Sandbox, assert_has};

const RULE: &str = "Never touch vendor/.";

/// One session, as the hooks in the settings and as the plugin hear it.
fn both_routes(sandbox: &Sandbox) -> [Session<'_>; 2] {
    let settings = Session::new(sandbox, "claude", "s1");
    let plugin = settings.clone().with_var("CTXLOG_PLUGIN", 1);
    [settings, plugin]
}

#[test]
fn a_start_that_comes_by_both_routes_wakes_once() {
    let sandbox = Sandbox::with_git();
    let [settings, plugin] = both_routes(&sandbox);
    settings.prompt(RULE);
    assert_has(&settings.start("resume"), RULE);
    assert_eq!(plugin.start("resume"), "");
    for [first, second] in [[&settings, &plugin], [&plugin, &settings]] {
        assert_has(&first.start("compact"), RULE);
        assert_eq!(second.start("compact"), "");
    }
}

#[test]
fn subagents_that_start_together_are_each_woken_once() {
    let sandbox = Sandbox::with_git();
    let [settings, plugin] = both_routes(&sandbox);
    plugin.prompt(RULE);
    let workers = ["a", "b"].map(|id| json!({"agent_id": id, "agent_type": "Explore"}));
    for worker in &workers {
        assert_has(&settings.send("SubagentStart", worker.clone()), RULE);
    }
    for worker in &workers {
        assert_eq!(plugin.send("SubagentStart", worker.clone()), "");
    }
}

#[test]
fn one_route_wakes_at_every_start() {
    let sandbox = Sandbox::with_git();
    let [_, plugin] = both_routes(&sandbox);
    plugin.prompt(RULE);
    assert_has(&plugin.start("compact"), RULE);
    assert_has(&plugin.start("compact"), RULE);
}

#[test]
fn a_session_that_is_resumed_by_the_other_route_is_woken() {
    let sandbox = Sandbox::with_git();
    let [settings, plugin] = both_routes(&sandbox);
    settings.prompt(RULE);
    assert_has(&settings.start("resume"), RULE);
    settings.send("SessionEnd", json!({"reason": "other"}));
    assert_has(&plugin.start("resume"), RULE);
}

/// The event, the matcher and the command of each hook in one of the plugins' files.
fn hooks_in(file: &str) -> Vec<[String; 3]> {
    let path = format!("{}/plugins/{file}", env!("CARGO_MANIFEST_DIR"));
    let file: Value = serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap();
    let mut hooks = Vec::new();
    for (event, groups) in file["hooks"].as_object().unwrap() {
        for group in groups.as_array().unwrap() {
            let matcher = group["matcher"].as_str().unwrap_or_default();
            let command = group["hooks"][0]["command"].as_str().unwrap();
            hooks.push([event, matcher, command].map(str::to_owned));
        }
    }
    hooks
}

#[test]
fn without_the_binary_only_a_new_session_says_how_to_get_it() {
    let sandbox = Sandbox::with_git();
    let bin = sandbox.home.join("only-cat");
    fs::create_dir(&bin).unwrap();
    std::os::unix::fs::symlink("/bin/cat", bin.join("cat")).unwrap();
    // This is more than a pipe holds, so a command that does not read it fails the write.
    let payload = "x".repeat(200_000);
    for file in [
        "ctxlog/hooks/claude.json",
        "ctxlog/hooks/codex.json",
        "gemini/hooks/hooks.json",
    ] {
        let mut speakers = Vec::new();
        for [event, matcher, command] in hooks_in(file) {
            let mut shell = std::process::Command::new("/bin/sh");
            shell.env_clear().env("PATH", &bin).args(["-c", &command]);
            let output = shell.finish_with(payload.as_str()).success();
            assert_eq!(output.stderr, "");
            for reply in output.rows() {
                let message = reply["systemMessage"].as_str().unwrap();
                assert_has(message, "cargo install --locked --path .");
                speakers.push(format!("{event} {matcher}"));
            }
        }
        assert_eq!(speakers, ["SessionStart startup"], "{file}");
    }
}
