//! What differs in the working tree.

use std::io::Read;

use super::{Oid, Repository};
use crate::error::Result;

const DIFF: &str =
    "diff --no-ext-diff --no-textconv --no-color --no-renames --no-relative --ignore-submodules";

impl Repository {
    /// The paths that differ from HEAD in this worktree, untracked ones too.
    pub fn uncommitted(&self) -> Result<Vec<String>> {
        let status = self
            .git("status --porcelain -z --no-renames --untracked-files=all")
            .text()?;
        Ok(status
            .split('\0')
            .filter_map(|entry| entry.get(3..))
            .map(str::to_owned)
            .collect())
    }

    /// About the first `bytes` of the patch from `commit` to the tracked files, without context.
    pub fn patch_from(&self, commit: &Oid, bytes: u64) -> Result<String> {
        let mut patch = Vec::new();
        self.git(DIFF)
            .arg("-U0")
            .arg(commit)
            .arg("--")
            .stream(|output| output.take(bytes).read_to_end(&mut patch))?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// Whether any of `files` is no longer as it was in `commit`.
    pub fn has_changed_since(&self, commit: &Oid, files: &[&str]) -> Result<bool> {
        let git = self.git(DIFF).arg("--name-only").arg(commit).arg("--");
        Ok(!git
            .args(files.iter().map(|file| format!(":(top,literal){file}")))
            .bytes()?
            .is_empty())
    }
}
