//! The *outbox*: the files and the message of the commit that one round pushes.
//!
//! Invariant: its changesets are numbered on from the last that the ref has. If another clone takes
//! those numbers first, the push is rejected, and the next round fills a new outbox.

use super::changeset::{Changeset, EntryKey, Operation};
use super::random_id::RandomId;
use super::ref_layout;
use super::report::Tally;
use crate::git::FileUpdate;
use crate::shard::ShardName;

/// A changeset of this size takes no further operation. With the longest possible line on top, it
/// is still well below what a reader accepts.
const FULL_CHANGESET_BYTES: usize = 4 << 20;
/// How many shards the commit's message names.
const MAX_LISTED_SHARDS: usize = 50;

pub struct Outbox {
    pub files: Vec<FileUpdate>,
    pub tally: Tally,
    pub by_shard: Vec<(ShardName, Tally)>,
    /// The number of the last changeset, in the outbox or else on the ref.
    pub last_changeset: u64,
    /// The last key that this run has given out.
    pub last_key: EntryKey,
}

impl Outbox {
    pub fn new(last_changeset: u64, last_key: EntryKey) -> Self {
        Self {
            files: Vec::new(),
            tally: Tally::default(),
            by_shard: Vec::new(),
            last_changeset,
            last_key,
        }
    }

    pub fn next_key(&mut self) -> EntryKey {
        self.last_key.number += 1;
        self.last_key
    }

    pub fn write_file(&mut self, path: String, contents: Vec<u8>) {
        self.files.push(FileUpdate {
            path,
            contents: Some(contents),
        });
    }

    pub fn remove_file(&mut self, path: String) {
        self.files.push(FileUpdate {
            path,
            contents: None,
        });
    }

    /// Adds a shard's operations, in as many changesets as they need, and counts them.
    pub fn add_operations(
        &mut self,
        shard: &ShardName,
        writer: RandomId,
        operations: &[Operation<'_>],
    ) {
        let tally = count_operations(operations);
        if tally != Tally::default() {
            self.by_shard.push((shard.clone(), tally));
            self.tally += tally;
        }

        let mut remaining = operations;
        while !remaining.is_empty() {
            let mut bytes = Changeset::header(shard, writer);
            while bytes.len() < FULL_CHANGESET_BYTES
                && let Some(operation) = remaining.split_off_first()
            {
                operation.write_to(&mut bytes);
            }
            self.last_changeset += 1;
            let path = ref_layout::changeset_path(self.last_changeset, &shard.tag());
            self.write_file(path, bytes);
        }
    }

    pub fn commit_message(&self) -> String {
        let mut message = if self.tally == Tally::default() {
            "Share earlier removals\n".to_owned()
        } else {
            format!("Share {}\n", self.tally)
        };
        if !self.by_shard.is_empty() {
            message.push('\n');
        }
        for (shard, tally) in self.by_shard.iter().take(MAX_LISTED_SHARDS) {
            message += &format!("{shard}: {tally}\n");
        }
        message
    }
}

fn count_operations(operations: &[Operation<'_>]) -> Tally {
    let mut tally = Tally::default();
    for operation in operations {
        match operation {
            Operation::Add { .. } => tally.entries += 1,
            Operation::Remove(_) => tally.removals += 1,
            // This removes nothing that the log has.
            Operation::Gone(_) => {}
        }
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shard::LineHash;

    fn outbox_with(operations: &[Operation<'_>]) -> Outbox {
        let mut outbox = Outbox::new(98, EntryKey::NONE);
        outbox.add_operations(&"notes".parse().unwrap(), RandomId(1), operations);
        outbox
    }

    #[test]
    fn a_full_changeset_is_followed_by_the_next() {
        let line = vec![b'x'; FULL_CHANGESET_BYTES];
        let long = Operation::Add {
            key: EntryKey::NONE,
            anchor: None,
            line: &line,
        };
        let outbox = outbox_with(&[long, Operation::Remove(EntryKey::NONE)]);
        assert!(outbox.files[0].path.starts_with("log/000/00/99-"));
        assert!(outbox.files[1].path.starts_with("log/000/01/00-"));
        assert_eq!(outbox.last_changeset, 100);
        assert_eq!(
            outbox.commit_message(),
            "Share 1 entry, 1 removal\n\nnotes: 1 entry, 1 removal\n"
        );
    }

    #[test]
    fn removals_from_before_the_log_are_sent_but_not_counted() {
        let outbox = outbox_with(&[Operation::Gone(LineHash(1))]);
        assert_eq!(outbox.files.len(), 1);
        assert_eq!(outbox.commit_message(), "Share earlier removals\n");
    }
}
