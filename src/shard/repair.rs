//! Moving a shard's damaged lines to a side file, where a person can still look at them.

use std::ops::Range;
use std::path::PathBuf;

use super::{Entry, Shard};
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::lock::{Durability, WriteLock};

/// How many lines a repair moved, and where to.
pub struct Repair {
    pub lines: u64,
    pub side_file: PathBuf,
}

impl Shard<'_> {
    /// Moves every damaged line to the end of a side file, or returns `None` if there is none.
    pub fn repair(&self) -> Result<Option<Repair>> {
        let shard_lock = self.lock_for_rewrite()?;
        if next_damaged(&mut Lines::new(shard_lock.contents()))?.is_none() {
            return Ok(None);
        }
        let side_file = self.path.with_added_extension("damaged");
        let mut side_lock = WriteLock::create(&side_file, self.store.lock_timeout())?;
        let old_side_len = side_lock.contents().len();
        match move_damaged(shard_lock, &mut side_lock) {
            Ok(lines) => Ok(Some(Repair { lines, side_file })),
            Err(error) => {
                // The shard still has those lines, so the next repair would copy them again.
                side_lock.roll_back(old_side_len);
                Err(error)
            }
        }
    }
}

/// Where the next damaged line lies.
fn next_damaged(lines: &mut Lines<'_>) -> Result<Option<Range<u64>>> {
    while let Some((_, line)) = lines.next()? {
        if !line.is_blank() && Entry::parse(line.text()).is_err() {
            return Ok(Some(line.span));
        }
    }
    Ok(None)
}

/// Returns how many lines were moved.
fn move_damaged(shard_lock: WriteLock, side_lock: &mut WriteLock) -> Result<u64> {
    let contents = shard_lock.contents();
    let mut replacement = shard_lock.start_replacement()?;
    let mut lines = Lines::new(contents);
    let mut copied_to = 0;
    let mut moved = 0;
    while let Some(damaged) = next_damaged(&mut lines)? {
        side_lock.append_from(contents, damaged.clone())?;
        replacement.write_with(|file| contents.copy_to(copied_to..damaged.start, file))?;
        copied_to = damaged.end;
        moved += 1;
    }
    // The side file is synced first, so that a kill leaves a line in both files, never in neither.
    side_lock.append(b"", Durability::Synced)?;
    replacement.write_with(|file| contents.copy_to(copied_to..contents.len(), file))?;
    shard_lock.commit(replacement, Durability::Synced)?;
    Ok(moved)
}
