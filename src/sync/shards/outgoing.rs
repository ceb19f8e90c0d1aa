//! The result of updating a shard's file: what it received, and what the log has yet to hear.

use std::ops::Range;

use crate::shard::{ShardName, Tombstone};
use crate::sync::changeset::{Anchor, EntryKey};
use crate::sync::report::Tally;
use crate::sync::state::SyncedPrefix;

/// A line of the file that the log lacks.
pub struct UnsentLine {
    /// Its bytes in the updated file.
    pub span: Range<u64>,
    /// With its ending.
    pub line: Vec<u8>,
    pub anchor: Option<Anchor>,
}

/// What has happened to a shard here that the log does not have.
#[derive(Default)]
pub struct Outgoing {
    /// In the file's order.
    pub unsent: Vec<UnsentLine>,
    pub deleted: Vec<EntryKey>,
    /// These are removed from other clones only once the user agrees.
    pub cleared: Vec<EntryKey>,
    /// Removals of lines that the log never had, but that other clones may have.
    pub gone: Vec<Tombstone>,
}

pub struct ShardUpdate {
    pub name: ShardName,
    /// The file as it is now.
    pub prefix: SyncedPrefix,
    pub received: Tally,
    /// How many lines were dropped because git had doubled them.
    pub doubles: usize,
    pub outgoing: Outgoing,
    /// How much of the shard's queue of tombstones `outgoing` takes account of.
    pub tombstone_bytes: u64,
}
