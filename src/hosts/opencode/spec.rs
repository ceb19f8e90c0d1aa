//! Where OpenCode keeps its settings.

use super::hook;
use super::servers::{self, LocalServers};
use crate::hosts::common::host::{
    Hooks, Host, Mcp, Registration, ServerFormat, TerminalIdSource, UserDirVar, UserFile,
    WorkerSessions,
};
use crate::hosts::common::last_messages::MessageRecords;
use crate::hosts::common::{reply, script};

/// OpenCode runs no hook commands, so this passes its events on.
const PLUGIN: &str = include_str!("plugin.js");

pub static HOST: Host = Host {
    name: "opencode",
    user_dir: ".config/opencode",
    user_dir_var: UserDirVar::Parent("XDG_CONFIG_HOME"),
    project_dir: ".opencode",
    // OpenCode gives its shell no ids. Our plugin sets these two.
    session_var: Some("CTXLOG_OPENCODE_SESSION"),
    names_session: true,
    subagent_var: Some("CTXLOG_OPENCODE_SUBAGENT"),
    project_var: None,
    terminal_id: TerminalIdSource::ParentProcess,
    clear_command: "/new",
    hooks: Hooks {
        file: "plugins/ctxlog.js",
        registration: Registration::Script {
            text: |program| script::text(PLUGIN, program),
            program: script::program,
        },
        approval: None,
        other_sender: None,
        read: hook::read,
        reply: reply::flat,
        replies_before_tool: false,
        escapes_angle_brackets: false,
        // The plugin sends a subagent's events under the id of the user's own session.
        worker_sessions: WorkerSessions::Shared,
        // No file holds a session, so the plugin passes the agent's words on.
        messages: MessageRecords {
            keywords: &[],
            read: |_| None,
        },
    },
    mcp: Mcp {
        user_file: UserFile::InSettingsFolder(servers::FILE),
        project_file: servers::FILE,
        format: ServerFormat::Custom(&LocalServers),
        session_key: None,
        call_key: None,
        own_argument: None,
    },
    sandbox: None,
    // It runs commands without asking, unless the user has told it otherwise.
    permissions: None,
};
