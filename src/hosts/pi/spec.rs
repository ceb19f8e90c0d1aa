//! Where pi keeps its settings.

use super::hook;
use crate::hosts::common::host::{
    Hooks, Host, JsonServers, Mcp, Registration, ServerFormat, TerminalIdSource, UserDirVar,
    UserFile, WorkerSessions,
};
use crate::hosts::common::{reply, script};

const EXTENSION: &str = include_str!("extension.ts");

pub static HOST: Host = Host {
    name: "pi",
    user_dir: ".pi/agent",
    user_dir_var: UserDirVar::Dir("PI_CODING_AGENT_DIR"),
    project_dir: ".pi",
    session_var: Some("PI_SESSION_ID"),
    names_session: true,
    subagent_var: None,
    project_var: None,
    terminal_id: TerminalIdSource::ParentProcess,
    clear_command: "/new",
    hooks: Hooks {
        file: "extensions/ctxlog.ts",
        registration: Registration::Script {
            text: |program| script::text(EXTENSION, program),
            program: script::program,
        },
        approval: None,
        other_sender: None,
        read: hook::read,
        reply: reply::flat,
        replies_before_tool: true,
        escapes_angle_brackets: false,
        worker_sessions: WorkerSessions::Shared,
        messages: hook::MESSAGES,
    },
    mcp: Mcp {
        user_file: UserFile::InSettingsFolder("mcp.json"),
        project_file: ".pi/mcp.json",
        format: ServerFormat::Json(JsonServers { env: &[] }),
        session_key: None,
        call_key: None,
        own_argument: None,
    },
    sandbox: None,
    permissions: None,
};
