//! What commits changed, from `git diff-tree`. As plumbing, it ignores the user's diff settings.

use super::diff_parser::{self, HEADER_FORMAT};
use super::{FileDiff, Oid, Patch, Repository};
use crate::error::Result;

/// Looks for renames among up to 2,000 files, whatever `diff.renameLimit` says.
const FIND_RENAMES: [&str; 2] = ["-M", "-l2000"];

/// For a file with one of these `diff` attributes, git compiles a long pattern to find the
/// definition around each hunk, which takes a quarter of its time. They get its plain rule instead.
const DRIVERS: [&str; 11] = [
    "bash", "cpp", "csharp", "golang", "java", "kotlin", "perl", "php", "python", "ruby", "rust",
];
const DEFINITION: &str = "^[A-Za-z$_].*";

/// How a patch shows the files that git takes for binary.
#[derive(Clone, Copy, PartialEq)]
pub enum BinaryFiles {
    WithoutLines,
    AsText,
}

impl Repository {
    /// The files that differ, without their lines. With no `parent`, the commit's own is taken.
    pub fn changed_files(&self, parent: Option<&Oid>, commit: &Oid) -> Result<Vec<FileDiff>> {
        let mut git = self
            .git("diff-tree -r --root --no-commit-id --raw")
            .args(FIND_RENAMES);
        if let Some(parent) = parent {
            git = git.arg(parent);
        }
        let listing = git.arg(commit).bytes()?;
        let lines = listing.split(|&byte| byte == b'\n');
        Ok(lines.filter_map(diff_parser::parse_raw_line).collect())
    }

    /// Hands each of `commits` to `on_patch` in turn. A merge has no files.
    ///
    /// Lines are counted in every file, and kept for the paths that `keeps_lines_of` accepts.
    pub fn patches(
        &self,
        commits: &[&str],
        binary_files: BinaryFiles,
        keeps_lines_of: fn(&str) -> bool,
        on_patch: &mut dyn FnMut(Patch),
    ) -> Result<()> {
        let settings = DRIVERS.map(|driver| format!("diff.{driver}.xfuncname={DEFINITION}"));
        let mut git = self
            .bulk_git(
                &settings,
                "diff-tree --stdin -r --root --always --raw -p -U0",
            )
            // Finding the shortest unique form of each id is work for nothing.
            .args(["--full-index", "--encoding=UTF-8"])
            .args(FIND_RENAMES)
            .arg(HEADER_FORMAT);
        if binary_files == BinaryFiles::AsText {
            git = git.arg("--text");
        }
        git.input_lines(commits)
            .stream(|output| diff_parser::parse(output, keeps_lines_of, on_patch))
    }
}
