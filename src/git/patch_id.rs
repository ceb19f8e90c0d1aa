//! Patch ids: hashes of what a commit changes, which a copy of the commit shares.

use std::time::Instant;

use super::{Oid, Repository};
use crate::error::Result;

pub struct PatchId {
    pub id: Oid,
    pub commit: Oid,
}

impl Repository {
    /// The patch id of each diff that is not empty. A diff is named by a commit's id, which may be
    /// followed by a space and the id of the commit to compare it with.
    ///
    /// Context is left out, so the id survives a rebase over changes to the neighbouring lines.
    pub fn patch_ids(&self, diffs: impl IntoIterator<Item = String>) -> Result<Vec<PatchId>> {
        self.patch_ids_until(diffs, None)
    }

    pub(super) fn patch_ids_until(
        &self,
        diffs: impl IntoIterator<Item = String>,
        deadline: Option<Instant>,
    ) -> Result<Vec<PatchId>> {
        let patches = self
            .git("diff-tree --stdin -r -p -U0 --root --full-index --no-renames")
            .input_lines(diffs)
            .until(deadline)
            .bytes()?;
        let listing = self
            .git("patch-id --stable")
            .input(patches)
            .until(deadline)
            .text()?;
        Ok(listing.lines().filter_map(parse_patch_id).collect())
    }

    /// `None` for a merge, or a commit that changes nothing.
    pub fn patch_id(&self, commit: &Oid) -> Result<Option<Oid>> {
        let mut patches = self.patch_ids([commit.to_string()])?;
        Ok(patches.pop().map(|patch| patch.id))
    }
}

fn parse_patch_id(line: &str) -> Option<PatchId> {
    let (id, commit) = line.split_once(' ')?;
    Some(PatchId {
        id: id.parse().ok()?,
        commit: commit.parse().ok()?,
    })
}
