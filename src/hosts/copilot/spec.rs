//! Where Copilot CLI keeps its settings, which of its events we hook, and how VS Code differs.

use super::{hook, vscode};
use crate::hosts::common::host::{
    HookLayout, Hooks, Host, JsonHooks, JsonServers, Mcp, Registration, ServerFormat, Subscription,
    TerminalIdSource, UserDirVar, UserFile, WindowsShell, WorkerSessions,
};
use crate::hosts::common::reply;

pub static HOST: Host = CLI;

/// Copilot's agent in VS Code. Nothing is installed for it: it runs the hooks that were installed
/// for the command line, and those for Claude Code.
pub static VSCODE: Host = Host {
    session_var: None,
    names_session: false,
    project_var: None,
    terminal_id: TerminalIdSource::Unknown,
    clear_command: "a new chat",
    hooks: Hooks {
        read: vscode::hook::read,
        reply: reply::nested,
        worker_sessions: WorkerSessions::Shared,
        ..CLI.hooks
    },
    ..CLI
};

const CLI: Host = Host {
    name: "copilot",
    user_dir: ".copilot",
    user_dir_var: UserDirVar::Dir("COPILOT_HOME"),
    project_dir: ".github",
    session_var: Some("COPILOT_AGENT_SESSION_ID"),
    names_session: true,
    subagent_var: None,
    project_var: Some("COPILOT_PROJECT_DIR"),
    terminal_id: TerminalIdSource::ProcessIdVarAndStartTime("COPILOT_LOADER_PID"),
    clear_command: "/clear",
    hooks: Hooks {
        file: "hooks/ctxlog.json",
        registration: Registration::Json(JsonHooks {
            layout: HookLayout::Flat,
            events: EVENTS,
            timeout: 10,
            windows_shell: WindowsShell::PowerShell,
        }),
        approval: None,
        other_sender: Some(hook::other_sender),
        read: hook::read,
        reply: reply::flat,
        replies_before_tool: true,
        escapes_angle_brackets: false,
        worker_sessions: WorkerSessions::Announced,
        messages: hook::MESSAGES,
    },
    mcp: Mcp {
        user_file: UserFile::InSettingsFolder("mcp-config.json"),
        project_file: ".github/mcp.json",
        format: ServerFormat::Json(JsonServers { env: &[] }),
        session_key: None,
        call_key: None,
        own_argument: None,
    },
    sandbox: None,
    permissions: None,
};

const EVENTS: &[Subscription] = &[
    Subscription::to("sessionStart"),
    Subscription::to("userPromptSubmitted"),
    Subscription::to("postToolUse"),
    Subscription::to("postToolUseFailure"),
    Subscription::to("subagentStart"),
    Subscription::to("subagentStop"),
    Subscription::to("preCompact"),
    Subscription::to("agentStop"),
    Subscription::to("sessionEnd"),
];
