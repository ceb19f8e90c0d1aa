//! What `install` would change for each host.

use crate::support::recording::Recording;
use crate::support::sandbox::Sandbox;

#[test]
fn dry_run_for_each_host() {
    let sandbox = Sandbox::with_git();
    sandbox.script(
        "cd ~; mkdir -p .claude .codex .copilot .cursor .gemini .config/opencode .pi/agent",
    );
    for host in [
        "claude", "codex", "copilot", "cursor", "gemini", "opencode", "pi",
    ] {
        let mut recording = Recording::new(&sandbox);
        // The skill is a file of this repository, and the same for every host.
        recording.filter(r"(?m)(SKILL\.md.*\n)@@.*\n(\+.*\n)+", "$1[THE SKILL]\n");
        let install = ["install", "--type", host, "--hooks", "--mcp", "--dry-run"];
        recording.run(&install);
        recording.run(&[&install[..], &["--project"]].concat());
        recording.assert_snapshot(&format!("install_{host}"));
    }
}
