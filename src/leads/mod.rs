//! `brief`: what every part knows about some files or a task, ranked onto one page.

mod brief;
mod focus;
mod past;
mod present;

use std::collections::HashMap;

use serde::Serialize;

pub use brief::Brief;

use self::focus::Focus;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::history::{CommitRange, History, ScanOptions};
use crate::parallel;
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;
use crate::worklog::Worklog;

pub const DEFAULT_BUDGET: usize = 8 << 10;
/// Less holds no item beside the page's own lines.
const MIN_BUDGET: usize = 200;
const TEXT_BYTES: usize = 260;

#[derive(Default)]
pub struct BriefRequest {
    /// As typed: files, folders or globs.
    pub paths: Vec<String>,
    pub task: String,
    /// Whether to add the paths and the words of the working tree's change.
    pub diff: bool,
    pub agent: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LeadKind {
    Activity,
    Notable,
    Revert,
    Note,
    Entry,
    Suppression,
    Session,
    Change,
    Hotspot,
}

#[derive(Serialize)]
pub struct Lead {
    pub kind: LeadKind,
    pub time: Option<Timestamp>,
    pub source: String,
    /// One line, in which all stored text is quoted.
    pub text: String,
    /// Whether its files have changed since it was written.
    pub stale: bool,
    /// The command that shows more.
    pub more: String,
    /// About 100 for what nobody should miss, and 20 for background.
    #[serde(skip)]
    score: f32,
}

/// What the parts are asked with.
struct BriefContext<'a> {
    store: &'a Store,
    env: &'a Env,
    now: Timestamp,
    worklog: &'a Worklog<'a>,
    focus: Focus<'a>,
    /// When each file at HEAD was last changed.
    changed: HashMap<&'a str, Timestamp>,
    /// The most items of one kind that the page could take.
    most: usize,
}

/// What the parts have found.
#[derive(Default)]
struct Found {
    items: Vec<Lead>,
    /// How many more there are of a kind, which could not have made the page.
    dropped: Vec<(LeadKind, usize)>,
    notices: Vec<String>,
    failed: Vec<Failure>,
}

#[derive(Serialize)]
pub struct Failure {
    pub part: &'static str,
    pub error: String,
}

impl Found {
    fn attempt<T>(
        &mut self,
        part: &'static str,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<T> {
        work(self)
            .map_err(|error| {
                self.failed.push(Failure {
                    part,
                    error: error.to_string(),
                })
            })
            .ok()
    }
}

impl Lead {
    fn new(
        kind: LeadKind,
        time: Option<Timestamp>,
        source: impl Into<String>,
        text: String,
        more: String,
        score: f32,
    ) -> Self {
        Self {
            kind,
            time,
            source: source.into(),
            text,
            stale: false,
            more,
            score,
        }
    }
}

impl BriefContext<'_> {
    fn has_changed_since<'p>(
        &self,
        time: Timestamp,
        mut paths: impl Iterator<Item = &'p str>,
    ) -> bool {
        paths.any(|path| self.changed.get(path).is_some_and(|last| *last > time))
    }

    /// From 1 for now, falling to a half.
    fn freshness(&self, time: Option<Timestamp>) -> f32 {
        let days = time.map_or(f32::MAX, |time| {
            self.now.0.saturating_sub(time.0).max(0) as f32 / 86_400.0
        });
        0.5 + 0.5 / (1.0 + days / 30.0)
    }
}

/// Only a bad request is an error. A part that fails is named on the page.
pub fn page(
    store: &Store,
    env: &Env,
    now: Timestamp,
    request: &BriefRequest,
    budget: usize,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Brief> {
    if budget < MIN_BUDGET {
        return Err(Error::new(format!(
            "the budget must be at least {MIN_BUDGET} bytes"
        )));
    }
    let (worklog, mut found) = (Worklog::open(store, env.cwd()?, now), Found::default());
    let (targets, words) = focus::subjects(&worklog.workspace, request, &mut found)?;
    let repository = worklog.workspace.repository.as_ref();
    let open = || {
        let repository =
            repository.filter(|repository| !matches!(repository.head_commit(), Ok(None)))?;
        Some(History::open(
            repository.clone(),
            CommitRange::default(),
            &ScanOptions::new(Some(store), repository, env, progress),
        ))
    };
    let (history, library) = parallel::both(open, || SessionCatalog::open(store, env));
    found.notices.extend(
        history
            .is_none()
            .then(|| "There are no commits here, so there is no history.".to_owned()),
    );
    let history = history.and_then(|history| found.attempt("history", |_| history));

    let mut focus = Focus::new(&worklog.workspace, &targets, words);
    let changes = history
        .iter()
        .flat_map(|history| history.changes(|_| true))
        .collect::<Vec<_>>();
    focus.follow_renames(&changes);
    let changed = changes
        .iter()
        .map(|(path, changes)| (*path, changes.time))
        .collect();
    let most = (budget / (DEFAULT_BUDGET / 5)).clamp(5, 100_000);
    let asker = BriefContext {
        store,
        env,
        now,
        worklog: &worklog,
        focus,
        changed,
        most,
    };

    found.attempt("worklog", |found| {
        present::worklog(&asker, request.agent.as_deref(), found)
    });
    found.attempt("shards", |found| present::shards(&asker, found));
    if let Some(history) = &history {
        past::files(&asker, history, &changes, &mut found);
        past::reverts(&asker, history, &mut found);
        found.attempt("suppressions", |found| {
            past::suppressions(&asker, history, found)
        });
    }
    found.attempt("knowledge", |found| past::notes(&asker, found));
    past::sessions(&asker, &library, &mut found);
    Ok(Brief::of(&asker, &request.task, found, budget))
}
