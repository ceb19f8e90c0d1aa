//! Where Codex keeps its settings, and which of its events we hook.

use super::servers::TomlServers;
use super::{hook, sandbox};
use crate::hosts::common::event::BEFORE_TOOL;
use crate::hosts::common::host::{
    Approval, HookLayout, Hooks, Host, JsonHooks, Mcp, Registration, Sandbox, ServerFormat,
    Subscription, TerminalIdSource, UserDirVar, UserFile, WindowsShell, WorkerSessions,
};
use crate::hosts::common::reply;

const CONFIG_FILE: &str = "config.toml";

pub static HOST: Host = Host {
    name: "codex",
    user_dir: ".codex",
    user_dir_var: UserDirVar::Dir("CODEX_HOME"),
    project_dir: ".codex",
    session_var: Some("CODEX_SESSION_ID"),
    names_session: true,
    subagent_var: Some("CODEX_THREAD_ID"),
    project_var: None,
    // All terminals share one daemon, which is the process that starts the hooks.
    terminal_id: TerminalIdSource::Unknown,
    clear_command: "/clear",
    hooks: Hooks {
        file: "hooks.json",
        registration: Registration::Json(JsonHooks {
            layout: HookLayout::Grouped,
            events: EVENTS,
            timeout: 10,
            windows_shell: WindowsShell::PowerShell,
        }),
        approval: Some(Approval {
            after_install: "Codex skips hooks until you approve them: start `codex` and review \
                            them when it asks. `codex exec` does not ask.",
            never_fired_hint: "Codex skips hooks until you approve them in `codex`",
        }),
        other_sender: None,
        read: hook::read,
        reply: reply::nested,
        replies_before_tool: true,
        escapes_angle_brackets: false,
        worker_sessions: WorkerSessions::Shared,
        messages: hook::MESSAGES,
    },
    mcp: Mcp {
        user_file: UserFile::InSettingsFolder(CONFIG_FILE),
        project_file: ".codex/config.toml",
        format: ServerFormat::Custom(&TomlServers),
        session_key: Some("sessionId"),
        call_key: None,
        own_argument: None,
    },
    sandbox: Some(Sandbox {
        file: CONFIG_FILE,
        key: sandbox::TABLE,
        add_root: sandbox::add_root,
        remove_root: sandbox::remove_root,
        has_roots: sandbox::has_roots,
        after_install: "Codex reads .codex/ only in a project that you have trusted, and only \
                        that of the worktree it runs in.",
        after_hiding_user_roots: "In this project, the project's writable_roots take the place of \
                                  those in your own config.toml; copy over any that you need.",
    }),
    // Commands run in its sandbox without a question, and a rule would let them out of that.
    permissions: None,
};

const EVENTS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("UserPromptSubmit"),
    Subscription::to(BEFORE_TOOL).matching("apply_patch"),
    Subscription::to("PostToolUse"),
    Subscription::to("SubagentStart"),
    Subscription::to("SubagentStop"),
    Subscription::to("PostCompact"),
    Subscription::to("Stop"),
    // Codex warns at every start if this hook asks for longer.
    Subscription::to("SessionEnd").within_seconds(3),
];
