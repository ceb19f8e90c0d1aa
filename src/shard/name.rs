//! Shard names, which cannot spell a path outside the store.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::platform;
use crate::store::{LOCAL_DIR, STORE_DIR};
use crate::text::{self, safe};

pub const EXTENSION: &str = ".jsonl";

/// A name such as `tasks/123`, in its cleaned form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct ShardName(String);

impl ShardName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The shard's file, relative to the store.
    pub fn file(&self) -> PathBuf {
        format!("{}{EXTENSION}", self.0).into()
    }

    /// The shard whose file this is, if it is one.
    pub fn of_file(relative: &Path) -> Option<Self> {
        // A path that is not UTF-8 has no name that leads back to it.
        relative.to_str()?;
        let file = platform::slashed(relative);
        file.strip_suffix(EXTENSION)?.parse().ok()
    }

    /// A short stand-in for the name, which any file system and any git tree can hold.
    pub fn tag(&self) -> String {
        format!("{:012x}", text::short_hash(self.0.as_bytes()))
    }

    /// The queue of the shard's tombstones, below `.local/`.
    pub fn tombstone_queue(&self) -> String {
        format!("erased/{}", self.tag())
    }
}

/// Whether a path relative to the store lies in its private folder.
///
/// Letter case is ignored, because some file systems ignore it.
pub fn is_private(relative: &Path) -> bool {
    let first = relative.iter().next();
    first.is_some_and(|first| first.eq_ignore_ascii_case(LOCAL_DIR))
}

impl FromStr for ShardName {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        if typed.is_empty() || typed.contains('\0') {
            return Err(invalid_name(typed, "use a name such as tasks/123"));
        }
        let Some(name) = clean(typed).map(Self) else {
            return Err(invalid_name(typed, "escapes storage directory"));
        };
        if !platform::is_plain_name(&format!("{name}{EXTENSION}")) {
            let reason = "no file can have that name on this system";
            return Err(invalid_name(typed, reason));
        }
        if is_private(&name.file()) {
            let reason = ".local is the store's private folder";
            return Err(invalid_name(typed, reason).with_hint("choose another name"));
        }
        Ok(name)
    }
}

/// Takes `.`, `..` and empty parts out of a name, or returns `None` if it leaves the store.
///
/// Go ctxlog cleans the whole path `.ctxlog/NAME.jsonl`, and the same names must mean the same
/// files here. So the last part is never `.` or `..`, and a name may leave `.ctxlog` and come back.
fn clean(typed: &str) -> Option<String> {
    let (folders, last) = typed.rsplit_once('/').unwrap_or(("", typed));
    let mut parts = vec![STORE_DIR];
    for folder in folders.split('/') {
        match folder {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(folder),
        }
    }
    parts.push(last);
    match parts.as_slice() {
        [STORE_DIR, within @ ..] if !within.is_empty() => Some(within.join("/")),
        _ => None,
    }
}

fn invalid_name(typed: &str, reason: &str) -> Error {
    Error::invalid(format!("invalid shard name {typed:?}: {reason}"))
}

impl fmt::Display for ShardName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&safe::one_line(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_cleaned_as_go_ctxlog_cleans_them() {
        let cases = [
            ("a//b", "a/b.jsonl"),
            ("/a/b", "a/b.jsonl"),
            ("./y", "y.jsonl"),
            ("a/../y", "y.jsonl"),
            ("../.ctxlog/y", "y.jsonl"),
            ("t/", "t/.jsonl"),
            (".", "..jsonl"),
            ("..", "...jsonl"),
            ("x.jsonl", "x.jsonl.jsonl"),
            #[cfg(unix)]
            ("~ \\", "~ \\.jsonl"),
            (".local", ".local.jsonl"),
        ];
        for (typed, file) in cases {
            let name: ShardName = typed.parse().unwrap();
            assert_eq!(name.file(), Path::new(file), "{typed}");
        }
    }

    #[test]
    fn no_name_leaves_the_store_or_enters_its_private_folder() {
        let cases = [
            "",
            "../x",
            "../",
            "../.ctxlog",
            "a/../../x",
            "../../.ctxlog/x",
            ".local/x",
            "a/../.LOCAL/x",
        ];
        for typed in cases {
            assert!(typed.parse::<ShardName>().is_err(), "{typed}");
        }
    }
}
