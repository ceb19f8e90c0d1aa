//! OpenCode.

mod hook;
mod part;
mod servers;
mod spec;
mod transcript;

pub use spec::HOST;
pub use transcript::SOURCE;
