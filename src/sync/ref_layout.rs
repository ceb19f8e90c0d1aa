//! Which file on the ref holds what.
//!
//! Invariant: the ref's paths are untrusted. They are parsed here, and none of them ever becomes a
//! path on this machine.

use crate::git::{Oid, TreeChange};

/// The file that holds the version of this layout, and marks the ref as ctxlog's.
pub const FORMAT_FILE: &str = "format";
pub const FORMAT_VERSION: u64 = 1;

/// What a path on the ref stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RefFile<'a> {
    Format,
    Changeset { number: u64, shard_tag: &'a str },
    WorklogItem { id: &'a str },
    CommitNote { commit: &'a str },
}

impl<'a> RefFile<'a> {
    /// `None` for a path that ctxlog does not write.
    pub fn parse(path: &'a str) -> Option<Self> {
        let parts: Vec<&str> = path.split('/').collect();
        match parts[..] {
            [FORMAT_FILE] => Some(Self::Format),
            ["log", high, middle, file] => {
                let (low, shard_tag) = file.strip_suffix(".txt")?.split_once('-')?;
                // With a number that fits 32 bits, counting on from it cannot overflow.
                let number: u32 = format!("{high}{middle}{low}").parse().ok()?;
                let number = u64::from(number);
                let is_spelled_as_ours = number > 0 && changeset_path(number, shard_tag) == path;
                is_spelled_as_ours.then_some(Self::Changeset { number, shard_tag })
            }
            ["worklog", file] => {
                let id = file.strip_suffix(".json")?;
                Some(Self::WorklogItem { id })
            }
            ["notes", _, file] => {
                let commit = file.strip_suffix(".json")?;
                commit.parse::<Oid>().ok()?;
                Some(Self::CommitNote { commit })
            }
            _ => None,
        }
    }
}

/// No folder has more than a hundred changesets, so a commit rewrites only small trees.
pub fn changeset_path(number: u64, shard_tag: &str) -> String {
    let high = number / 10_000;
    let middle = number / 100 % 100;
    let low = number % 100;
    format!("log/{high:03}/{middle:02}/{low:02}-{shard_tag}.txt")
}

pub fn worklog_path(id: &str) -> String {
    format!("worklog/{id}.json")
}

pub fn note_path(commit: &str) -> String {
    format!("notes/{commit:.2}/{commit}.json")
}

/// Whether the changes leave a log as it was up to `last_changeset`, and at most add to its end.
pub fn only_extend_log(changes: &[TreeChange], last_changeset: u64) -> bool {
    changes
        .iter()
        .all(|change| match RefFile::parse(&change.path) {
            Some(RefFile::Changeset { number, .. }) => {
                !change.existed_before && number > last_changeset
            }
            _ => true,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_paths_that_we_write_are_read_back() {
        let commit = &"ab".repeat(20);
        let changeset = RefFile::Changeset {
            number: 12_345,
            shard_tag: "ff",
        };
        assert_eq!(changeset_path(12_345, "ff"), "log/001/23/45-ff.txt");
        let cases = [
            (FORMAT_FILE.to_owned(), RefFile::Format),
            (changeset_path(12_345, "ff"), changeset),
            (worklog_path("a1"), RefFile::WorklogItem { id: "a1" }),
            (note_path(commit), RefFile::CommitNote { commit }),
        ];
        for (path, expected) in cases {
            assert_eq!(RefFile::parse(&path), Some(expected));
        }
    }

    #[test]
    fn no_other_path_is_ours() {
        let paths = [
            "README.md",
            "log/000/00/00-ff.txt",
            "log/0/0/1-ff.txt",
            "log/+00/00/01-ff.txt",
            "log/999999/00/01-ff.txt",
            "worklog/a/b.json",
            "notes/ab/abc.json",
        ];
        for path in paths {
            assert_eq!(RefFile::parse(path), None, "{path}");
        }
    }
}
