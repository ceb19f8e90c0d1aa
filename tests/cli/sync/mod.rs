//! Sharing between clones.

mod copies;
mod faults;
mod folds;
mod model;
mod notes;
mod shards;
mod worklog;
