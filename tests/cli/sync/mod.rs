//! Sharing between clones.

mod auto;
mod beside_git;
mod copies;
mod faults;
mod folds;
mod model;
mod notes;
mod shards;
mod worklog;
