//! GitHub Copilot.

mod hook;
mod spec;
pub mod transcript;
pub mod vscode;

pub use spec::HOST;
pub use transcript::SOURCE;
