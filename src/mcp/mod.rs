//! `ctxlog mcp`: a table of tools, each of which parses its arguments and calls an operation.
//!
//! Only `server` knows the protocol and rmcp.

mod brief;
mod history;
mod input;
mod job;
mod lines;
mod recall;
mod schema;
mod server;
mod sessions;
mod shard;
mod shard_rows;
mod shard_tasks;
mod table;
mod tool;
mod worklog;

pub use server::serve;
pub use table::Group;
