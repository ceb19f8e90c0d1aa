//! GitHub Copilot.

pub mod hook;
pub mod transcript;
pub mod vscode;
