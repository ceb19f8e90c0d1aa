//! Codex.

pub mod hook;
pub mod transcript;
