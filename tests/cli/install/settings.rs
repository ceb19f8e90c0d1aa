//! `install --hooks` and `uninstall` on the hosts' settings.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::host::Session;
use crate::support::sandbox::{BINARY, Finish, Output, Sandbox, assert_has, assert_lacks};

const MAKE_USER_FOLDERS: &str =
    "cd ~ && mkdir -p .claude .codex .copilot .cursor .gemini .config/opencode .pi/agent";

/// Installs twice and uninstalls, and returns the file as it was in between.
#[track_caller]
fn round_trip(host: &str, file: &str, original: &str) -> String {
    let sandbox = Sandbox::with_git();
    sandbox.write(file, original);
    let before = sandbox.tree();
    let host = format!("-type={host}");
    sandbox.ok(&["install", &host, "--hooks", "--mcp", "--project"]);
    let installed = sandbox.read(file);
    sandbox.ok(&["install", &host, "--hooks", "--mcp", "--project"]);
    assert_eq!(sandbox.read(file), installed);
    sandbox.ok(&["uninstall", &host, "--project"]);
    assert_eq!(sandbox.read(file), original, "{installed}");
    assert_eq!(sandbox.tree(), before);
    installed
}

#[test]
fn any_settings_file_comes_back_byte_for_byte() {
    let theirs = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint hook it", "x": 1e3}]}"#;
    let originals = [
        String::new(),
        " \n".to_owned(),
        "// only a comment".to_owned(),
        "{}".to_owned(),
        "\u{feff}{ }\n".to_owned(),
        "{\n\n}\n".to_owned(),
        "{\n  // nothing yet\n}\n".to_owned(),
        r#"{"version":1}"#.to_owned(),
        r#"{"hooks":{},"version":1}"#.to_owned(),
        r#"{"hooks":{"SessionStart":[],"sessionStart":[ ]},"é":"\u00e9"}"#.to_owned(),
        "{\n\t\"a\": 1 // why, \"a\"\n}".to_owned(),
        "{ \"a\": 1, /* , */ }".to_owned(),
        "{ \"a\": 1 // x\n}".to_owned(),
        "{\n    \"a\": [1,],\n\n    // \"b\": 2,  \n\n}\n\n".to_owned(),
        format!(
            "{{\n  \"hooks\": {{\n    \"Stop\": [\n      {theirs}, // mine\n    ],\n    \"Other\": [{theirs}]\n  }},\n  \"z\": null\n}}\n"
        ),
    ];
    for original in originals
        .iter()
        .flat_map(|text| [text.clone(), text.replace('\n', "\r\n")])
    {
        for (host, file) in [
            ("claude", ".claude/settings.json"),
            ("cursor", ".cursor/hooks.json"),
            ("gemini", ".gemini/settings.json"),
        ] {
            let installed = round_trip(host, file, &original);
            assert_has(&installed, &format!("ctxlog hook {host}"));
            if original.contains("\r\n") {
                assert_lacks(&installed.replace("\r\n", ""), "\n");
            }
            if serde_json::from_str::<Value>(&original).is_ok() {
                // Strict JSON stays strict.
                let settings: Value = serde_json::from_str(&installed).unwrap();
                assert!(settings["hooks"].as_object().unwrap().len() > 4);
            }
        }
    }
}

#[test]
fn codex_gets_the_store_as_a_writable_root() {
    for original in [
        "",
        "model = 'x' # mine",
        "[a]\r\nb = 1\r\n",
        "[mcp_servers.docs]\ncommand = 'docs'\n",
        "[sandbox_workspace_write]",
        "[sandbox_workspace_write] # mine\nnetwork_access = true\n\n[z]\n",
        "[sandbox_workspace_write]\nwritable_roots = []\n",
        "sandbox_workspace_write = { writable_roots = ['/a'] }\n",
    ] {
        let installed: toml_edit::Document<String> =
            round_trip("codex", ".codex/config.toml", original)
                .parse()
                .unwrap();
        assert!(
            installed["sandbox_workspace_write"]["writable_roots"][0]
                .as_str()
                .unwrap()
                .ends_with("project/.ctxlog")
        );
    }
}

#[test]
fn in_a_linked_worktree_codex_gets_the_main_worktree_s_store() {
    let sandbox = Sandbox::with_git();
    sandbox
        .shell("git worktree add -q ../w && cd ../w && $CTXLOG install -type=codex --project")
        .success();
    assert_has(
        &sandbox.read("../w/.codex/config.toml"),
        sandbox.path(".ctxlog").to_str().unwrap(),
    );
}

fn run_for_all_hosts(sandbox: &Sandbox, scope: &[&str], args: &[&str]) -> Output {
    sandbox.run(&[args, scope, &["-type=all"]].concat())
}

#[test]
fn all_hosts_are_installed_shown_by_doctor_and_removed() {
    const HOSTS: usize = 7;
    for scope in [&[][..], &["--project"]] {
        let sandbox = Sandbox::with_git();
        sandbox.script(MAKE_USER_FOLDERS);
        let before = sandbox.tree();
        let planned = run_for_all_hosts(&sandbox, scope, &["install", "--hooks", "--dry-run"]);
        assert_has(&planned.success().stdout, "\n+const CTXLOG = \"");
        assert_eq!(sandbox.tree(), before);

        let skills_only = run_for_all_hosts(&sandbox, scope, &["install"]).success();
        assert_eq!(skills_only.stderr.matches("With --hooks").count(), 1);
        assert_eq!(
            sandbox.ok(&["doctor"]).matches("not installed").count(),
            HOSTS
        );

        run_for_all_hosts(&sandbox, scope, &["install", "--hooks", "--mcp"])
            .exits(0, "Codex skips hooks until you approve them");
        let report = sandbox.ok(&["doctor"]);
        assert_eq!(report.matches("has the server").count(), HOSTS);
        assert_eq!(report.matches("never fired here").count(), HOSTS);

        run_for_all_hosts(&sandbox, scope, &["uninstall"]).success();
        assert_eq!(sandbox.tree(), before);
        Session::new(&sandbox, "codex", "s").prompt("x");
        assert_has(
            &sandbox.ok(&["doctor"]),
            "codex: not installed; last fired ",
        );
    }
}

#[test]
fn each_hosts_variable_moves_its_folder() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p moved/.gemini").success();
    for (host, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/ctxlog.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/ctxlog.ts"),
    ] {
        sandbox
            .command(&["install", "--hooks", "-type", host])
            .env(variable, "moved")
            .finish()
            .success();
        assert_has(&sandbox.read(format!("moved/{file}")), BINARY);
    }
    sandbox
        .run(&["install", "-type=all"])
        .exits(1, "no agent host");
}

#[test]
fn a_link_and_its_targets_mode_stay() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "echo '{}' > dotfile; chmod 600 dotfile
        mkdir ~/.claude; ln -s $PWD/dotfile ~/.claude/settings.json",
    );
    sandbox.ok(&["install", "-type=claude", "--hooks"]);
    assert_has(&sandbox.read("dotfile"), "hook claude");
    assert!(sandbox.home.join(".claude/settings.json").is_symlink());
    let mode = fs::metadata(sandbox.path("dotfile"))
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_link_in_the_project_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "echo '{}' > dotfile
        mkdir -p .claude/skills/ctxlog; ln -s $PWD/dotfile .claude/skills/ctxlog/SKILL.md",
    );
    sandbox
        .run(&["install", "-type=claude", "--project"])
        .exits(1, "is a link");
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    for broken in [
        "{\"a\": ",
        "[]",
        "{'a': 1}",
        "{\"hooks\": []}",
        "{\"hooks\": {\"Stop\": null}}",
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(".claude/settings.json", broken);
        let before = sandbox.tree();
        let refused = sandbox
            .run(&["install", "-type=claude", "--hooks", "--project"])
            .exits(1, "was left alone");
        let snippet: Value =
            serde_json::from_str(refused.stderr.split_once("by hand:").unwrap().1).unwrap();
        assert_eq!(snippet["hooks"]["Stop"][0]["hooks"][0]["type"], "command");
        sandbox.ok(&["uninstall", "-type=claude", "--project"]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn our_hooks_are_known_after_the_host_rewrites_the_file_and_the_program_moves() {
    let sandbox = Sandbox::new();
    let file = "../home/.claude/settings.json";
    let theirs = json!({"type": "command", "command": "lint"});
    sandbox.script(
        "mkdir ~/.claude '../a b'; cp $CTXLOG '../a b/'
        '../a b/ctxlog' install -type=claude --hooks",
    );
    let mut settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    let command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned();
    // The command works as it is quoted, with no PATH.
    sandbox
        .program("/bin/sh")
        .args(["-c", &command])
        .env("PATH", "")
        .finish_with("{}")
        .exits(0, "no session id");
    // The user adds a hook to our group and a second one of ours, and the program goes.
    settings["hooks"]["Stop"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(theirs.clone());
    settings["hooks"]["Stop"]
        .as_array_mut()
        .unwrap()
        .push(json!({"hooks": [{"command": "ctxlog hook claude"}]}));
    sandbox.write(file, serde_json::to_string_pretty(&settings).unwrap());
    fs::remove_dir_all(sandbox.path("../a b")).unwrap();
    assert_has(
        &sandbox.run(&["doctor"]).exits(1, "").stdout,
        "which is gone",
    );

    sandbox.ok(&["install", "-type=claude", "--hooks"]);
    assert_eq!(
        sandbox.read(file).matches("hook claude").count(),
        settings["hooks"].as_object().unwrap().len()
    );
    sandbox.ok(&["doctor"]);
    sandbox.ok(&["uninstall", "-type=claude"]);
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read(file)).unwrap(),
        json!({"hooks": {"Stop": [{"hooks": [theirs]}]}})
    );
}

#[test]
fn the_server_is_known_by_its_command() {
    let sandbox = Sandbox::with_git();
    sandbox.write(
        ".mcp.json",
        r#"{"mcpServers":{"ctxlog":{"command":"other"}}}"#,
    );
    sandbox
        .run(&["install", "-type=claude", "--mcp", "--project"])
        .exits(1, "another server called ctxlog");
    sandbox.write(
        ".mcp.json",
        r#"{"mcpServers":{"a":{},"b":{"command":"/old/ctxlog","args":["mcp","--tools=core"]}}}"#,
    );
    sandbox.ok(&["install", "-type=claude", "--mcp", "--project"]);
    assert_has(
        &sandbox.read(".mcp.json"),
        r#""b":{"command":"ctxlog","args":["mcp","--tools=core"]}}"#,
    );
}

#[test]
fn the_server_is_removed_with_the_tables_that_the_user_added_below_it() {
    let sandbox = Sandbox::with_git();
    sandbox.write("../home/.codex/config.toml", "a = 1\n");
    sandbox.ok(&["install", "-type=codex", "--mcp"]);
    sandbox
        .shell("printf '\\n[mcp_servers.ctxlog.tools.job]\\nx = 1\\n\\n[z]\\n' >> ~/.codex/config.toml")
        .success();
    sandbox.ok(&["uninstall", "-type=codex"]);
    assert_eq!(sandbox.read("../home/.codex/config.toml"), "a = 1\n\n[z]\n");
}

#[test]
fn a_server_that_was_written_inline_or_dotted_is_removed() {
    for ours in [
        "ctxlog = { command = 'ctxlog', args = ['mcp'] }\r\n",
        "ctxlog.command = 'ctxlog'\r\nctxlog.args = ['mcp']\r\n",
    ] {
        let sandbox = Sandbox::new();
        let theirs = "[mcp_servers]\r\nother = { command = 'x' } # kept\r\n";
        sandbox.write("../home/.codex/config.toml", format!("{theirs}{ours}"));
        sandbox.ok(&["uninstall", "-type=codex"]);
        assert_eq!(sandbox.read("../home/.codex/config.toml"), theirs);
    }
}
