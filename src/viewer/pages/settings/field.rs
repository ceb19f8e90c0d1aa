//! The boxes of the settings form.
//!
//! There is none for a key, a command or an API's address: whoever could set those could run a
//! program, or have a key sent to them.

use crate::config::{Config, Mcp};
use crate::knowledge::limits::Limits;
use crate::knowledge::provider;

/// What a ticked checkbox sends. One that is not ticked sends nothing.
pub const TICKED: &str = "on";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Provider,
    Model,
    NoteSessions,
    PromptChars,
    OutputTokens,
    Timeout,
    McpBytes,
    McpSessions,
    McpTurns,
    McpChars,
    ToolCalls,
    ToolOutputs,
    /// The folder of a repository to watch.
    Folder,
}

impl Field {
    pub const OF_NOTES: &[Self] = &[
        Self::Provider,
        Self::Model,
        Self::NoteSessions,
        Self::PromptChars,
        Self::OutputTokens,
        Self::Timeout,
    ];

    pub const OF_MCP: &[Self] = &[
        Self::McpBytes,
        Self::McpSessions,
        Self::McpTurns,
        Self::McpChars,
        Self::ToolCalls,
        Self::ToolOutputs,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Provider => "provider",
            Self::Model => "model",
            Self::NoteSessions => "max_sessions",
            Self::PromptChars => "max_prompt_chars",
            Self::OutputTokens => "max_output_tokens",
            Self::Timeout => "timeout_seconds",
            Self::McpBytes => "max_bytes",
            Self::McpSessions => "mcp_max_sessions",
            Self::McpTurns => "max_turns_per_session",
            Self::McpChars => "max_chars_per_field",
            Self::ToolCalls => "include_tool_calls",
            Self::ToolOutputs => "include_tool_outputs",
            Self::Folder => "path",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Provider => "Provider",
            Self::Model => "Model",
            Self::NoteSessions => "Sessions for a note",
            Self::PromptChars => "Characters sent",
            Self::OutputTokens => "Tokens in a reply",
            Self::Timeout => "Seconds to wait",
            Self::McpBytes => "Bytes in a result",
            Self::McpSessions => "Sessions",
            Self::McpTurns => "Turns of a session",
            Self::McpChars => "Characters in a field",
            Self::ToolCalls => "Tool calls",
            Self::ToolOutputs => "Outputs",
            Self::Folder => "A repository's folder",
        }
    }

    /// The smallest value of a number's box. The largest is that of a `u32`.
    pub fn smallest(self) -> usize {
        match self {
            Self::PromptChars => provider::MIN_PROMPT_CHARS,
            Self::McpBytes => Mcp::MIN_BYTES,
            _ => 1,
        }
    }

    pub fn is_checkbox(self) -> bool {
        matches!(self, Self::ToolCalls | Self::ToolOutputs)
    }

    /// What the box has for these settings.
    pub fn saved(self, config: &Config) -> String {
        let notes = &config.knowledge;
        let mcp = &config.mcp;
        match self {
            Self::Provider => provider::name(&notes.provider).to_owned(),
            Self::Model => notes.model.clone(),
            Self::NoteSessions => notes.max_sessions.to_string(),
            Self::PromptChars => Limits::of(notes).prompt_chars.to_string(),
            Self::OutputTokens => Limits::of(notes).output_tokens.to_string(),
            Self::Timeout => notes.timeout_seconds.to_string(),
            Self::McpBytes => mcp.max_bytes.to_string(),
            Self::McpSessions => mcp.max_sessions.to_string(),
            Self::McpTurns => mcp.max_turns_per_session.to_string(),
            Self::McpChars => mcp.max_chars_per_field.to_string(),
            Self::ToolCalls => tick(mcp.include_tool_calls),
            Self::ToolOutputs => tick(mcp.include_tool_outputs),
            Self::Folder => String::new(),
        }
    }
}

fn tick(is_ticked: bool) -> String {
    if is_ticked {
        TICKED.to_owned()
    } else {
        String::new()
    }
}
