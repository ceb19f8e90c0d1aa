//! Listing the files of a commit, or those in which two commits differ.

use std::collections::HashSet;
use std::io::{self, BufRead};

use super::run::Git;
use super::{Oid, Repository};
use crate::error::Result;
use crate::text::decode;

/// A few objects from a remote can spell a tree of billions of files.
const MAX_CHANGES: usize = 2_000_000;
/// The modes of regular files begin like this, and those of links and submodules do not.
const REGULAR_MODE_PREFIX: &str = "100";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TreeFile {
    pub path: String,
    pub blob: Oid,
}

#[derive(Debug, PartialEq)]
pub struct TreeChange {
    pub path: String,
    pub existed_before: bool,
    /// `None` if the file was removed.
    pub object: Option<Oid>,
    /// Whether it is now a regular file, and not a symbolic link or a submodule.
    pub is_regular_file: bool,
}

impl Repository {
    /// The files of a commit, sorted by path.
    pub fn tree_files(&self, commit: &Oid) -> Result<Vec<TreeFile>> {
        let listing = self.git("ls-tree -r -z --full-tree").arg(commit).bytes()?;
        let mut files: Vec<TreeFile> = listing
            .split(|&byte| byte == 0)
            .filter_map(|record| parse_tree_file(&decode::lossy(record)))
            .collect();
        files.sort();
        Ok(files)
    }

    /// The paths in a commit that git's pathspecs match.
    pub fn files_matching(&self, commit: &Oid, pathspecs: &[String]) -> Result<HashSet<String>> {
        // `ls-tree` takes no globs, so this asks what the commit adds to an empty tree.
        let empty_tree = self.git("hash-object -t tree --stdin").text()?;
        let paths = self
            .git("diff-tree -r -z --name-only")
            .arg(empty_tree)
            .arg(commit)
            .arg("--")
            .args(pathspecs)
            .text()?;
        Ok(paths.split_terminator('\0').map(str::to_owned).collect())
    }

    /// The regular files below a folder in the main worktree's last commit, by their paths within
    /// that folder.
    pub fn committed_below(&self, folder: &str) -> Vec<TreeFile> {
        let Some(top) = &self.main_top else {
            return Vec::new();
        };
        // Git fails if there is no commit yet.
        let listing = Git::offline(top, "ls-tree -r -z HEAD --")
            .arg(folder)
            .text()
            .unwrap_or_default();
        let prefix = format!("{folder}/");
        let mut files = Vec::new();
        for record in listing.split('\0') {
            if record.starts_with(REGULAR_MODE_PREFIX)
                && let Some(file) = parse_tree_file(record)
                && let Some(path) = file.path.strip_prefix(&prefix)
            {
                files.push(TreeFile {
                    path: path.to_owned(),
                    blob: file.blob,
                });
            }
        }
        files
    }

    /// How the files of `to` differ from those of `from`. Without `from`, all are new.
    pub fn tree_changes(&self, from: Option<&Oid>, to: &Oid) -> Result<Vec<TreeChange>> {
        let git = match from {
            Some(from) => self
                .git("diff-tree -r -z --no-renames --ignore-submodules=none")
                .arg(from),
            None => self.git("ls-tree -r -z --full-tree"),
        };
        git.arg(to).arg("--").stream(read_changes)
    }
}

/// Reads `MODE TYPE ID<tab>PATH`.
fn parse_tree_file(record: &str) -> Option<TreeFile> {
    let (fields, path) = record.split_once('\t')?;
    let (_, blob) = fields.rsplit_once(' ')?;
    Some(TreeFile {
        path: path.to_owned(),
        blob: blob.parse().ok()?,
    })
}

fn read_changes(output: &mut dyn BufRead) -> io::Result<Vec<TreeChange>> {
    let mut changes = Vec::new();
    while let Some(record) = read_record(output)? {
        // `ls-tree` puts a tab before the path, and `diff-tree` gives it a record of its own.
        let change = match record.split_once('\t') {
            Some((fields, path)) => parse_change(fields, path.to_owned()),
            None => parse_change(&record, read_record(output)?.unwrap_or_default()),
        };
        changes.push(change.ok_or(io::ErrorKind::InvalidData)?);
        if changes.len() > MAX_CHANGES {
            let message = format!("the commit has more than {MAX_CHANGES} files");
            return Err(io::Error::other(message));
        }
    }
    Ok(changes)
}

/// The text up to the next NUL, or `None` at the end.
fn read_record(output: &mut dyn BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if output.read_until(0, &mut bytes)? == 0 {
        return Ok(None);
    }
    let record = bytes.strip_suffix(&[0]).unwrap_or(&bytes);
    Ok(Some(decode::lossy(record).into_owned()))
}

fn parse_change(fields: &str, path: String) -> Option<TreeChange> {
    let fields: Vec<&str> = fields.split(' ').collect();
    let (mode, object, status) = match fields[..] {
        [mode, _type, object] => (mode, object, "A"),
        [_old_mode, mode, _old_object, object, status] => (mode, object, status),
        _ => return None,
    };
    Some(TreeChange {
        path,
        existed_before: status != "A",
        object: if status == "D" {
            None
        } else {
            object.parse().ok()
        },
        is_regular_file: mode.starts_with(REGULAR_MODE_PREFIX),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_listing_give_changes() {
        let id = "a".repeat(40);
        let zeros = "0".repeat(40);
        let output = format!(
            "120000 blob {id}\tlink\0:100644 100755 {id} {id} M\0with\ttab\0\
             :100644 000000 {id} {zeros} D\0gone\0"
        );
        let expected = [
            TreeChange {
                path: "link".to_owned(),
                existed_before: false,
                object: id.parse().ok(),
                is_regular_file: false,
            },
            TreeChange {
                path: "with\ttab".to_owned(),
                existed_before: true,
                object: id.parse().ok(),
                is_regular_file: true,
            },
            TreeChange {
                path: "gone".to_owned(),
                existed_before: true,
                object: None,
                is_regular_file: false,
            },
        ];
        assert_eq!(read_changes(&mut output.as_bytes()).unwrap(), expected);
    }
}
