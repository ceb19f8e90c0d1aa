//! What hosts share: events, tool calls, prompts, and how a session is built from a transcript.

pub mod bookmark;
pub mod call;
pub mod database;
pub mod editor_storage;
pub mod error_line;
pub mod event;
pub mod exit_line;
pub mod fields;
pub mod fork;
pub mod host;
pub mod last_messages;
pub mod patch;
pub mod payload;
pub mod prompt;
pub mod reader;
pub mod record_values;
pub mod records;
pub mod reply;
pub mod server;
pub mod session_builder;
pub mod shell;
pub mod todo;
mod todo_sql;
pub mod tool;
pub mod transcript_files;
pub mod turn;
pub mod written_lines;
