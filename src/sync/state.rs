//! The *state*: how far this clone has got with the log. It is one file below `.local/`.
//!
//! Invariant: losing it loses no entry and doubles none. Without it, every shard is taken for a
//! copy, whose lines are matched with the remote's entries by their text.

use std::collections::BTreeMap;
use std::fs;
use std::mem;
use std::ops::{Not, Range};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::random_id::RandomId;
use super::shared_item::{SharedItem, WorklogUpdate};
use crate::error::{IoContext, Result};
use crate::git::Oid;
use crate::platform::FileId;
use crate::shard::ShardName;
use crate::store::Store;
use crate::store::lock::Durability;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{decode, json};

const FILE: &str = "sync/state.json";
pub const LOCK: &str = "sync/lock";

/// A run matters only until a later fetch shows whether its push arrived.
const MAX_RUNS: usize = 64;

pub struct FinishedSync {
    /// The remote and the ref.
    pub target: String,
    pub time: Timestamp,
}

/// The last sync that finished.
pub fn last(store: &Store) -> Result<Option<FinishedSync>> {
    let Some(state) = State::load(store)? else {
        return Ok(None);
    };
    Ok(state.finished.map(|time| FinishedSync {
        target: state.target,
        time,
    }))
}

#[derive(Serialize, Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    #[serde(rename = "clone")]
    pub clone_id: RandomId,
    /// The remote and the ref of the last sync.
    pub target: String,
    /// Whether anything has been sent to that target.
    pub has_sent: bool,
    /// When a sync last finished.
    pub finished: Option<Timestamp>,
    /// The commit that has been taken in.
    pub tip: Option<Oid>,
    /// The number of that commit's last changeset.
    #[serde(rename = "last")]
    pub last_changeset: u64,
    /// Changesets up to this one may be in the shards. It is saved before they are written.
    #[serde(rename = "written")]
    pub maybe_written: u64,
    /// The latest runs that began a push, which may have arrived without our hearing so.
    pub runs: Vec<RandomId>,
    /// Whether the log may have things of this clone's from runs that are no longer among those.
    #[serde(rename = "forgotRuns", skip_serializing_if = "Not::not")]
    pub has_forgotten_runs: bool,
    /// By the shards' names.
    pub shards: BTreeMap<String, ShardState>,
    /// A copy of the ref's worklog, by id.
    pub worklog: BTreeMap<String, SharedItem>,
    /// The worklog of the ref before this one, until a sync has finished with this one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub earlier_worklog: BTreeMap<String, SharedItem>,
    /// For each commit whose note we sent, a hash of that note.
    pub notes_sent: BTreeMap<String, u64>,
    #[serde(rename = "hasNotes")]
    pub has_received_notes: bool,
    /// Whether notes arrived that could not be saved, so that the ref must be read for them again.
    #[serde(rename = "lacksNotes")]
    pub has_unsaved_notes: bool,
    /// The file as it was last read or written, which spares writing the same again.
    #[serde(skip)]
    saved_bytes: Vec<u8>,
}

impl State {
    /// `None` if there is none, or if it is damaged.
    pub fn load(store: &Store) -> Result<Option<Self>> {
        let path = store.state_path(FILE)?;
        let bytes = fs::read(&path).optional("read", &path)?.unwrap_or_default();
        let Ok(mut state) = serde_json::from_slice::<Self>(decode::strip_bom(&bytes)) else {
            return Ok(None);
        };
        // Every field has a default, so any object would parse.
        if state.clone_id == RandomId::NONE {
            return Ok(None);
        }
        state.saved_bytes = bytes;
        Ok(Some(state))
    }

    pub fn save(&mut self, store: &Store, durability: Durability) -> Result<()> {
        let bytes = json::lines([&self]);
        if bytes != self.saved_bytes {
            store.write_file(&store.local().path(FILE)?, &bytes, durability)?;
            self.saved_bytes = bytes;
        }
        Ok(())
    }

    pub fn shard_names(&self) -> impl Iterator<Item = ShardName> {
        self.shards.keys().filter_map(|name| name.parse().ok())
    }

    /// A shard's state, which is added if there is none.
    pub fn shard_mut(&mut self, name: &ShardName) -> &mut ShardState {
        self.shards.entry(name.as_str().to_owned()).or_default()
    }

    /// Puts a run that is about to push first among the latest.
    pub fn add_run(&mut self, run: RandomId) {
        self.runs.retain(|other| *other != run);
        self.runs.insert(0, run);
        self.runs.truncate(MAX_RUNS);
    }

    /// Makes the changes that the ref's worklog has had to our copy of it.
    pub fn update_worklog(&mut self, updates: Vec<WorklogUpdate>) {
        for update in updates {
            match update {
                WorklogUpdate::Write(shared) => {
                    self.worklog.insert(shared.item.id.clone(), *shared);
                }
                WorklogUpdate::Remove { id } => {
                    self.worklog.remove(&id);
                }
            }
        }
    }

    /// Takes it that any line here may be in the log already, or be sent by another clone.
    pub fn suspect_copies(&mut self, store: &Store) -> Result<()> {
        for name in store.shard_names()? {
            self.shard_mut(&name);
        }
        for shard in self.shards.values_mut() {
            shard.is_copy = true;
        }
        Ok(())
    }

    /// Forgets the remote's log, so that whatever the next one lacks is sent again.
    pub fn forget_log(&mut self, store: &Store) -> Result<()> {
        let old = mem::take(self);
        self.clone_id = old.clone_id;
        self.target = old.target;
        self.has_sent = old.has_sent;
        self.finished = old.finished;
        self.has_forgotten_runs = true;
        self.earlier_worklog = old.earlier_worklog;
        self.earlier_worklog.extend(old.worklog);
        // A shard that has no file any more may still have tombstones to send.
        for name in old.shards.into_keys() {
            self.shards.insert(name, ShardState::default());
        }
        self.suspect_copies(store)
    }
}

/// How a shard's file stands to the log.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ShardState {
    /// The file has taken in all changesets up to this one.
    #[serde(rename = "seen")]
    pub last_seen: u64,
    /// Whether its lines may be in the log without our knowing, as after the ref was rewritten.
    pub is_copy: bool,
    /// `None` if nothing is known of the file, which then needs a merge.
    #[serde(rename = "start")]
    pub prefix: Option<SyncedPrefix>,
}

impl ShardState {
    /// The state of a shard that neither this clone nor the log has had before.
    pub fn of_new_shard() -> Self {
        Self {
            prefix: Some(SyncedPrefix::new(0, XxHash3_64::oneshot(b""), None)),
            ..Self::default()
        }
    }
}

/// A shard's file as the last sync left it, which later appends leave as the file's start. It has
/// exactly the log's live entries and the lines in `unsent`.
#[derive(Clone, Serialize, Deserialize)]
pub struct SyncedPrefix {
    pub len: u64,
    pub hash: u64,
    /// The byte ranges of the lines that the log lacks, such as those that were held back.
    pub unsent: Vec<Range<u64>>,
    /// While the file has this stamp, it need not be hashed.
    pub stamp: Option<FileStamp>,
}

impl SyncedPrefix {
    pub fn new(len: u64, hash: u64, stamp: Option<FileStamp>) -> Self {
        Self {
            len,
            hash,
            unsent: Vec::new(),
            stamp,
        }
    }

    /// Whether the file is known to be just as the last sync left it.
    pub fn describes_all_of(&self, file: &Snapshot) -> bool {
        self.stamp.is_some() && self.stamp == FileStamp::of(file)
    }

    /// Neighbouring spans are joined, which keeps the state small when nothing has gone yet.
    pub fn set_unsent(&mut self, spans: impl IntoIterator<Item = Range<u64>>) {
        self.unsent.clear();
        for span in spans {
            match self.unsent.last_mut() {
                Some(last) if last.end == span.start => last.end = span.end,
                _ => self.unsent.push(span),
            }
        }
    }
}

/// A file's id, length and time of change. They are only ever compared, and stored as an array.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileStamp(FileId, u64, SystemTime);

impl FileStamp {
    pub fn of(file: &Snapshot) -> Option<Self> {
        let metadata = file.metadata();
        Some(Self(file.id(), metadata.len(), metadata.modified().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_names_are_those_of_the_first_release() {
        let stored = concat!(
            r#"{"clone":7,"target":"origin refs/ctxlog/v1","hasSent":true,"finished":5,"#,
            r#""tip":null,"last":3,"written":2,"runs":[9],"#,
            r#""shards":{"notes":{"seen":3,"isCopy":true,"#,
            r#""start":{"len":10,"hash":11,"unsent":[{"start":4,"end":10}],"#,
            r#""stamp":[[1,2],10,{"secs_since_epoch":5,"nanos_since_epoch":0}]}}},"#,
            r#""worklog":{},"notesSent":{"ab":1},"hasNotes":true,"lacksNotes":true}"#,
        );
        let state: State = serde_json::from_str(stored).unwrap();
        assert_eq!(json::to_string(&state), stored);
    }
}
