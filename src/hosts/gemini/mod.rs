//! Gemini CLI.

mod compaction;
mod failure;
mod hook;
mod policy;
mod spec;
pub mod transcript;

pub use spec::HOST;
pub use transcript::SOURCE;
