//! Commit notes: why a commit was made, from the sessions that made it.
//!
//! `learn` writes a note, by asking a model (`prompt`, `provider`) or without one (`extract`).
//! `note_files` keeps it in one of the `folders`, and `query` finds it again.

mod api;
mod command;
mod commit_turns;
pub mod excerpt;
mod exchange;
mod extract;
mod failed_commits;
mod failure;
mod folders;
mod http;
pub mod learn;
pub mod limits;
mod note;
mod note_files;
pub mod prompt;
pub mod provider;
mod query;
mod session_progress;
pub mod setup;
mod skip;
mod summary;
mod thinking;
pub mod watch;

pub use exchange::{own_notes, receive};
pub use folders::private_folder;
pub use note::CommitNote;
pub use query::{FoundNotes, NoteQuery, find};
