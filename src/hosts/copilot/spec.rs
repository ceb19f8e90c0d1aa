//! Where Copilot CLI keeps its settings, and which of its events we hook.

use super::hook;
use crate::hosts::common::host::{
    HookLayout, Hooks, Host, JsonHooks, JsonServers, Mcp, Registration, ServerFormat, Subscription,
    TerminalIdSource, UserDirVar, UserFile,
};
use crate::hosts::common::reply;

pub static HOST: Host = Host {
    name: "copilot",
    user_dir: ".copilot",
    user_dir_var: UserDirVar::Dir("COPILOT_HOME"),
    project_dir: ".github",
    session_var: Some("COPILOT_AGENT_SESSION_ID"),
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
        }),
        approval: None,
        other_sender: None,
        read: hook::read,
        reply: reply::flat,
        replies_before_tool: true,
        escapes_angle_brackets: false,
        workers_have_sessions: true,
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
};

const EVENTS: &[Subscription] = &[
    Subscription::to("sessionStart"),
    Subscription::to("userPromptSubmitted"),
    Subscription::to("postToolUse"),
    Subscription::to("postToolUseFailure"),
    Subscription::to("subagentStart"),
    Subscription::to("subagentStop"),
    Subscription::to("preCompact"),
    Subscription::to("sessionEnd"),
];
