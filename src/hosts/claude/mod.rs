//! Claude Code.

mod hook;
mod messages;
mod rewinds;
mod spec;
pub mod transcript;

pub use spec::HOST;
pub use transcript::SOURCE;
