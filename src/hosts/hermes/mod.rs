//! Hermes, of which only transcripts are read.

mod database;
mod message;
mod prompt;
mod tool_result;
pub mod transcript;

pub use transcript::SOURCE;
