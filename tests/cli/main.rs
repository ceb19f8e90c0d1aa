//! Tests of the real binary, each in a sandbox of its own.

mod dates;
mod guide;
mod history;
mod hook;
mod install;
mod job;
mod knowledge;
mod leads;
mod mcp;
mod pinned;
mod promises;
mod recall;
mod recovery;
mod sessions;
mod shard;
mod store;
mod support;
mod sync;
mod task;
mod text;
mod viewer;
mod worklog;
