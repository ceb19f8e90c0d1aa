//! Paths relative to the top of a worktree, spelled with `/` as git spells them.

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::platform;

/// A file or folder of a worktree. The top itself is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RepoPath(String);

impl RepoPath {
    /// A path that is relative to the top already, such as one that git printed.
    pub fn from_relative(path: impl AsRef<Path>) -> Self {
        Self(platform::slashed(path.as_ref()))
    }

    /// An absolute path, if it is spelled as lying in `top`. The file system is not asked.
    pub fn within(top: &Path, path: &Path) -> Option<Self> {
        let relative = path.strip_prefix(top).ok()?;
        Some(Self::from_relative(relative))
    }

    /// An absolute path, in the first of `tops` that holds it as it is spelled, or else in the
    /// first that holds it once its symbolic links are resolved.
    pub fn locate(tops: &[impl AsRef<Path>], path: &Path) -> Option<Self> {
        Self::within_any(tops, path).or_else(|| {
            let resolved = super::resolve(path).ok()?;
            Self::within_any(tops, &resolved)
        })
    }

    fn within_any(tops: &[impl AsRef<Path>], path: &Path) -> Option<Self> {
        tops.iter().find_map(|top| Self::within(top.as_ref(), path))
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path as a user would type it, which for the top is `.`.
    pub fn as_typed(&self) -> &str {
        if self.is_top() { "." } else { &self.0 }
    }

    /// Whether it is, or lies in, something of that name at any depth.
    pub fn has_part(&self, name: &str) -> bool {
        self.0.split('/').any(|part| part == name)
    }
}

impl Deref for RepoPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for RepoPath {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<RepoPath> for String {
    fn from(path: RepoPath) -> Self {
        path.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The last part of a path that is spelled with `/`. It takes a `str`, because history's index
/// lends its paths without copying them.
pub fn file_name(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((_, name)) => name,
        None => path,
    }
}

/// The names of the folders that such a path lies in, the nearest first.
pub fn folder_names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').rev().skip(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_parts_count_as_inside() {
        let cases = [
            ("/r/a/b.rs", Some("a/b.rs")),
            ("/r", Some(".")),
            ("/rest/a", None),
        ];
        for (path, expected) in cases {
            let found = RepoPath::within(Path::new("/r"), Path::new(path));
            assert_eq!(found.as_ref().map(RepoPath::as_typed), expected, "{path}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_link_to_the_top_leads_inside() {
        let folder = tempfile::tempdir().unwrap();
        let top = platform::canonical(folder.path()).unwrap().join("top");
        let link = folder.path().join("link");
        std::fs::create_dir(&top).unwrap();
        std::os::unix::fs::symlink(&top, &link).unwrap();
        let found = RepoPath::locate(&[top], &link.join("new/a.rs")).unwrap();
        assert_eq!(found.as_str(), "new/a.rs");
    }

    #[test]
    fn a_path_is_its_folders_and_a_name() {
        assert_eq!(file_name("a/b/c.rs"), "c.rs");
        assert_eq!(file_name("c.rs"), "c.rs");
        assert_eq!(Vec::from_iter(folder_names("a/b/c.rs")), ["b", "a"]);
    }
}
