//! Sharing between clones.

mod faults;
mod folds;
mod model;
mod notes;
mod shards;
mod worklog;
