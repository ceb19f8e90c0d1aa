//! Recall: one ranked search over sessions, entries, pins, notes, notables and commits.
//!
//! `sources` cut what they hold into passages, and `index` keeps those in chunks that know their
//! own terms. A query looks its terms up in every chunk, so nothing is merged, and removing a chunk
//! removes all that it held.
//!
//! Invariant: the index is a cache. Every query first brings it up to date, and one that is
//! damaged is built anew.

mod changed;
mod chunk;
mod document;
mod excerpt;
pub mod fixes;
mod highlight;
mod hit;
mod how_to;
mod index;
pub mod page;
mod place;
mod query;
mod rank;
mod sequel;
mod sources;
mod vocabulary;
mod words;

pub use self::document::Kind;
pub use self::highlight::Highlighter;
pub use self::hit::Hit;
use self::index::Index;
pub use self::place::{InSession, Place};
use self::query::Query;
use self::sources::Sources;
use crate::context::Context;
use crate::error::Result;
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;
use crate::workspace::PathPattern;

pub const DEFAULT_LIMIT: usize = 6;

#[derive(Default)]
pub struct Request<'a> {
    pub text: &'a str,
    /// If there are none, all kinds are searched.
    pub kinds: &'a [Kind],
    /// If there are any, only what concerns one of them is found.
    pub files: Vec<PathPattern>,
    pub since: Option<Timestamp>,
    /// Whether the sessions and notes of other repositories are searched too.
    pub is_everywhere: bool,
    pub limit: usize,
}

impl Request<'_> {
    fn wants(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    fn is_about(&self, files: &[&str]) -> bool {
        let mut patterns = self.files.iter();
        self.files.is_empty()
            || patterns.any(|pattern| files.iter().any(|file| pattern.matches(file)))
    }
}

#[derive(Default)]
pub struct Found {
    /// The best first.
    pub hits: Vec<Hit>,
    /// Whether more fit the query than were asked for.
    pub has_more: bool,
    /// What could not be read.
    pub warnings: Vec<String>,
}

pub fn search(
    context: &Context<'_>,
    catalog: &SessionCatalog,
    request: &Request<'_>,
) -> Result<Found> {
    let query = Query::parse(request.text)?;
    let sources = Sources::new(context, catalog, request)?;
    let mut found = Index::with(context.store()?, |index| {
        let searched = sources.catch_up(index)?;
        let ranked = rank::rank(index, &searched, &query, request)?;
        let mut found = hit::describe(index, &sources, &query, &ranked, request.limit)?;
        found.warnings = searched.warnings;
        Ok(found)
    })?;
    // This starts git, so it waits until others may use the index again.
    if let Some(repository) = &sources.workspace.repository {
        changed::mark(&mut found.hits, repository);
    }
    Ok(found)
}
