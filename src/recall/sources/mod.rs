//! Bringing the index up to date with each thing that recall searches.

mod commits;
mod notes;
mod pins;
mod sessions;
mod shards;
mod turns;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::Request;
use super::chunk::Sealed;
use super::document::{Document, Kind};
use super::index::{Index, Unit};
use crate::context::Context;
use crate::error::Result;
use crate::job::JobName;
use crate::shard::ShardName;
use crate::store::Store;
use crate::text;
use crate::transcript::{Session, SessionCatalog};
use crate::workspace::Workspace;

const MAX_WARNINGS: usize = 5;

pub struct Sources<'a> {
    pub context: &'a Context<'a>,
    pub store: &'a Store,
    pub workspace: Workspace,
    /// Every session on the machine.
    pub sessions: Vec<Session<'a>>,
    pub request: &'a Request<'a>,
}

/// What a unit was made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Its position in [`Sources::sessions`].
    Session(usize),
    Shard(ShardName),
    Job(JobName),
    Commits,
    Notes,
    Notables,
}

/// The units that a request covers.
#[derive(Default)]
pub struct Searched {
    pub origins: HashMap<String, Origin>,
    /// The session that asks, if it is known.
    pub own_session: Option<OwnSession>,
    pub warnings: Vec<String>,
}

pub struct OwnSession {
    pub origin: Origin,
    /// The turn that is under way. It has the question, and cannot have the answer.
    pub turn: u32,
}

/// One bringing up to date.
struct CatchUp<'a> {
    index: &'a Index,
    /// The stored units that no source has claimed yet. Those that stay are gone or out of date.
    unclaimed: HashMap<String, Unit>,
    searched: Searched,
}

impl<'a> Sources<'a> {
    pub fn new(
        context: &'a Context<'a>,
        catalog: &'a SessionCatalog,
        request: &'a Request<'a>,
    ) -> Result<Self> {
        let store = context.store()?;
        Ok(Self {
            context,
            store,
            workspace: Workspace::new(store, context.env.cwd()?),
            sessions: catalog.sessions(),
            request,
        })
    }

    /// What is not asked for is not indexed, but still leaves the index if it has changed.
    pub fn catch_up(&self, index: &Index) -> Result<Searched> {
        let mut run = CatchUp {
            index,
            unclaimed: index.units()?,
            searched: Searched::default(),
        };
        sessions::catch_up(self, &mut run)?;
        index.change(|| {
            shards::catch_up(self, &mut run)?;
            pins::catch_up(self, &mut run)?;
            notes::catch_up(self, &mut run)?;
            commits::catch_up(self, &mut run)?;
            for key in run.unclaimed.keys() {
                index.remove_unit(key)?;
            }
            Ok(())
        })?;
        run.searched.own_session = self.own_session();
        Ok(run.searched)
    }

    fn own_session(&self) -> Option<OwnSession> {
        let id = self.store.current_session(self.context.env)?;
        let position = self
            .sessions
            .iter()
            .position(|session| session.header.id == id.as_str())?;
        Some(OwnSession {
            origin: Origin::Session(position),
            turn: self.sessions[position].turn_count() as u32,
        })
    }
}

impl CatchUp<'_> {
    fn search(&mut self, key: &str, origin: Origin) {
        self.searched.origins.insert(key.to_owned(), origin);
    }

    /// Claims a unit if it is up to date, and says whether it is.
    fn keep_if_current(&mut self, key: &str, stamp: u64) -> bool {
        let is_current = self
            .unclaimed
            .get(key)
            .is_some_and(|unit| unit.stamp == stamp);
        if is_current {
            self.unclaimed.remove(key);
        }
        is_current
    }

    /// Claims a unit that is about to be brought up to date.
    fn take(&mut self, key: &str) -> Option<Unit> {
        self.unclaimed.remove(key)
    }

    /// A source that cannot be read must not cost the others their results.
    fn attempt<T>(&mut self, outcome: Result<T>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                if self.searched.warnings.len() < MAX_WARNINGS {
                    self.searched.warnings.push(error.to_string());
                }
                None
            }
        }
    }

    /// Starts to write a unit anew.
    fn rewrite(&mut self, key: &str, kind: Kind) -> Result<Rewrite<'_>> {
        self.take(key);
        Ok(Rewrite {
            index: self.index,
            key: key.to_owned(),
            kind,
            old: self.index.chunk_hashes(key)?.into_iter().collect(),
            kept: HashSet::new(),
        })
    }
}

/// Writes a unit in batches, of which only those that have changed are made again.
struct Rewrite<'a> {
    index: &'a Index,
    key: String,
    kind: Kind,
    old: HashSet<u64>,
    kept: HashSet<u64>,
}

impl Rewrite<'_> {
    /// `hash` stands for what the batch is made from.
    fn add(&mut self, hash: u64, documents: impl FnOnce() -> Vec<Document>) -> Result<()> {
        if !self.kept.insert(hash) || self.old.contains(&hash) {
            return Ok(());
        }
        let chunks = Sealed::all_of(self.kind, hash, documents());
        self.index.add_chunks(&self.key, &chunks)
    }

    fn finish(self, stamp: u64, place: Vec<u8>) -> Result<()> {
        for hash in self.old.difference(&self.kept) {
            self.index.remove_chunks(&self.key, *hash)?;
        }
        self.index.set_unit(&self.key, &Unit { stamp, place })
    }
}

/// A number that changes whenever the file does, or `None` if there is no such file.
fn stamp_of(path: &Path) -> Option<u64> {
    let metadata = path.metadata().ok()?;
    let version = format!(
        "{} {:?} {:?}",
        metadata.len(),
        metadata.modified(),
        metadata.created()
    );
    Some(text::fast_hash(version))
}
