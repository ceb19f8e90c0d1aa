//! Where Gemini CLI keeps its settings, and which of its events we hook.

use super::{hook, policy};
use crate::hosts::common::host::{
    HookLayout, Hooks, Host, JsonHooks, JsonServers, Mcp, Permissions, Registration, ServerFormat,
    Subscription, TerminalIdSource, UserDirVar, UserFile, WindowsShell, WorkerSessions,
};
use crate::hosts::common::reply;

pub static HOST: Host = Host {
    name: "gemini",
    user_dir: ".gemini",
    user_dir_var: UserDirVar::Home("GEMINI_CLI_HOME"),
    project_dir: ".gemini",
    session_var: None,
    names_session: false,
    subagent_var: None,
    project_var: Some("GEMINI_PROJECT_DIR"),
    terminal_id: TerminalIdSource::ParentProcess,
    clear_command: "/clear",
    hooks: Hooks {
        file: "settings.json",
        registration: Registration::Json(JsonHooks {
            layout: HookLayout::Grouped,
            events: EVENTS,
            // This host counts in milliseconds.
            timeout: 10_000,
            windows_shell: WindowsShell::PowerShell,
        }),
        approval: None,
        other_sender: None,
        read: hook::read,
        reply: reply::nested,
        replies_before_tool: true,
        escapes_angle_brackets: true,
        worker_sessions: WorkerSessions::Shared,
        messages: hook::MESSAGES,
    },
    mcp: Mcp {
        user_file: UserFile::InSettingsFolder("settings.json"),
        project_file: ".gemini/settings.json",
        format: ServerFormat::Json(JsonServers { env: &[] }),
        session_key: None,
        call_key: None,
        own_argument: Some("wait_for_previous"),
    },
    sandbox: None,
    permissions: Some(Permissions::UserFile {
        file: "policies/ctxlog.toml",
        text: policy::text,
    }),
};

const EVENTS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("BeforeAgent"),
    Subscription::to("AfterTool"),
    Subscription::to("AfterAgent"),
    // The automatic trigger fires before every request, whether or not anything is compressed.
    Subscription::to("PreCompress").matching("manual"),
    Subscription::to("SessionEnd"),
];
