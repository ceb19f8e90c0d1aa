//! The file in which Gemini CLI's policy engine finds what it may run without asking.

use crate::hosts::common::allowed;
use crate::hosts::common::server::NAME;
use crate::text::json;

/// Of the user's rules the highest wins, so any rule of their own overrules ours.
const PRIORITY: u32 = 1;

pub fn text() -> String {
    let mut text = "# Written by `ctxlog setup`, and removed by `ctxlog uninstall`.\n".to_owned();
    let mut prefixes = String::new();
    for command in allowed::COMMANDS {
        // A JSON string is a TOML string too.
        prefixes += &format!("    {},\n", json::to_string(&format!("ctxlog {command}")));
    }
    text += &rule(&format!(
        "toolName = \"run_shell_command\"\ncommandPrefix = [\n{prefixes}]"
    ));
    // With the server under `mcpName`, the host takes `job` for a misspelt tool of its own.
    for tool in allowed::TOOLS {
        text += &rule(&format!("toolName = \"mcp_{NAME}_{tool}\""));
    }
    text
}

fn rule(condition: &str) -> String {
    format!("\n[[rule]]\n{condition}\ndecision = \"allow\"\npriority = {PRIORITY}\n")
}
