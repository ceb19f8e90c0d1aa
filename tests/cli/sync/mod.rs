//! Sharing between clones.

mod faults;
mod model;
mod shards;
mod worklog;
