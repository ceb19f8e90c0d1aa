//! The page on which a result of a search, or a lead, is shown in its place.

use std::fmt::{self, Display};

use super::link::Link;
use super::request::{MARK, PageRequest};
use crate::recall::{InSession, Place};

/// A link to a page, or to the one row of it that its parameters ask for.
pub struct PlaceLink {
    link: Link,
    is_to_row: bool,
    /// What it opens, such as `Open the commit`.
    pub label: &'static str,
}

impl Display for PlaceLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fragment = if self.is_to_row { "#found" } else { "" };
        write!(f, "{}{fragment}", self.link)
    }
}

impl PageRequest<'_> {
    /// The words of `query` are marked on that page. A commit of another repository has no page.
    pub fn link_to(&self, place: &Place, query: &str) -> Option<PlaceLink> {
        /// This much of a pasted query is enough to mark its words, and keeps the link short.
        const MAX_QUERY_BYTES: usize = 300;

        let link = match place {
            Place::Commit(id) => self.link_if_commit(id)?,
            Place::Session { id, at } => {
                let link = self.link("/session").with("id", id);
                match at {
                    Some(InSession::Turn(number)) => link.with("turn", number),
                    Some(InSession::LastEditOf(path)) => link.with("edit", path),
                    None => link,
                }
            }
            Place::Entry { shard, id } => {
                let link = self.link("/shard").with("name", shard.as_str());
                link.with("entry", id)
            }
            Place::Pin { job, number } => {
                let link = self.link("/pins").with("name", job.as_str());
                link.with("pin", number)
            }
            Place::Work(id) => self.link("/work").with("id", id),
            Place::ChangesOf(path) => self.link("/commits").with("path", path),
            Place::SuppressionsIn(path) => self.link("/suppressions").with("path", path),
        };
        Some(PlaceLink {
            link: link.with(MARK, &query[..query.floor_char_boundary(MAX_QUERY_BYTES)]),
            is_to_row: matches!(
                place,
                Place::Session { at: Some(_), .. } | Place::Entry { .. } | Place::Pin { .. }
            ),
            label: label_of(place),
        })
    }
}

fn label_of(place: &Place) -> &'static str {
    match place {
        Place::Commit(_) => "Open the commit",
        Place::Session { .. } => "Open the session",
        Place::Entry { .. } => "Open the entry",
        Place::Pin { .. } => "Open the pin",
        Place::Work(_) => "Open it",
        Place::ChangesOf(_) => "Open the file's commits",
        Place::SuppressionsIn(_) => "Open the file's suppressions",
    }
}
