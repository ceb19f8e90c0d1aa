//! Agents' sessions, read from the transcripts that their hosts keep, and linked to commits.
//!
//! A reader in `hosts` parses each file. `outline` keeps the little of it that listing and linking
//! need, `file` and `catalog` cache that, and `merge` puts the outlines together as sessions. The
//! full turns are read again only for a session that is shown or searched.
//!
//! Nothing here knows any host by name. What is particular to one is in its [`Source`].

mod bookmarks;
mod catalog;
mod file;
pub mod link;
mod merge;
mod moved;
mod outline;
mod reading_on;
mod scope;
mod search;
mod session;
pub mod show;

pub use catalog::SessionCatalog;
pub use reading_on::ReadingPlace;
pub use scope::SessionScope;
pub use session::Session;

pub use crate::hosts::common::turn::{CallKind, Detail, Step, ToolUse, Turn};
pub use crate::hosts::sources::Source;
