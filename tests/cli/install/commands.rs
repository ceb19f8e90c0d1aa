//! The installed commands work after an upgrade, in another home folder and for a teammate.

use serde_json::{Value, json};

use crate::support::host::Session;
use crate::support::sandbox::{Finish, Output, Sandbox, assert_has, assert_lacks};

const USER_SETTINGS: &str = "../home/.claude/settings.json";
const PROJECT_SETTINGS: &str = ".claude/settings.json";
/// What a hook that really ran says of an empty payload.
const RAN: &str = "no session id";

fn command_in(sandbox: &Sandbox, file: &str) -> String {
    let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    let command = &settings["hooks"]["Stop"][0]["hooks"][0]["command"];
    command.as_str().unwrap().to_owned()
}

/// Runs a hook's command as a host would. `home` and `folder` are relative to the project.
fn run_hook(sandbox: &Sandbox, command: &str, home: &str, folder: &str) -> Output {
    sandbox
        .program("/bin/sh")
        .args(["-c", command])
        .env("HOME", sandbox.path(home))
        .env("PATH", sandbox.path(folder))
        .finish_with("{}")
}

#[test]
fn hooks_outlive_the_folder_of_their_version() {
    for top in ["../home/a b", "../tools"] {
        let sandbox = Sandbox::new();
        sandbox.script(&format!(
            "mkdir -p ~/.claude '{top}/ctxlog/1.0/bin'; cd '{top}/ctxlog'; cp $CTXLOG 1.0/bin/
            1.0/bin/ctxlog install claude --hooks; mv 1.0 1.1"
        ));
        let command = command_in(&sandbox, USER_SETTINGS);
        run_hook(&sandbox, &command, "../home", "none").exits(0, RAN);
        sandbox.ok(&["uninstall", "claude"]);
        assert!(!sandbox.path(USER_SETTINGS).exists());
    }
}

#[test]
fn hooks_work_in_another_home_folder() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "mkdir ~/.claude ~/bin; cp $CTXLOG ~/bin/; ~/bin/ctxlog install claude --hooks
        mkdir ../other; mv ~/bin ../other/",
    );
    let command = command_in(&sandbox, USER_SETTINGS);
    run_hook(&sandbox, &command, "../other", "none").exits(0, RAN);
    assert_has(&sandbox.run(&["doctor"]).exits(1, "").stdout, "is gone");
}

#[test]
fn a_project_s_files_work_for_a_teammate_and_harm_none_who_lacks_ctxlog() {
    for install in ["PATH=~/bin:$PATH ctxlog", "~/bin/ctxlog"] {
        let sandbox = Sandbox::with_git();
        sandbox.script(&format!(
            "mkdir ~/bin ../theirs; cp $CTXLOG ~/bin/
            {install} install claude --hooks --mcp --project; mv ~/bin/ctxlog ../theirs/"
        ));
        let home = sandbox.home.to_str().unwrap();
        assert_lacks(&sandbox.read(PROJECT_SETTINGS), home);
        assert_has(&sandbox.read(".mcp.json"), "\"command\": \"ctxlog\"");

        let command = command_in(&sandbox, PROJECT_SETTINGS);
        let lacking = run_hook(&sandbox, &command, "../home", "none").success();
        assert_eq!(lacking.stdout + &lacking.stderr, "");
        run_hook(&sandbox, &command, "../home", "../theirs").success();
        assert_has(&sandbox.ok(&["doctor"]), RAN);
    }
}

#[test]
fn a_user_s_own_working_command_is_left_alone() {
    for own in [
        "ctxlog hook claude",
        "~/bin/ctxlog hook claude",
        "$TOOLS/ctxlog hook claude",
        "mise exec -- ctxlog hook claude",
        "bash -lc 'ctxlog hook claude'",
        "$(mise which ctxlog) hook claude",
        "ctxlog hook claude||true",
        "PATH=\"${PATH}:/opt/tools\" ctxlog hook claude",
        "ctxlog hook claude 2>> ~/hook.log",
    ] {
        let sandbox = Sandbox::new();
        sandbox.script("mkdir ~/bin; ln -s $CTXLOG ~/bin/ctxlog");
        let hooks = json!([{"hooks": [{"type": "command", "command": own}]}]);
        sandbox.write(USER_SETTINGS, json!({"hooks": {"Stop": hooks}}).to_string());
        sandbox.ok(&["install", "claude", "--hooks"]);
        let settings: Value = serde_json::from_str(&sandbox.read(USER_SETTINGS)).unwrap();
        assert_eq!(settings["hooks"]["Stop"], hooks, "{own}");
    }
}

#[test]
fn a_full_path_in_a_project_s_files_is_replaced() {
    let sandbox = Sandbox::with_git();
    sandbox.script(
        r#"mkdir ~/bin .claude; cp $CTXLOG ~/bin/
        echo '{"hooks": {"Stop": [{"hooks": [{"command": "'$HOME/bin/ctxlog' hook claude"}]}]}}' \
            > .claude/settings.json
        PATH=~/bin:$PATH ctxlog install claude --hooks --project"#,
    );
    assert!(command_in(&sandbox, PROJECT_SETTINGS).starts_with("ctxlog hook claude"));
}

#[test]
fn hooks_of_both_the_user_and_the_project_wake_once() {
    let sandbox = Sandbox::with_git();
    sandbox.script("mkdir ~/.claude; $CTXLOG setup --yes; $CTXLOG setup --yes --project");
    Session::new(&sandbox, "claude", "s").prompt("Never touch vendor/.");
    let start = json!({
        "session_id": "s",
        "cwd": sandbox.path(""),
        "hook_event_name": "SessionStart",
        "source": "resume",
    });
    let mut replies = String::new();
    for file in [USER_SETTINGS, PROJECT_SETTINGS] {
        let mut shell = sandbox.program("/bin/sh");
        shell.args(["-c", &command_in(&sandbox, file)]);
        replies += &shell.finish_with(start.to_string()).success().stdout;
    }
    assert_eq!(replies.lines().count(), 1);
    assert_has(&replies, "Never touch vendor/.");
    assert_lacks(&sandbox.ok(&["doctor"]), "unknown flag");
}
