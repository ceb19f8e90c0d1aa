//! What hosts share: events, tool calls, prompts, and how a session is built from a transcript.

pub mod call;
pub mod event;
pub mod fields;
pub mod host;
pub mod patch;
pub mod payload;
pub mod prompt;
pub mod reader;
pub mod reply;
pub mod server;
pub mod session_builder;
pub mod shell;
pub mod tool;
pub mod transcript_files;
