//! Where Cursor keeps its settings, and which of its events we hook.

use super::hook;
use crate::hosts::common::host::{
    HookLayout, Hooks, Host, JsonHooks, JsonServers, Mcp, Registration, ServerFormat, Subscription,
    TerminalIdSource, UserDirVar, UserFile, WindowsShell, WorkerSessions,
};

const PROJECT_VAR: &str = "CURSOR_PROJECT_DIR";

pub static HOST: Host = Host {
    name: "cursor",
    user_dir: ".cursor",
    user_dir_var: UserDirVar::None,
    project_dir: ".cursor",
    session_var: Some("CURSOR_CONVERSATION_ID"),
    // The variable is not documented, and MCP servers do not get it.
    names_session: false,
    subagent_var: None,
    project_var: Some(PROJECT_VAR),
    terminal_id: TerminalIdSource::Unknown,
    clear_command: "a new chat",
    hooks: Hooks {
        file: "hooks.json",
        registration: Registration::Json(JsonHooks {
            layout: HookLayout::Flat,
            events: EVENTS,
            timeout: 10,
            windows_shell: WindowsShell::PowerShell,
        }),
        approval: None,
        other_sender: None,
        read: hook::read,
        reply: hook::reply,
        replies_before_tool: false,
        escapes_angle_brackets: false,
        worker_sessions: WorkerSessions::Unannounced,
        messages: hook::MESSAGES,
    },
    mcp: Mcp {
        user_file: UserFile::InSettingsFolder("mcp.json"),
        project_file: ".cursor/mcp.json",
        // Cursor starts a user's server outside the project, so it has to be told the folder.
        format: ServerFormat::Json(JsonServers {
            env: &[(PROJECT_VAR, "${workspaceFolder}")],
        }),
        session_key: None,
        call_key: None,
        own_argument: None,
    },
    sandbox: None,
    permissions: None,
};

const EVENTS: &[Subscription] = &[
    Subscription::to("sessionStart"),
    Subscription::to("beforeSubmitPrompt"),
    Subscription::to("postToolUse"),
    Subscription::to("postToolUseFailure"),
    Subscription::to("subagentStart"),
    Subscription::to("subagentStop"),
    Subscription::to("preCompact"),
    Subscription::to("afterAgentResponse"),
    Subscription::to("sessionEnd"),
];
