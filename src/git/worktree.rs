//! What differs in the working tree.

use std::io::Read;
use std::time::Instant;

use super::{Oid, Repository};
use crate::error::Result;

/// `git diff` obeys the user's settings, so those that run a program or change its output are off.
const DIFF: &str =
    "diff --no-ext-diff --no-textconv --no-color --no-renames --no-relative --ignore-submodules";

/// A record of `status --porcelain` has two letters and a space before its path.
const STATUS_PREFIX_BYTES: usize = 3;

impl Repository {
    /// The paths that differ from HEAD in this worktree, untracked ones too.
    pub fn uncommitted(&self, deadline: Option<Instant>) -> Result<Vec<String>> {
        let status = self
            .git("status --porcelain -z --no-renames --untracked-files=all")
            .until(deadline)
            .text()?;
        let paths = status
            .split('\0')
            .filter_map(|record| record.get(STATUS_PREFIX_BYTES..));
        Ok(paths.map(str::to_owned).collect())
    }

    /// The start of the patch from `commit` to the tracked files, without context.
    pub fn patch_from(&self, commit: &Oid, max_bytes: u64) -> Result<String> {
        let mut patch = Vec::new();
        self.git(DIFF)
            .arg("-U0")
            .arg(commit)
            .arg("--")
            .stream(|output| output.take(max_bytes).read_to_end(&mut patch))?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// Whether any of `files` is no longer as it was in `commit`.
    pub fn has_changed_since(&self, commit: &Oid, files: &[&str]) -> Result<bool> {
        let pathspecs = files.iter().map(|file| format!(":(top,literal){file}"));
        let changed = self
            .git(DIFF)
            .arg("--name-only")
            .arg(commit)
            .arg("--")
            .args(pathspecs)
            .bytes()?;
        Ok(!changed.is_empty())
    }
}
