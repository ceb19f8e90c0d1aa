//! Finding the notes on why commits were made. [`learn`](super::learn) writes them.

use super::Reporter;
use crate::config::Knowledge;
use crate::context::Context;
use crate::error::Result;
use crate::git::Repository;
use crate::knowledge::{self, CommitNote, FoundNotes, NoteQuery};
use crate::store::{Store, StoreLocation};

/// A folder of unreadable notes must not crowd out the page that they belong on.
const MAX_WARNINGS: usize = 5;

/// Whose notes to look at, unless the query names a repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Repositories {
    /// The one around the current folder. Outside any, this is the same as `All`.
    Current,
    All,
}

/// The notes that match, the newest first.
pub fn find(
    context: &Context<'_>,
    settings: &Knowledge,
    repositories: Repositories,
    query: &NoteQuery,
    reporter: &mut impl Reporter,
) -> Result<Vec<CommitNote>> {
    let store = context.store()?;
    let repository = match repositories {
        Repositories::Current => Repository::discover(context.env.cwd()?),
        Repositories::All => None,
    };
    let FoundNotes { notes, problems } =
        knowledge::find(store, repository.as_ref(), settings, query, context.env)?;
    for problem in problems {
        reporter.warn(problem);
    }
    Ok(notes)
}

/// Every note on a repository's commits, whichever of its two possible stores has it.
pub(super) fn of_repository(
    context: &Context<'_>,
    repository: &Repository,
    reporter: &mut impl Reporter,
) -> Result<Vec<CommitNote>> {
    let store = context.store()?;
    let settings = context.settings()?.knowledge;
    let query = NoteQuery::default();
    let FoundNotes {
        mut notes,
        problems,
    } = knowledge::find(store, Some(repository), &settings, &query, context.env)?;

    // What is learnt from a watched repository goes to its own store, whichever the user named.
    let own_store = Store::locate(StoreLocation::Around(&repository.top), context.env)?;
    if own_store.local().dir() != store.local().dir() {
        let own = knowledge::find(&own_store, Some(repository), &settings, &query, context.env)?;
        notes.extend(own.notes);
    }
    for problem in problems.into_iter().take(MAX_WARNINGS) {
        reporter.warn(problem);
    }
    Ok(notes)
}
