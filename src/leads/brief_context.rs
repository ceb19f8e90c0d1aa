//! What each source is asked with when a brief is made.

use std::collections::HashMap;

use super::focus::Focus;
use super::rank;
use crate::context::Context;
use crate::history::History;
use crate::history::query::active_reverts::FileHistory;
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;
use crate::worklog::Worklog;

pub struct BriefContext<'a> {
    pub context: &'a Context<'a>,
    pub store: &'a Store,
    pub worklog: &'a Worklog<'a>,
    /// `None` if there are no commits, or they could not be read.
    pub history: Option<&'a History>,
    /// What has happened to each file at HEAD.
    pub files: &'a [FileHistory<'a>],
    /// When each of those files was last changed.
    pub last_changed: HashMap<&'a str, Timestamp>,
    pub sessions: &'a SessionCatalog,
    pub focus: Focus<'a>,
    /// As it was typed. It may be empty.
    pub task: &'a str,
    /// The agent that asks, if it gave its name.
    pub agent: Option<&'a str>,
    /// The most leads of one kind that the page could take.
    pub max_per_kind: usize,
}

impl BriefContext<'_> {
    pub fn has_changed_since(&self, time: Timestamp, paths: &[impl AsRef<str>]) -> bool {
        let mut changes = paths
            .iter()
            .filter_map(|path| self.last_changed.get(path.as_ref()));
        changes.any(|changed| *changed > time)
    }

    pub fn freshness(&self, time: Option<Timestamp>) -> f32 {
        rank::freshness(time, self.context.now)
    }
}
