//! The commands.

pub mod about;
pub mod brief;
pub mod doctor;
pub mod history;
pub mod hook;
pub mod install;
pub mod job;
pub mod jobs;
pub mod learn;
pub mod mcp;
pub mod sessions;
pub mod shard_read;
pub mod shard_write;
pub mod sync;
pub mod view;
pub mod worklog;
