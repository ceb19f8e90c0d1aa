//! Helpers. Tests import from here, and never from one another.

pub mod clones;
pub mod fixtures;
pub mod git_log;
pub mod host;
pub mod http;
pub mod mcp;
pub mod project;
pub mod recording;
pub mod repo;
pub mod sandbox;
pub mod transcript;
