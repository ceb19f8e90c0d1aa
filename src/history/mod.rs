//! What git history has already tried: reverts and re-lands, suppressions, weakened tests and hotspots.
//!
//! `scan` turns each commit into facts, `link` joins them into chains, and `index` keeps both. The rest only reads.

pub mod detect;
mod facts;
mod index;
pub mod logbook;
pub mod query;

use std::collections::HashMap;
use std::sync::OnceLock;

pub use detect::reverts::{Role, Status};
pub use index::commit_range::CommitRange;

use self::detect::reverts;
use self::facts::tracked_files;
use self::index::cache;
use self::index::cache::Cache;
use self::index::{Index, Key, Pos, Records};
use self::query::active_reverts;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::store::Store;

/// How to scan.
pub struct ScanOptions<'a> {
    /// The most commits for one run of git.
    batch: usize,
    /// With more commits than these to scan, it gives up.
    most_scanned: usize,
    cache: Option<Cache>,
    /// Is told how many of how many commits have been scanned.
    progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl<'a> ScanOptions<'a> {
    /// The index is cached in `store`, if there is one.
    pub fn new(
        store: Option<&Store>,
        repository: &Repository,
        env: &Env,
        progress: &'a (dyn Fn(usize, usize) + Sync),
    ) -> Self {
        let store = if env.var_os("LOGBOOK_NO_CACHE").is_some() {
            None
        } else {
            store
        };
        let batch = env
            .var("LOGBOOK_WINDOW")
            .and_then(|text| text.trim().parse().ok())
            .filter(|batch| *batch > 0);
        Self {
            batch: batch.unwrap_or(usize::MAX),
            most_scanned: usize::MAX,
            cache: store.and_then(|store| Cache::of(store, repository)),
            progress,
        }
    }
}

/// A window on the history of one commit.
pub struct History {
    pub repository: Repository,
    pub window: CommitRange,
    /// Whether older commits were left out.
    pub capped: bool,
    index: Index,
    cache: Option<Cache>,
    /// The window's commits that are not merges, the newest first.
    events: Vec<Pos>,
    /// The chains that each commit is in.
    chains_of: OnceLock<HashMap<Pos, Vec<usize>>>,
}

fn head_of(repository: &Repository) -> Result<Oid> {
    repository.head_commit()?.ok_or_else(|| {
        Error::new("this branch has no commits yet, so there is no history")
            .with_hint("commit something first")
    })
}

impl History {
    pub fn open(
        repository: Repository,
        window: CommitRange,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        Self::at(head_of(&repository)?, repository, window, options)
    }

    /// A narrower window is cut out of the default one, so that its verdicts know what came before and after.
    pub fn at(
        head: Oid,
        repository: Repository,
        window: CommitRange,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        let boundary = repository.shallow_boundary();
        let key = Key {
            head,
            window: CommitRange::default(),
            shallow: if boundary.is_empty() {
                0
            } else {
                crate::text::fast_hash(boundary)
            },
        };
        let name = if repository.head_commit()?.as_ref() == Some(&key.head) {
            cache::MAIN
        } else {
            cache::OTHER
        };
        let mut index = index(&repository, key.clone(), name, options)?;
        let in_window = |index: &Index| {
            let (records, mut events) = (index.records(), Vec::new());
            let is_event = |&pos: &Pos| {
                Some(records.summary(pos))
                    .is_some_and(|summary| !summary.is_merge() && window.holds(summary.day))
            };
            events.extend(records.positions().rev().filter(is_event));
            let oldest = records
                .positions()
                .next()
                .map(|pos| records.summary(pos).day);
            let reaches_back = window
                .since
                .as_deref()
                .is_some_and(|since| oldest < Some(since));
            (index.view.capped && !reaches_back, events)
        };
        let (mut is_short, mut events) = in_window(&index);
        if is_short && events.len() < window.max && window != key.window {
            index = self::index(
                &repository,
                Key {
                    window: window.clone(),
                    ..key
                },
                cache::OTHER,
                options,
            )?;
            (is_short, events) = in_window(&index);
        }
        let capped = is_short || events.len() > window.max;
        events.truncate(window.max);
        let is_main = name == cache::MAIN && index.view.key.window == CommitRange::default();
        let history = Self {
            repository,
            window,
            capped,
            index,
            cache: options.cache.clone(),
            events,
            chains_of: OnceLock::new(),
        };
        if let Some(cache) = &history.cache
            && is_main
            && (history.index.is_new || !cache.has(active_reverts::CACHE))
        {
            cache.write(
                active_reverts::CACHE,
                &active_reverts::CachedReverts {
                    head: history.head().clone(),
                    reverts: history.active_reverts(),
                },
            );
        }
        Ok(history)
    }

    pub fn head(&self) -> &Oid {
        &self.index.view.key.head
    }

    pub fn commit_count(&self) -> usize {
        self.events.len()
    }

    /// What is missing from this history, and how to get it.
    pub fn notices(&self) -> Vec<String> {
        let shallow = "This is a shallow clone, so older history is missing; `git fetch --unshallow` brings it.";
        let capped = format!(
            "Analysis capped at {} commits; use a larger -n, or --since and --until for another era.",
            self.window.max
        );
        [
            (self.index.view.key.shallow != 0, shallow.to_owned()),
            (self.capped, capped),
        ]
        .into_iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, text)| text)
        .collect()
    }

    fn records(&self) -> Records<'_> {
        self.index.records()
    }

    fn lineages(&self) -> &tracked_files::Lineages {
        &self.index.view.lineages
    }

    fn chains_of(&self, pos: Pos) -> impl Iterator<Item = &reverts::Chain> {
        let chains = &self.index.view.chains;
        let of = self.chains_of.get_or_init(|| {
            let mut of: HashMap<Pos, Vec<usize>> = HashMap::new();
            chains.iter().enumerate().for_each(|(at, chain)| {
                chain
                    .steps
                    .iter()
                    .for_each(|step| of.entry(step.pos).or_default().push(at))
            });
            of
        });
        of.get(&pos).into_iter().flatten().map(|&at| &chains[at])
    }

    /// The chains that have a commit in the window, the one that changed last first.
    fn chains(&self) -> Vec<&reverts::Chain> {
        let is_event = |step: &reverts::Step| {
            self.events
                .binary_search_by(|pos| step.pos.cmp(pos))
                .is_ok()
        };
        let mut chains: Vec<_> = self
            .index
            .view
            .chains
            .iter()
            .filter(|chain| chain.steps.iter().any(is_event))
            .collect();
        chains
            .sort_by_key(|chain| std::cmp::Reverse(chain.steps.iter().map(|step| step.pos).max()));
        chains
    }
}

fn index(
    repository: &Repository,
    key: Key,
    name: &str,
    options: &ScanOptions<'_>,
) -> Result<Index> {
    let cache = options.cache.as_ref();
    let old = match cache.and_then(|cache| cache.index(name)) {
        Some(index) if index.view.key == key => return Ok(index),
        own => own.or_else(|| cache?.any_index()),
    };
    let index = Index::build(repository, key, old.as_ref(), options).map_err(|error| {
        match repository.is_partial_clone() {
            true => Error::new(format!(
                "this partial clone lacks files of older commits, and ctxlog never fetches ({error})"
            ))
            .with_hint("`git fetch --refetch --no-filter` brings them"),
            false => error,
        }
    })?;
    cache.inspect(|cache| cache.save_index(name, &index));
    Ok(index)
}
