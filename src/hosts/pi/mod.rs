//! pi.

mod hook;
mod spec;
pub mod transcript;

pub use spec::HOST;
pub use transcript::SOURCE;
