//! Snapshots of what users and models see: stdout, stderr and the exit status together.
//!
//! The snapshots are in `tests/cli/snapshots`. After a change that is meant to show, run these
//! tests with `INSTA_UPDATE=always` and read the diff.

mod brief;
mod errors;
mod help;
mod history;
mod hooks;
mod install;
mod jobs;
mod mcp;
mod stores;
