//! Shards: journals of one JSON entry per line, which many processes append to at once.
//!
//! Invariant: a shard's bytes never change in place. A write either appends or renames a new file
//! over the old one, so a reader needs the lock only to learn a length.

mod edit;
mod entry;
mod fold;
mod follow;
mod id;
mod index;
mod list;
mod losses;
mod name;
mod page;
mod prefilter;
mod read;
mod reader;
mod repair;
mod term;
mod tombstone;

use std::fs;
use std::path::{Path, PathBuf};

pub use edit::{EntrySelector, UpdatedEntry};
pub use entry::{Damage, Entry};
pub use fold::{ShardFold, is_fold};
pub use id::EntryId;
pub use index::{Index, Indexed, SavedIndex, WithSavedIndex};
pub use list::ShardSummary;
pub use losses::entry_pieces;
pub use name::{EXTENSION, ShardName};
pub use page::{LatestEntry, OwnedEntry, ShardPreview};
pub use read::{EntryFilter, EntryRef, LineRange, ShardLine, Visitor};
pub use repair::Repair;
pub use term::Term;
pub use tombstone::{LineHash, Tombstone, trimmed_line};

use crate::error::{Error, IoContext, Result};
use crate::store::Store;
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::text::{self, safe};
use crate::{paths, platform};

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
        // The name itself cannot spell `.local`, but a link on its way could lead there.
        if path.strip_prefix(self.root()).is_ok_and(name::is_private) {
            let message = format!("shard {name} leads into .local through a symbolic link");
            return Err(Error::invalid(message).with_hint("remove the link"));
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

    /// Stands for the shard's file in the names of those below `.local/` that belong to it.
    fn local_key(&self) -> String {
        // A subfolder's store shares `.local/`, so the shard's name alone would not do.
        let store_dir = self.store.local().store_dir();
        let top = store_dir.parent().unwrap_or(store_dir);
        let relative = self.path.strip_prefix(top).unwrap_or(&self.path);
        format!("{:016x}", text::fast_hash(platform::slashed(relative)))
    }

    /// A command on this shard to suggest to the user.
    pub fn command(&self, verb: &str, arguments: &str) -> String {
        let name = safe::one_line(self.name.as_str());
        let words = format!("{verb} -shard={} {arguments}", safe::shell_word(&name));
        self.store.command(words.trim_end())
    }

    /// Files of this shard in linked worktrees' own `.ctxlog/`, if the store lacks it.
    pub fn strays(&self) -> Vec<PathBuf> {
        if self.path.exists() {
            return Vec::new();
        }
        self.store
            .worktree_copies()
            .into_iter()
            .map(|copy| copy.join(self.name.file()))
            .filter(|file| file.is_file())
            .collect()
    }

    pub fn append(&self, entry: &Entry<'_>, durability: Durability) -> Result<EntryId> {
        let line = entry.encode()?;
        let mut lock = self.lock_or_create()?;
        self.keeping_lineage(&mut lock, |lock| lock.append_line(&line, durability))?;
        Ok(EntryId::of(&line))
    }

    /// Removes the shard. A shard that is a symbolic link loses only the link.
    pub fn clear(&self) -> Result<()> {
        let unresolved = self.store.root().join(self.name.file());
        if unresolved.is_symlink() {
            fs::remove_file(&unresolved).context("remove", &unresolved)?;
        } else if let Some(lock) = self.lock_if_there()? {
            lock.remove_leftover();
            self.record_clear(lock.contents())?;
            lock.remove_file()?;
            // The shard is gone, so what is left of these only takes room.
            let _ = self.store.remove_local(self.index_dir());
            let _ = self.store.remove_local(self.readers_dir());
        }
        self.store.forget_files(&unresolved)
    }

    /// Locks the shard for appending, creating it if need be.
    pub fn lock_or_create(&self) -> Result<WriteLock> {
        let lock = self
            .store
            .lock_file(&self.path, self.store.lock_timeout())?;
        lock.contents().require_utf8()?;
        lock.remove_leftover();
        Ok(lock)
    }

    /// Locks the shard for a rewrite. It is an error if there is no such shard.
    fn lock_for_rewrite(&self) -> Result<WriteLock> {
        let Some(lock) = self.lock_if_there()? else {
            // This is Go ctxlog's wording, which scripts may match.
            return Err(Error::not_found(format!(
                "open shard: open {}: no such file or directory",
                self.path.display()
            )));
        };
        Ok(lock)
    }

    /// Locks the shard, or returns `None` if there is none.
    pub fn lock_if_there(&self) -> Result<Option<WriteLock>> {
        let timeout = self.store.lock_timeout();
        let lock = self.store.lock_existing_file(&self.path, timeout)?;
        if let Some(lock) = &lock {
            lock.contents().require_utf8()?;
        }
        Ok(lock)
    }

    pub fn snapshot(&self) -> Result<Option<Snapshot>> {
        self.store.snapshot(&self.path)
    }
}
