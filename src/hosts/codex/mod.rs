//! Codex.

mod failure;
mod hook;
mod output;
mod sandbox;
mod servers;
mod spec;
pub mod transcript;

pub use spec::HOST;
pub use transcript::SOURCE;
