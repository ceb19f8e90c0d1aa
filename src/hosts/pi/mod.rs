//! pi.

pub mod hook;
pub mod transcript;
