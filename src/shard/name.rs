//! Shard names, which cannot spell a path outside the store.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::platform;
use crate::store::{LOCAL_DIR, STORE_DIR};

pub const EXTENSION: &str = ".jsonl";

/// A name such as `tasks/123`, in its cleaned form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
        relative
            .to_str()
            .map(|_| platform::slashed(relative))?
            .strip_suffix(EXTENSION)?
            .parse()
            .ok()
    }
}

/// Whether a path relative to the store lies in its private folder, on any file system.
pub fn is_private(relative: &Path) -> bool {
    relative
        .iter()
        .next()
        .is_some_and(|first| first.eq_ignore_ascii_case(LOCAL_DIR))
}

impl FromStr for ShardName {
    type Err = Error;

    /// Cleans the name as Go ctxlog does: the extension is added first, so the last part is never `.` or `..`.
    fn from_str(typed: &str) -> Result<Self> {
        let invalid = |why: &str| Error::new(format!("invalid shard name {typed:?}: {why}"));
        let escapes = || invalid("escapes storage directory");
        if typed.is_empty() || typed.contains('\0') {
            return Err(invalid("use a name such as tasks/123"));
        }
        let (folders, last) = typed.rsplit_once('/').unwrap_or(("", typed));
        let mut parts = vec![STORE_DIR];
        for part in folders.split('/') {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop().ok_or_else(escapes)?),
                _ => parts.push(part),
            }
        }
        parts.push(last);
        let [STORE_DIR, within @ ..] = parts.as_slice() else {
            return Err(escapes());
        };
        if within.is_empty() {
            return Err(escapes());
        }
        let name = Self(within.join("/"));
        if !platform::is_plain_name(&format!("{name}{EXTENSION}")) {
            return Err(invalid("no file can have that name on this system"));
        }
        if is_private(&name.file()) {
            return Err(
                invalid(".local is the store's private folder").with_hint("choose another name")
            );
        }
        Ok(name)
    }
}

impl fmt::Display for ShardName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::safe::one_line(&self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_cleaned_as_go_ctxlog_cleans_them() {
        for (typed, file) in [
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
        ] {
            assert_eq!(
                typed.parse::<ShardName>().unwrap().file(),
                Path::new(file),
                "{typed}"
            );
        }
        for typed in [
            "",
            "../x",
            "../",
            "../.ctxlog",
            "a/../../x",
            "../../.ctxlog/x",
            ".local/x",
            "a/../.LOCAL/x",
        ] {
            assert!(typed.parse::<ShardName>().is_err(), "{typed}");
        }
    }
}
