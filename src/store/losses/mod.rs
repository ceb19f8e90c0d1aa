//! Losses: what the safety copy has of a file, and the store lacks.
//!
//! A file is split into *pieces*, such as entries or pins, by the part that knows its format.
//! `align` puts the pieces of all its versions in one order, `committed` leaves out those that git
//! still has, and a [`Comparison`] holds the result. `restore` writes it back, and `tidying` drops
//! the versions that are no longer needed.

mod align;
mod committed;
mod comparison;
mod piece;
mod restore;
mod stretches;
mod tidying;

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

pub use comparison::{Comparison, Scope};
pub use piece::{Piece, Split, line_hash};
pub use restore::{Restoration, copy_whole};

use super::Store;
use super::safety_copy::KeptFile;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::text::time::{self, Timestamp};

/// How long those who read a file are reminded of its loss. After that only `doctor` reports it,
/// so that a shard which was removed on purpose does not warn for a month.
const REMINDER_TIME: Duration = time::days(1);

/// A warning is not worth a long wait. If the lock stays busy, a later command gives it.
const WARNING_LOCK_WAIT: Duration = Duration::from_millis(200);

/// What a command is about to do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// What it prints would lack the lost pieces, so it is reminded of them.
    Read,
    /// It hears of a loss only if it is the first to find it. Appends then stay cheap and quiet.
    Write,
}

#[derive(Default)]
pub struct LostPieces {
    pub count: u64,
    /// Some of them, as they are stored.
    pub texts: Vec<String>,
}

impl Store {
    /// How many lost pieces of the file at `path` a command should warn of.
    ///
    /// Where nothing has happened to the file, this takes three system calls.
    pub fn loss_to_tell(&self, path: &Path, split: Split, purpose: Purpose, now: Timestamp) -> u64 {
        let Some(kept) = self.kept_file(path) else {
            return 0;
        };
        if !kept.may_have_lost() || !needs_comparing(&kept, purpose, now).unwrap_or(false) {
            return 0;
        }
        // The command itself reports a file that cannot be read, and `doctor` a copy.
        let wait = self.lock_timeout().min(WARNING_LOCK_WAIT);
        let impatient = self.clone().with_lock_timeout(wait);
        impatient.count_lost(&kept, split, now).unwrap_or(0)
    }

    /// How many pieces of a file are lost. It also tidies the file's former versions.
    pub fn count_lost(&self, kept: &KeptFile, split: Split, now: Timestamp) -> Result<u64> {
        Ok(self.lost_pieces(kept, split, 0..0, now)?.count)
    }

    /// Like [`Self::count_lost`], with the texts of the `wanted` ones, counted from the newest.
    pub fn lost_pieces(
        &self,
        kept: &KeptFile,
        split: Split,
        wanted: Range<usize>,
        now: Timestamp,
    ) -> Result<LostPieces> {
        let mut lost = LostPieces::default();
        if !kept.may_have_lost() {
            return Ok(lost);
        }
        // Whoever cannot write the copy can still be told what it has.
        let _ = kept.former().expire(now);
        if kept.may_be_renamed()
            && let Some(copy) = self.safety_copy()
        {
            let _ = copy.follow_renames();
        }
        let lock = self.lock_existing_file(kept.path(), self.lock_timeout())?;
        let current = lock.as_ref().map(|lock| lock.contents());
        if let Some(file) = current {
            let _ = kept.former().review_spare(file);
        }
        // With no version to compare it with, a large file need not be read.
        if !kept.was_replaced() && kept.former().list()?.is_empty() {
            return Ok(lost);
        }
        let comparison = self.compare(kept, current, split, Scope::Everything)?;
        lost.count = comparison.lost_count();
        let newest_first = comparison.lost_items().rev();
        for item in newest_first.take(wanted.end).skip(wanted.start) {
            lost.texts.push(comparison.text_of(item)?);
        }
        let _ = comparison.tidy();
        Ok(lost)
    }
}

fn needs_comparing(kept: &KeptFile, purpose: Purpose, now: Timestamp) -> Result<bool> {
    if kept.was_replaced() {
        return Ok(true);
    }
    if purpose == Purpose::Read && kept.former().has_spare() {
        return Ok(true);
    }
    let versions = kept.former().list()?;
    let Some(newest) = versions.last() else {
        return Ok(false);
    };
    let Some(verdict) = kept.former().verdict(&versions) else {
        return Ok(true);
    };
    let is_recent = now < Timestamp::from(newest.retired).plus(REMINDER_TIME);
    Ok(verdict.is_loss && purpose == Purpose::Read && is_recent)
}

/// Whether [`Scope::RemovedFiles`] may find something. This is cheap enough for every hook.
pub fn may_have_been_removed(kept: &KeptFile) -> Result<bool> {
    if !kept.may_have_lost() {
        return Ok(false);
    }
    let versions = kept.former().list()?;
    let verdict = kept.former().verdict(&versions);
    if !kept.was_replaced() && verdict.is_some_and(|verdict| !verdict.is_loss) {
        return Ok(false);
    }
    let Some(file) = Snapshot::unlocked(kept.path())? else {
        return Ok(true);
    };
    let start = kept.former().start(&file);
    Ok(start.is_some_and(|start| start.len == 0))
}
