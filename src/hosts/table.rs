//! The rows. docs/hosts.md says which facts were seen in the real programs.

use super::{ConfigVar, HookEvent, Hooks, Host, HostId, Reply, Window};

pub const BEFORE_TOOL: &str = "PreToolUse";

const fn on(name: &'static str) -> HookEvent {
    HookEvent {
        name,
        matcher: None,
    }
}

const fn only(name: &'static str, matcher: &'static str) -> HookEvent {
    HookEvent {
        name,
        matcher: Some(matcher),
    }
}

pub static HOSTS: &[Host] = &[
    Host {
        id: HostId::Claude,
        name: "claude",
        config_dir: ".claude",
        config_var: ConfigVar::Dir("CLAUDE_CONFIG_DIR"),
        project_dir: ".claude",
        mcp_files: [".claude.json", ".mcp.json"],
        hooks_file: "settings.json",
        hooks: Hooks::Grouped {
            events: &[
                on("SessionStart"),
                on("UserPromptSubmit"),
                only(
                    BEFORE_TOOL,
                    "Edit|Write|MultiEdit|NotebookEdit|mcp__ctxlog__.*",
                ),
                on("PostToolUse"),
                on("PostToolUseFailure"),
                on("PostToolBatch"),
                on("SubagentStart"),
                on("SubagentStop"),
                on("PreCompact"),
                on("Stop"),
                on("SessionEnd"),
            ],
            timeout: 10,
        },
        reply: Reply::Nested,
        session_var: Some("CLAUDE_CODE_SESSION_ID"),
        project_var: Some("CLAUDE_PROJECT_DIR"),
        window: Window::Var("CLAUDE_PID"),
        workers_have_sessions: false,
        clear_command: "/clear",
    },
    Host {
        id: HostId::Codex,
        name: "codex",
        config_dir: ".codex",
        config_var: ConfigVar::Dir("CODEX_HOME"),
        project_dir: ".codex",
        mcp_files: ["config.toml", ".codex/config.toml"],
        hooks_file: "hooks.json",
        hooks: Hooks::Grouped {
            events: &[
                on("SessionStart"),
                on("UserPromptSubmit"),
                only(BEFORE_TOOL, "apply_patch"),
                on("PostToolUse"),
                on("SubagentStart"),
                on("SubagentStop"),
                on("PostCompact"),
            ],
            timeout: 10,
        },
        reply: Reply::Nested,
        session_var: Some("CODEX_SESSION_ID"),
        project_var: None,
        // All windows share one daemon.
        window: Window::Unknown,
        workers_have_sessions: false,
        clear_command: "/clear",
    },
    Host {
        id: HostId::Copilot,
        name: "copilot",
        config_dir: ".copilot",
        config_var: ConfigVar::Dir("COPILOT_HOME"),
        project_dir: ".github",
        mcp_files: ["mcp-config.json", ".github/mcp.json"],
        hooks_file: "hooks/ctxlog.json",
        hooks: Hooks::Flat {
            events: &[
                on("sessionStart"),
                on("userPromptSubmitted"),
                on("postToolUse"),
                on("postToolUseFailure"),
                on("subagentStart"),
                on("subagentStop"),
                on("preCompact"),
                on("sessionEnd"),
            ],
        },
        reply: Reply::Flat,
        session_var: Some("COPILOT_AGENT_SESSION_ID"),
        project_var: Some("COPILOT_PROJECT_DIR"),
        window: Window::ProcessVar("COPILOT_LOADER_PID"),
        workers_have_sessions: true,
        clear_command: "/clear",
    },
    Host {
        id: HostId::Cursor,
        name: "cursor",
        config_dir: ".cursor",
        config_var: ConfigVar::None,
        project_dir: ".cursor",
        mcp_files: ["mcp.json", ".cursor/mcp.json"],
        hooks_file: "hooks.json",
        hooks: Hooks::Flat {
            events: &[
                on("sessionStart"),
                on("beforeSubmitPrompt"),
                on("postToolUse"),
                on("postToolUseFailure"),
                on("subagentStart"),
                on("subagentStop"),
                on("preCompact"),
                on("sessionEnd"),
            ],
        },
        reply: Reply::Snake,
        session_var: None,
        project_var: Some("CURSOR_PROJECT_DIR"),
        window: Window::Unknown,
        workers_have_sessions: true,
        clear_command: "a new chat",
    },
    Host {
        id: HostId::Gemini,
        name: "gemini",
        config_dir: ".gemini",
        config_var: ConfigVar::Home("GEMINI_CLI_HOME"),
        project_dir: ".gemini",
        mcp_files: ["settings.json", ".gemini/settings.json"],
        hooks_file: "settings.json",
        hooks: Hooks::Grouped {
            events: &[
                on("SessionStart"),
                on("BeforeAgent"),
                on("AfterTool"),
                // The automatic one fires before every request, whether or not it compresses.
                only("PreCompress", "manual"),
                on("SessionEnd"),
            ],
            timeout: 10_000,
        },
        reply: Reply::NestedEscaped,
        session_var: None,
        project_var: Some("GEMINI_PROJECT_DIR"),
        window: Window::Parent,
        workers_have_sessions: false,
        clear_command: "/clear",
    },
    Host {
        id: HostId::Pi,
        name: "pi",
        config_dir: ".pi/agent",
        config_var: ConfigVar::Dir("PI_CODING_AGENT_DIR"),
        project_dir: ".pi",
        mcp_files: ["mcp.json", ".pi/mcp.json"],
        hooks_file: "extensions/ctxlog.ts",
        hooks: Hooks::Extension,
        reply: Reply::Flat,
        session_var: Some("PI_SESSION_ID"),
        project_var: None,
        window: Window::Parent,
        workers_have_sessions: false,
        clear_command: "/new",
    },
];
