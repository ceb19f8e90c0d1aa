//! One function for each thing that a user can do. Every front end calls these.
//!
//! An operation takes a [`Context`](crate::context::Context) and a request, and returns data. It
//! never prints: what goes wrong on the way is passed to the front end's [`Reporter`]. Where a
//! result borrows from something large, such as a history, the front end opens that first.

pub mod background_learner;
pub mod brief;
pub mod commits;
pub mod doctor;
pub mod hand_off;
pub mod history;
pub mod host_session;
pub mod install;
pub mod jobs;
pub mod learn;
pub mod learn_attempts;
mod losses;
pub mod notes;
pub mod overview;
pub mod recall;
pub mod recovery;
mod reporter;
pub mod rules;
pub mod sessions;
pub mod settings;
pub mod setup;
pub mod shard_pages;
pub mod shard_reader;
pub mod shards;
pub mod sync;
pub mod task_board;
pub mod tasks;
pub mod worklog;

pub use reporter::Reporter;
