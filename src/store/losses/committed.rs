//! Which pieces git still has. Switching to a branch that lacks them loses nothing.

use std::io::Write;

use rustc_hash::FxHashMap;

use super::piece::Split;
use crate::error::{IoContext, Result};
use crate::git::{Object, Reach, Repository};
use crate::platform;
use crate::store::safety_copy::{KeptFile, Role};
use crate::store::snapshot::Snapshot;

/// A committed version is read whole. The pieces of a larger one count as not committed.
const MAX_VERSION_BYTES: u64 = 1 << 30;

/// How many identical pieces of one hash there are, and where.
#[derive(Default)]
pub struct Tally {
    /// In all versions together.
    pub total: usize,
    pub in_store: usize,
    in_head: usize,
    in_other_commit: usize,
}

impl Tally {
    /// A piece that counts as HEAD's belongs in the file, whatever other commit has it too.
    pub fn lost(&self) -> usize {
        let in_no_commit = self
            .total
            .saturating_sub(self.in_store.max(self.in_other_commit));
        let only_in_head = self.total.min(self.in_head).saturating_sub(self.in_store);
        in_no_commit.max(only_in_head)
    }
}

/// Adds what the file's committed versions have to `tallies`, which are by the pieces' hashes.
pub fn count_committed(
    repository: &Repository,
    kept: &KeptFile,
    split: Split,
    was_removed: bool,
    tallies: &mut FxHashMap<u64, Tally>,
) -> Result<()> {
    let mut versions = repository.committed_versions(&platform::slashed(kept.relative_path()))?;
    if matches!(kept.role(), Role::Pins | Role::Journal) {
        // A job that came with any commit may be a stranger's. Brought back, it would be untracked,
        // and so be trusted.
        for version in &mut versions {
            version.reach = Reach::InHistory;
        }
    }
    // A file that lacks some of HEAD's lines may be one that `delete` made, back from a stash. Only
    // a file that was removed whole has surely lost them.
    for version in &mut versions {
        if version.reach == Reach::InHead && !was_removed {
            version.reach = Reach::InHistory;
        }
    }
    versions.retain(|version| version.reach != Reach::Dropped);

    let names: Vec<String> = versions
        .iter()
        .map(|found| found.blob.to_string())
        .collect();
    let mut outcome = Ok(());
    repository.objects(&names, MAX_VERSION_BYTES, &mut |index, object| {
        if let Object::Found(bytes) = object
            && outcome.is_ok()
        {
            outcome = count_version(bytes, versions[index].reach, kept, split, tallies);
        }
    })?;
    outcome
}

fn count_version(
    bytes: &[u8],
    reach: Reach,
    kept: &KeptFile,
    split: Split,
    tallies: &mut FxHashMap<u64, Tally>,
) -> Result<()> {
    // The readers of all formats take a file.
    let mut file = tempfile::tempfile().context("compare", kept.path())?;
    file.write_all(bytes).context("compare", kept.path())?;
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    for piece in split(&Snapshot::new(file, kept.path())?)? {
        if let Some(tally) = tallies.get_mut(&piece.hash) {
            let count = counts.entry(piece.hash).or_default();
            *count += 1;
            if reach == Reach::InHead {
                tally.in_head = *count;
            } else {
                tally.in_other_commit = tally.in_other_commit.max(*count);
            }
        }
    }
    Ok(())
}
