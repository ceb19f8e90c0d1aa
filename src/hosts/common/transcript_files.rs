//! Finding the files in which hosts keep transcripts.
//!
//! Most hosts are not installed on any one machine, so a folder that cannot be listed is empty.

use std::fs::{self, DirEntry, FileType};
use std::io;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

/// The last part of a path, or nothing if that is not UTF-8.
pub fn name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}

/// A file's name without any of its endings, of which `.jsonl.zst` has two.
pub fn stem(path: &Path) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

pub fn is_jsonl(name: &str) -> bool {
    name.ends_with(".jsonl")
}

pub fn is_json_or_jsonl(name: &str) -> bool {
    name.ends_with(".json") || is_jsonl(name)
}

/// Whether a file holds JSON in some form, perhaps compressed or renamed. Any other file may be a
/// database.
pub fn holds_json(path: &Path) -> bool {
    name(path).contains(".json")
}

/// The folder that holds the nearest of `path`'s ancestors that is called `ancestor`.
pub fn folder_above<'a>(path: &'a Path, ancestor: &str) -> Option<&'a Path> {
    path.ancestors().find(|dir| name(dir) == ancestor)?.parent()
}

/// The name of [`folder_above`].
pub fn name_above(path: &Path, ancestor: &str) -> Option<String> {
    let folder = folder_above(path, ancestor)?;
    Some(name(folder).to_owned())
}

fn listing(dir: &Path) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(dir).into_iter().flatten().flatten()
}

pub fn children(dir: &Path) -> Vec<PathBuf> {
    listing(dir).map(|child| child.path()).collect()
}

/// The plain files at most `depth` folders below `dir` whose names pass `is_wanted`.
///
/// Symbolic links are followed. The depth keeps a circle of them from going on for ever.
pub fn find(dir: &Path, depth: usize, is_wanted: fn(&str) -> bool) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for child in listing(dir) {
        let Ok(file_type) = followed_type(&child) else {
            continue;
        };
        let path = child.path();
        if file_type.is_dir() && depth > 0 {
            files.extend(find(&path, depth - 1, is_wanted));
        } else if file_type.is_file() && is_wanted(name(&path)) {
            files.push(path);
        }
    }
    files
}

/// The listing has the type already, so only a link costs another system call.
fn followed_type(child: &DirEntry) -> io::Result<FileType> {
    let file_type = child.file_type()?;
    if file_type.is_symlink() {
        return Ok(child.path().metadata()?.file_type());
    }
    Ok(file_type)
}

/// The path that a `file://` or `vscode-remote://` URI names. Any other text is a path already.
pub fn path_of_uri(text: &str) -> String {
    let remote = text.strip_prefix("vscode-remote://");
    let after_machine = remote.and_then(|rest| rest.get(rest.find('/')?..));
    let Some(encoded) = after_machine.or(text.strip_prefix("file://")) else {
        return text.to_owned();
    };
    let path = percent_decode_str(encoded).decode_utf8_lossy();
    // A Windows path has a slash before its drive letter, as in `/c:/src`.
    if let Some(rest) = path.strip_prefix('/')
        && rest.get(1..2) == Some(":")
    {
        return rest.to_owned();
    }
    path.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_becomes_a_path() {
        let cases = [
            ("file:///home/a%20b", "/home/a b"),
            ("vscode-remote://ssh-remote%2Bbox/home/a", "/home/a"),
            ("file:///c%3A/src", "c:/src"),
            ("/home/a%20b", "/home/a%20b"),
        ];
        for (uri, path) in cases {
            assert_eq!(path_of_uri(uri), path);
        }
    }

    #[test]
    fn a_path_gives_its_session_and_its_parent() {
        let path = Path::new("projects/parent/subagents/child.jsonl.zst");
        assert_eq!(stem(path), "child");
        assert_eq!(name_above(path, "subagents").as_deref(), Some("parent"));
        assert_eq!(name_above(path, "chats"), None);
    }
}
