//! How far this clone has got. If it is lost, entries are matched with the remote's by their text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::worklog::Posted;
use crate::error::{IoContext, Result};
use crate::git::Oid;
use crate::platform::{self, FileId};
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::store::{Store, replace};
use crate::text::time::Timestamp;
use crate::text::{decode, json};

const FILE: &str = "sync/state.json";
pub const LOCK: &str = "sync/lock";

/// Names a clone, or one run of sync.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tag(pub u64);

impl Tag {
    pub fn new() -> Self {
        Self(platform::random() >> 16)
    }
}

#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    pub clone: Tag,
    /// The remote and the ref of the last sync, and whether anything has been sent there.
    pub target: String,
    pub has_sent: bool,
    pub finished: Option<Timestamp>,
    /// The commit that has been taken in, and the number of its last parcel.
    pub tip: Option<Oid>,
    pub last: u64,
    /// Parcels up to this one may be in the shards. It is saved before they are written.
    pub written: u64,
    /// The latest runs that began a push, which may have arrived without our hearing so.
    pub runs: Vec<Tag>,
    pub shards: BTreeMap<String, Mark>,
    /// The remote's worklog, by id.
    pub worklog: BTreeMap<String, Posted>,
    /// That of the ref before this one, until a sync has finished here.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_worklog: BTreeMap<String, Posted>,
    /// For each commit whose note we sent, a hash of that note.
    pub notes_sent: BTreeMap<String, u64>,
    /// Whether notes were received, and whether some are still to be saved.
    pub has_notes: bool,
    pub lacks_notes: bool,
    #[serde(skip)]
    saved: Vec<u8>,
}

/// How a shard's file stands to the remote's log.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mark {
    /// The file has taken in all parcels up to this one.
    pub seen: u64,
    /// Whether its lines may be in the log without our knowing, as after the ref was rewritten.
    pub is_copy: bool,
    pub start: Option<Start>,
}

/// The start of a file, which has exactly the log's entries and the lines in `unsent`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub len: u64,
    pub hash: u64,
    pub unsent: Vec<Range<u64>>,
    /// While this is the same, the file need not be read.
    pub stamp: Option<Stamp>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp(FileId, u64, SystemTime);

impl Stamp {
    pub fn of(file: &Snapshot) -> Option<Self> {
        Some(Self(
            file.id(),
            file.metadata().len(),
            file.metadata().modified().ok()?,
        ))
    }
}

impl State {
    /// `None` if there is none, or if it is damaged.
    pub fn load(store: &Store) -> Result<Option<Self>> {
        let path = store.local().path(FILE)?;
        let saved = std::fs::read(&path)
            .optional("read", &path)?
            .unwrap_or_default();
        let state = serde_json::from_slice::<Self>(decode::strip_bom(&saved)).ok();
        Ok(state
            .filter(|state| state.clone != Tag::default())
            .map(|state| Self { saved, ..state }))
    }

    pub fn save(&mut self, store: &Store, durability: Durability) -> Result<()> {
        let bytes = json::lines([&self]);
        if bytes != self.saved {
            replace::write(&store.local().path(FILE)?, &bytes, durability)?;
            self.saved = bytes;
        }
        Ok(())
    }

    /// Takes it that any line here may be in the log already, or be sent by another clone.
    pub fn suspect_copies(&mut self, store: &Store) -> Result<()> {
        for name in store.shard_names()? {
            self.shards.entry(name.as_str().to_owned()).or_default();
        }
        self.shards
            .values_mut()
            .for_each(|mark| mark.is_copy = true);
        Ok(())
    }

    /// Forgets the remote's log, so that whatever the next one lacks is sent again.
    pub fn start_over(&mut self, store: &Store) -> Result<()> {
        let Self {
            clone,
            target,
            has_sent,
            finished,
            shards,
            worklog,
            mut earlier_worklog,
            ..
        } = std::mem::take(self);
        earlier_worklog.extend(worklog);
        let shards = shards
            .into_keys()
            .map(|name| (name, Mark::default()))
            .collect();
        *self = Self {
            clone,
            target,
            has_sent,
            finished,
            shards,
            earlier_worklog,
            ..Self::default()
        };
        self.suspect_copies(store)
    }
}
