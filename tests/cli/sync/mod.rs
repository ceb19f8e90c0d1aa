//! Sharing between clones.

mod faults;
mod model;
mod notes;
mod shards;
mod worklog;
