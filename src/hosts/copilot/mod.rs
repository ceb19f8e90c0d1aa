//! GitHub Copilot.

mod hook;
mod spec;
pub mod transcript;
pub mod vscode;

pub use spec::{HOST, VSCODE};
pub use transcript::SOURCE;
