//! The files and the message of the commit that one round pushes.

use super::changeset::{Key, Step};
use super::report::Tally;
use super::state::Tag;
use super::tree;
use crate::git::FileUpdate;
use crate::shard::ShardName;

/// With its longest possible line, a parcel is still well below what a reader takes.
const PARCEL_BYTES: usize = 4 << 20;
const MAX_LISTED: usize = 50;

pub struct Outbox {
    pub files: Vec<FileUpdate>,
    pub tally: Tally,
    pub by_shard: Vec<(ShardName, Tally)>,
    /// The number of the last parcel.
    pub last: u64,
    pub last_key: Key,
}

impl Outbox {
    pub fn new(last: u64, run: Tag) -> Self {
        Self {
            files: Vec::new(),
            tally: Tally::default(),
            by_shard: Vec::new(),
            last,
            last_key: Key(run, 0),
        }
    }

    pub fn key(&mut self) -> Key {
        self.last_key.1 += 1;
        self.last_key
    }

    pub fn count(&mut self, shard: &ShardName, entries: usize, removals: usize) {
        let tally = Tally {
            entries,
            removals,
            ..Tally::default()
        };
        self.by_shard
            .extend((entries + removals > 0).then(|| (shard.clone(), tally)));
        self.tally += tally;
    }

    pub fn add_parcels(&mut self, shard: &ShardName, header: &[u8], steps: &[Step<'_>]) {
        let mut steps = steps.iter().peekable();
        while steps.peek().is_some() {
            let mut bytes = header.to_vec();
            while let Some(step) = steps.next_if(|_| bytes.len() < PARCEL_BYTES) {
                step.write(&mut bytes);
            }
            self.last += 1;
            self.files.push(FileUpdate {
                path: tree::parcel_path(self.last, &shard.tag()),
                contents: Some(bytes),
            });
        }
    }

    pub fn message(&self) -> String {
        let shards = self
            .by_shard
            .iter()
            .take(MAX_LISTED)
            .map(|(name, tally)| format!("{name}: {tally}\n"));
        let what = if self.tally == Tally::default() {
            "earlier removals".to_owned()
        } else {
            self.tally.to_string()
        };
        format!("Share {what}\n\n{}", shards.collect::<String>())
            .trim_end()
            .to_owned()
            + "\n"
    }
}
