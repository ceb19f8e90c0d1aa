//! `setup`: what it shows, asks, changes and says is left to do.

use serde_json::Value;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const SETTINGS: &str = "../home/.claude/settings.json";
/// Every file of the home folder, with its checksum.
const HOME_FILES: &str = "cd ~; find . -type f -exec cksum {} + | sort";

fn with_hosts() -> Sandbox {
    Sandbox::with_history(&format!(
        "{REVERTED_CACHE} mkdir ~/.claude ~/.codex ~/.gemini"
    ))
}

fn allowed(sandbox: &Sandbox) -> Vec<String> {
    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    serde_json::from_value(settings["permissions"]["allow"].clone()).unwrap()
}

#[test]
fn it_sets_up_each_host_that_is_there_and_shows_what_history_knows() {
    let sandbox = with_hosts();
    let before = sandbox.script(HOME_FILES);
    assert_has(&sandbox.ok(&["doctor"]), "run `ctxlog setup`");

    let output = sandbox.ok(&["setup", "--yes"]);
    assert_has(&output, "Read 3 commits, and found 1 rejected change.");
    assert_has(&output, "Edits to the file went unnoticed.");
    assert_has(&output, "Codex skips hooks until you approve them");
    assert_lacks(&output, "cursor");
    assert_has(&sandbox.read("../home/.claude.json"), "\"core\"");
    assert_has(&sandbox.read("../home/.codex/config.toml"), "\"core\"");
    assert_has(
        &sandbox.read("../home/.gemini/policies/ctxlog.toml"),
        "\"ctxlog wake\"",
    );
    let doctor = sandbox.ok(&["doctor"]);
    assert_has(&doctor, "the index is current");
    assert_lacks(&doctor, "ctxlog setup");
    sandbox.ok(&["append", "-shard=notes", "-msg=Hello"]);
    assert_eq!(sandbox.script("git status --porcelain"), "");

    // With nothing to change, there is nothing to ask.
    let once = sandbox.script(HOME_FILES);
    assert_has(&sandbox.ok(&["setup"]), "claude: is set up already");
    assert_eq!(sandbox.script(HOME_FILES), once);
    sandbox.ok(&["uninstall", "all"]);
    assert_eq!(sandbox.script(HOME_FILES), before);
}

#[test]
fn it_changes_nothing_without_a_yes() {
    let sandbox = with_hosts();
    let before = sandbox.tree();
    let refused = sandbox.run(&["setup"]).exits(1, "ctxlog setup --yes");
    assert_has(&refused.stdout, "claude: permission rules in ");
    assert_has(&refused.stdout, "ctxlog wake, pin,");
    assert_has(&sandbox.ok(&["setup", "--dry-run"]), "+++ ");
    assert_eq!(sandbox.tree(), before);
    Sandbox::new()
        .run(&["setup", "--yes"])
        .exits(1, "no agent host");
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_terminal_it_asks_once() {
    let sandbox = with_hosts();
    let declined = sandbox.shell("echo n | script -qec '$CTXLOG setup' /dev/null");
    assert_has(&declined.stdout, "Nothing was changed.");
    assert!(!sandbox.path(SETTINGS).exists());
    let agreed = sandbox.script("echo y | script -qec '$CTXLOG setup' /dev/null");
    assert_eq!(agreed.matches("[y/N]").count(), 1);
    assert!(sandbox.path(SETTINGS).exists());
}

#[test]
fn a_host_whose_settings_are_broken_holds_up_no_other() {
    let sandbox = with_hosts();
    sandbox.write(SETTINGS, "{");
    let output = sandbox.run(&["setup", "--yes"]).exits(1, "was left alone");
    assert_has(&output.stdout, "installed codex hooks");
    assert_eq!(sandbox.read(SETTINGS), "{");
}

#[test]
fn it_adds_to_what_install_did_and_the_user_s_rules_come_back() {
    for original in [
        "{}",
        "{\"permissions\": {}}\n",
        "{\r\n  \"permissions\": {\"allow\": [], \"deny\": [\"Bash(rm:*)\"]}\r\n}\r\n",
        "{\n  \"permissions\": {\n    \"allow\": [\n      \"Bash(ctxlog wake:*)\"\n    ]\n  }\n}\n",
    ] {
        let sandbox = with_hosts();
        sandbox.write(SETTINGS, original);
        sandbox.ok(&["install", "claude", "--hooks", "--mcp"]);
        assert_has(
            &sandbox.ok(&["doctor"]),
            "claude: has no permission rules for ctxlog's commands",
        );
        sandbox.ok(&["setup", "--yes"]);
        assert!(allowed(&sandbox).contains(&"Bash(ctxlog recall:*)".to_owned()));
        // The user chose all tools, and setup takes none away.
        assert_lacks(&sandbox.read("../home/.claude.json"), "core");
        sandbox.ok(&["uninstall", "claude"]);
        assert_eq!(sandbox.read(SETTINGS), original);
    }
}

#[test]
fn the_rules_cover_the_skill_s_commands_and_nothing_harmful() {
    let sandbox = with_hosts();
    sandbox.ok(&["setup", "--yes"]);
    let rules = allowed(&sandbox);
    let is_allowed = |command: &str| {
        rules.iter().any(|rule| match rule.strip_suffix(":*)") {
            Some(start) => format!("Bash({command} ").starts_with(&format!("{start} ")),
            None => *rule == format!("Bash({command})"),
        })
    };
    let skill = sandbox.read("../home/.claude/skills/ctxlog/SKILL.md");
    let mut asked_for = 0;
    for text in skill
        .split(['`', '\n'])
        .filter(|text| text.starts_with("ctxlog "))
    {
        let needs_a_yes = text.starts_with("ctxlog sync") || text.starts_with("ctxlog rule add");
        assert_eq!(is_allowed(text), !needs_a_yes, "{text}");
        asked_for += 1;
    }
    assert!(asked_for > 20);
    for harmful in [
        "delete",
        "clear",
        "update",
        "learn",
        "view",
        "setup",
        "install",
        "uninstall",
        "doctor",
        "mcp",
        "hook",
        "jobs remove",
        "jobs prune",
        "rule remove",
        "history",
        "history init",
    ] {
        assert!(!is_allowed(&format!("ctxlog {harmful}")), "{harmful}");
    }
    assert!(!rules.contains(&"mcp__ctxlog__shard".to_owned()));
}

#[test]
fn the_help_begins_with_setup_and_has_groups() {
    let help = Sandbox::new().ok(&["--help"]);
    assert_has(&help, "Get started:\n  setup ");
    assert_has(&help, "\nDivide the work:\n  task ");
}

#[test]
fn doctor_counts_our_plugin_as_installed() {
    let sandbox = with_hosts();
    sandbox.write(SETTINGS, r#"{"enabledPlugins": {"ctxlog@ctxlog": true}}"#);
    assert_has(&sandbox.ok(&["doctor"]), "claude: installed in our plugin");
}

#[test]
fn a_user_s_own_server_of_that_name_stays_and_the_rest_is_installed() {
    let sandbox = with_hosts();
    let own = r#"{"mcpServers": {"ctxlog": {"command": "mise", "args": ["x", "ctxlog", "mcp"]}}}"#;
    sandbox.write("../home/.claude.json", own);
    sandbox.ok(&["setup", "--yes"]);
    assert_eq!(sandbox.read("../home/.claude.json"), own);
    assert_has(&sandbox.read(SETTINGS), "hook claude");
}

#[test]
fn doctor_counts_hooks_that_the_user_has_wrapped() {
    let sandbox = with_hosts();
    sandbox.ok(&["setup", "--yes"]);
    let mut settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    for groups in settings["hooks"].as_object_mut().unwrap().values_mut() {
        groups[0]["hooks"][0]["command"] = "mise exec -- ctxlog hook claude".into();
    }
    sandbox.write(SETTINGS, settings.to_string());
    assert_has(&sandbox.ok(&["setup"]), "claude: is set up already");
    assert_lacks(&sandbox.ok(&["doctor"]), "ctxlog setup");
}

#[test]
fn a_project_gets_a_writable_root_only_in_a_linked_worktree() {
    let sandbox = with_hosts();
    sandbox.ok(&["setup", "--project", "--yes"]);
    assert_lacks(&sandbox.read(".codex/config.toml"), "writable_roots");
    sandbox.script("git worktree add -q ../linked; cd ../linked; $CTXLOG setup --project --yes");
    let linked = sandbox.read("../linked/.codex/config.toml");
    assert_has(&linked, "writable_roots");
}

#[test]
fn the_home_folder_is_not_a_project() {
    let sandbox = with_hosts();
    let before = sandbox.script(HOME_FILES);
    let output = sandbox.script("cd ~; $CTXLOG setup --project --yes 2>&1 || true");
    assert_has(&output, "is your home folder");
    assert_eq!(sandbox.script(HOME_FILES), before);
}
