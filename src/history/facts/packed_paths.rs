//! The paths of a commit's changes. They come sorted, so each is stored as how it differs from the
//! one before, which is about a third of it.

use serde::{Deserialize, Serialize};

use crate::git::FileDiff;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedPath {
    pub path: String,
    pub renamed_from: Option<String>,
}

impl ChangedPath {
    pub fn old_name(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }
}

/// A path that begins with `shared_bytes` of the previous one.
#[derive(Serialize, Deserialize)]
pub struct Continuation<'a> {
    shared_bytes: usize,
    rest: &'a str,
}

impl<'a> Continuation<'a> {
    pub fn of(path: &'a str, previous: &str) -> Self {
        let pairs = path.bytes().zip(previous.bytes());
        let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
        let shared_bytes = path.floor_char_boundary(shared);
        Self {
            shared_bytes,
            rest: &path[shared_bytes..],
        }
    }

    /// Turns the previous path into this one, and returns a copy.
    pub fn apply_to(&self, previous: &mut String) -> String {
        previous.truncate(previous.floor_char_boundary(self.shared_bytes));
        previous.push_str(self.rest);
        previous.clone()
    }
}

#[derive(Serialize, Deserialize)]
struct PackedPath<'a> {
    #[serde(borrow)]
    path: Continuation<'a>,
    /// It continues the previous old name.
    renamed_from: Option<Continuation<'a>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PackedPaths<'a>(#[serde(with = "serde_bytes")] pub &'a [u8]);

impl PackedPaths<'_> {
    pub fn pack(files: &[FileDiff]) -> Vec<u8> {
        let mut packed = Vec::with_capacity(files.len());
        let mut previous = "";
        let mut previous_old_name = "";
        for file in files {
            let mut renamed_from = None;
            if let Some(old_name) = &file.renamed_from {
                renamed_from = Some(Continuation::of(old_name, previous_old_name));
                previous_old_name = old_name;
            }
            packed.push(PackedPath {
                path: Continuation::of(&file.path, previous),
                renamed_from,
            });
            previous = &file.path;
        }
        postcard::to_allocvec(&packed).expect("paths serialize")
    }

    pub fn unpack(&self) -> Option<Vec<ChangedPath>> {
        let packed: Vec<PackedPath<'_>> = postcard::from_bytes(self.0).ok()?;
        let mut paths = Vec::with_capacity(packed.len());
        let mut previous = String::new();
        let mut previous_old_name = String::new();
        for one in packed {
            let path = one.path.apply_to(&mut previous);
            let mut renamed_from = None;
            if let Some(old_name) = one.renamed_from {
                renamed_from = Some(old_name.apply_to(&mut previous_old_name));
            }
            paths.push(ChangedPath { path, renamed_from });
        }
        Some(paths)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_come_back_as_they_were() {
        // The two accented letters share their first byte.
        let names = [
            ("src/é.rs", Some("lib/a.rs")),
            ("src/è.rs", None),
            ("src", Some("lib/b.rs")),
        ];
        let mut files = Vec::new();
        let mut expected = Vec::new();
        for (path, old_name) in names {
            let path = path.to_owned();
            let renamed_from = old_name.map(str::to_owned);
            files.push(FileDiff {
                path: path.clone(),
                renamed_from: renamed_from.clone(),
                ..FileDiff::default()
            });
            expected.push(ChangedPath { path, renamed_from });
        }
        let bytes = PackedPaths::pack(&files);
        assert_eq!(PackedPaths(&bytes).unpack(), Some(expected));
    }
}
