//! OpenCode's settings, which lie in an XDG folder and in either of two files.

use crate::support::sandbox::{BINARY, Finish, Sandbox, assert_has};

const INSTALL: &[&str] = &["install", "-type=opencode", "--hooks", "--mcp", "--project"];
const UNINSTALL: &[&str] = &["uninstall", "-type=opencode", "--project"];

#[test]
fn either_file_gets_the_server_and_comes_back_byte_for_byte() {
    let originals = [
        "{}",
        "{\r\n\t// mine\r\n\t\"mcp\": {},\r\n}\r\n",
        r#"{"mcp": {"other": {"type": "local", "command": ["other", "mcp"]}}}"#,
    ];
    for file in ["opencode.json", "opencode.jsonc"] {
        for original in originals {
            let sandbox = Sandbox::with_git();
            sandbox.write(file, original);
            let before = sandbox.tree();
            sandbox.ok(INSTALL);
            let installed = sandbox.read(file);
            assert_has(&installed, "\"ctxlog\",");
            sandbox.ok(INSTALL);
            assert_eq!(sandbox.read(file), installed);
            sandbox.ok(UNINSTALL);
            assert_eq!(sandbox.tree(), before, "{installed}");
        }
    }
}

#[test]
fn the_server_is_found_after_the_other_file_has_appeared() {
    let sandbox = Sandbox::with_git();
    sandbox.write("opencode.jsonc", "{}");
    sandbox.ok(INSTALL);
    sandbox.write("opencode.json", "{}");
    sandbox.ok(INSTALL);
    assert_eq!(sandbox.read("opencode.json"), "{}");
    sandbox.ok(UNINSTALL);
    assert_eq!(sandbox.read("opencode.jsonc"), "{}");
}

#[test]
fn another_server_with_our_name_is_left_alone() {
    let sandbox = Sandbox::with_git();
    sandbox.write("opencode.json", "{}");
    let theirs = r#"{"mcp": {"ctxlog": {"type": "local", "command": ["other"]}}}"#;
    sandbox.write("opencode.jsonc", theirs);
    let before = sandbox.tree();
    sandbox.run(INSTALL).exits(1, "another server called");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_users_folder_follows_xdg_config_home() {
    let sandbox = Sandbox::new();
    sandbox.script("mkdir -p moved/opencode");
    let mut install = sandbox.command(&["install", "-type=opencode", "--hooks"]);
    install.env("XDG_CONFIG_HOME", sandbox.path("moved"));
    install.finish().success();
    assert_has(&sandbox.read("moved/opencode/plugins/ctxlog.js"), BINARY);
}
