//! Writing lost pieces back into the store.
//!
//! Invariant: the former versions are dropped only after the merged file is in place. A kill in
//! between leaves them with nothing that the store lacks, so no piece comes back twice.

use std::path::Path;

use super::comparison::{Comparison, Scope};
use super::piece::Split;
use super::stretches::Stretches;
use super::tidying::Leftovers;
use crate::error::{Error, Result};
use crate::paths;
use crate::store::Store;
use crate::store::durability::Durability;
use crate::store::lock::WriteLock;
use crate::store::replace::Replacement;
use crate::store::safety_copy::KeptFile;
use crate::store::snapshot::Snapshot;

/// A merged file that is written, and not yet in place.
pub struct Restoration {
    replacement: Replacement,
    leftovers: Leftovers,
}

impl Restoration {
    /// Has `write` make the file that `comparison` calls for.
    pub fn prepare(
        lock: &WriteLock,
        comparison: &Comparison<'_>,
        write: impl FnOnce(&mut Replacement) -> Result<()>,
    ) -> Result<Self> {
        let mut replacement = lock.start_replacement()?;
        write(&mut replacement)?;
        Ok(Self {
            replacement,
            leftovers: comparison.leftovers(),
        })
    }

    pub fn commit(self, lock: WriteLock) -> Result<()> {
        lock.commit(self.replacement, Durability::Synced)?;
        // What is left over now holds nothing that is lost, and the next comparison drops it.
        let _ = self.leftovers.drop_spent();
        Ok(())
    }
}

/// Brings a version back as it was. It is not linked, as a moved file has another name too.
pub fn copy_whole(version: &Snapshot, replacement: &mut Replacement) -> Result<()> {
    replacement.write_with(|file| {
        file.set_permissions(version.metadata().permissions())?;
        version.copy_to(0..version.len(), file)
    })
}

impl Store {
    /// Locks a file in order to bring something back, creating it if need be.
    pub fn lock_for_recovery(&self, kept: &KeptFile) -> Result<WriteLock> {
        let path = kept.path();
        self.refuse_links_to(path)?;
        if path.starts_with(self.local.dir()) {
            self.local.create()?;
        }
        let lock = self.lock_file(path, self.lock_timeout())?;
        lock.contents().require_utf8()?;
        Ok(lock)
    }

    /// A checkout may have put a symbolic link where a folder was, and it could lead anywhere.
    fn refuse_links_to(&self, path: &Path) -> Result<()> {
        let top = self.safety_copy().map(|copy| copy.top());
        let bases = [Some(self.root()), Some(self.local.store_dir()), top];
        for base in bases.into_iter().flatten() {
            if let Ok(relative) = path.strip_prefix(base)
                && paths::inside(base, relative)? == path
            {
                return Ok(());
            }
        }
        let message = format!("a symbolic link stands where {} was", path.display());
        Err(Error::new(message)
            .with_hint("move the link away, and run `ctxlog doctor --recover` again"))
    }

    /// Brings back the lost lines of a file whose pieces are lines, and returns how many.
    pub fn recover_lines(&self, kept: &KeptFile, split: Split, scope: Scope) -> Result<u64> {
        let lock = self.lock_for_recovery(kept)?;
        let comparison = self.compare(kept, Some(lock.contents()), split, scope)?;
        let count = comparison.lost_count();
        if count == 0 {
            let _ = comparison.tidy();
            return Ok(0);
        }
        let restoration = Restoration::prepare(&lock, &comparison, |replacement| {
            if let Some(version) = comparison.only_lost_file() {
                return copy_whole(version, replacement);
            }
            merged_stretches(&comparison, lock.contents()).write(replacement)
        })?;
        drop(comparison);
        restoration.commit(lock)?;
        Ok(count)
    }
}

/// The merged file. All that the one in the store holds stays, even its damaged lines.
fn merged_stretches<'a>(comparison: &'a Comparison<'_>, current: &'a Snapshot) -> Stretches<'a> {
    let mut stretches = Stretches::default();
    let mut copied_to = 0;
    for item in comparison.merged_items() {
        let version = comparison.place(item).version;
        let mut range = comparison.piece(item).span.clone();
        if version == comparison.current_version() {
            range.start = copied_to;
            copied_to = range.end;
        }
        stretches.add(comparison.contents(version).unwrap_or(current), range);
    }
    stretches.add(current, copied_to..current.len());
    stretches
}
