//! Shards: journals of one JSON entry per line, which many processes append to at once.
//!
//! Invariant: a shard's bytes never change in place. A write either appends or renames a new file over
//! the old one, so a reader needs the lock only to learn a length.

mod edit;
mod entry;
mod fold;
mod follow;
mod list;
mod name;
mod page;
mod read;
mod search;
mod tombstone;

use std::path::{Path, PathBuf};

pub use edit::{EntrySelector, Repair};
pub use entry::{Damage, Entry, EntryId};
pub use fold::ShardFold;
pub use name::{EXTENSION, ShardName};
pub use page::{OwnedEntry, ShardPreview};
pub use read::{EntryFilter, EntryRef, LineRange, ShardLine, Visitor};
pub use search::Term;
pub use tombstone::{LineHash, Tombstone, trimmed_line};

use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::store::{Store, check_size, replace};
use crate::text::{json, safe};

pub struct Shard<'a> {
    store: &'a Store,
    name: ShardName,
    /// The file, with any symbolic link in the store resolved.
    path: PathBuf,
    /// How the file is spelled in messages.
    label: String,
}

impl Store {
    /// The shard that the user calls `typed`. It need not exist.
    pub fn shard(&self, typed: &str) -> Result<Shard<'_>> {
        let name: ShardName = typed.parse()?;
        let path = paths::inside(self.root(), &name.file())?;
        if path.strip_prefix(self.root()).is_ok_and(name::is_private) {
            return Err(Error::new(format!(
                "shard {name} leads into .local through a symbolic link"
            ))
            .with_hint("remove the link"));
        }
        let label = format!("{}/{}{EXTENSION}", self.label(), safe::one_line(typed));
        Ok(Shard {
            store: self,
            name,
            path,
            label,
        })
    }
}

impl Shard<'_> {
    pub fn name(&self) -> &ShardName {
        &self.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// A command on this shard to suggest to the user.
    pub fn command(&self, verb: &str, arguments: &str) -> String {
        let name = safe::one_line(self.name.as_str());
        self.store
            .command(format!("{verb} -shard={} {arguments}", safe::shell_word(&name)).trim_end())
    }

    /// Files of this shard in linked worktrees' own `.ctxlog/`, if the store lacks it.
    pub fn strays(&self) -> Vec<PathBuf> {
        if self.path.exists() {
            return Vec::new();
        }
        let copies = self
            .store
            .worktree_copies()
            .into_iter()
            .map(|copy| copy.join(self.name.file()));
        copies.filter(|file| file.is_file()).collect()
    }

    pub fn append(&self, entry: &Entry<'_>, durability: Durability) -> Result<EntryId> {
        let line = encode(entry)?;
        self.lock_or_create()?.append_line(&line, durability)?;
        Ok(EntryId::of(&line))
    }

    /// Removes the shard. A shard that is a symbolic link loses only the link.
    pub fn clear(&self) -> Result<()> {
        let named = self.store.root().join(self.name.file());
        if named.is_symlink() {
            return std::fs::remove_file(&named).context("remove", &named);
        }
        let Some(lock) = WriteLock::existing(&self.path, self.store.lock_timeout())? else {
            return Ok(());
        };
        lock.contents().require_utf8()?;
        replace::remove_leftover(&lock);
        self.record_clear(lock.contents())?;
        lock.remove_file()
    }

    pub fn lock_or_create(&self) -> Result<WriteLock> {
        let lock = WriteLock::create(&self.path, self.store.lock_timeout())?;
        lock.contents().require_utf8()?;
        replace::remove_leftover(&lock);
        Ok(lock)
    }

    pub fn snapshot(&self) -> Result<Option<Snapshot>> {
        self.store.snapshot(&self.path)
    }
}

/// The line for an entry, unless it is past a limit.
fn encode(entry: &Entry<'_>) -> Result<Vec<u8>> {
    check_size("message", entry.msg.len())?;
    let line = json::to_vec(entry);
    crate::store::check_line(&line)?;
    Ok(line)
}
