//! Where Claude Code keeps its settings, and which of its events we hook.

use std::path::PathBuf;

use super::hook;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::event::BEFORE_TOOL;
use crate::hosts::common::host::{
    HookLayout, Hooks, Host, JsonHooks, JsonServers, Mcp, Permissions, Registration, ServerFormat,
    Subscription, TerminalIdSource, UserDirVar, UserFile, WindowsShell, WorkerSessions,
};
use crate::hosts::common::{allowed, reply};

const USER_DIR_VAR: &str = "CLAUDE_CONFIG_DIR";

pub static HOST: Host = Host {
    name: "claude",
    user_dir: ".claude",
    user_dir_var: UserDirVar::Dir(USER_DIR_VAR),
    project_dir: ".claude",
    session_var: Some("CLAUDE_CODE_SESSION_ID"),
    names_session: true,
    subagent_var: None,
    project_var: Some("CLAUDE_PROJECT_DIR"),
    terminal_id: TerminalIdSource::ProcessIdVar("CLAUDE_PID"),
    clear_command: "/clear",
    hooks: Hooks {
        file: "settings.json",
        registration: Registration::Json(JsonHooks {
            layout: HookLayout::Grouped,
            events: EVENTS,
            timeout: 10,
            windows_shell: WindowsShell::GitBash,
        }),
        approval: None,
        other_sender: Some(hook::other_sender),
        read: hook::read,
        reply: reply::nested,
        replies_before_tool: true,
        escapes_angle_brackets: false,
        worker_sessions: WorkerSessions::Shared,
        messages: hook::MESSAGES,
    },
    mcp: Mcp {
        user_file: UserFile::Elsewhere(user_mcp_file),
        project_file: ".mcp.json",
        format: ServerFormat::Json(JsonServers { env: &[] }),
        session_key: None,
        call_key: Some("claudecode/toolUseId"),
        own_argument: None,
    },
    sandbox: None,
    permissions: Some(Permissions::AllowList {
        file: "settings.json",
        rules: permission_rules,
    }),
};

const EVENTS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("UserPromptSubmit"),
    // Copilot runs these hooks too, and it blocks the tool if this one fails.
    Subscription::to(BEFORE_TOOL)
        .matching("Edit|Write|MultiEdit|NotebookEdit|mcp__ctxlog__.*|mcp__plugin_ctxlog_ctxlog__.*")
        .blocking_on_failure(),
    Subscription::to("PostToolUse"),
    Subscription::to("PostToolUseFailure"),
    Subscription::to("PostToolBatch"),
    Subscription::to("SubagentStart"),
    Subscription::to("SubagentStop"),
    Subscription::to("PreCompact"),
    Subscription::to("Stop"),
    Subscription::to("SessionEnd"),
];

/// The file lies beside the settings folder, but inside one that has been moved.
fn user_mcp_file(env: &Env) -> Result<PathBuf> {
    let folder = match env.var_os(USER_DIR_VAR) {
        Some(_) => HOST.config_dir(env)?,
        None => env.home()?.to_owned(),
    };
    Ok(folder.join(".claude.json"))
}

fn permission_rules() -> Vec<String> {
    let mut rules = Vec::new();
    for command in allowed::COMMANDS {
        rules.push(format!("Bash(ctxlog {command}:*)"));
    }
    for command in allowed::EXACT_COMMANDS {
        rules.push(format!("Bash(ctxlog {command})"));
    }
    for tool in allowed::TOOLS {
        rules.push(format!("mcp__ctxlog__{tool}"));
        rules.push(format!("mcp__plugin_ctxlog_ctxlog__{tool}"));
    }
    rules
}
