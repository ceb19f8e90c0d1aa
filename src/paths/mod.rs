//! Paths: resolving them, listing them, and keeping them inside a folder whatever links lie in it.
//!
//! The modules below deal with the paths of a repository's files.

pub mod file_kind;
pub mod language;
mod repo_path;
mod version;

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

pub use repo_path::{RepoPath, file_name, folder_names};
pub use version::FileVersion;

use crate::error::{Error, IoContext, Result};
use crate::platform;

/// A path is followed through as many symbolic links as Linux follows.
const MAX_LINKS: u32 = 40;

/// No path of Linux has more parts. Resolving goes over the path again for each that is missing.
const MAX_PARTS: usize = 2048;

/// Joins `relative`, which holds no `..`, to `root`.
///
/// Symbolic links on the way are resolved, and refused if they lead out of `root`.
pub fn inside(root: &Path, relative: &Path) -> Result<PathBuf> {
    let joined = root.join(relative);
    if !has_link_below(root, relative) {
        return Ok(joined);
    }
    let resolved = resolve(&joined)?;
    // The root may be a link itself, and the result goes on spelling it as the caller did.
    if let Ok(within) = resolved.strip_prefix(resolve(root)?) {
        return Ok(root.join(within));
    }
    let message = format!(
        "{} leads outside the store through a symbolic link",
        joined.display()
    );
    Err(Error::invalid(message)
        .with_hint("remove the link, or use --dir to work in the folder that it points to")
        .with_tool_hint("remove the link"))
}

/// Whether any part of `relative` is a symbolic link. Asking is far cheaper than resolving.
fn has_link_below(root: &Path, relative: &Path) -> bool {
    relative
        .ancestors()
        .any(|part| !part.as_os_str().is_empty() && root.join(part).is_symlink())
}

/// Takes `.` and `..` out of an absolute path, without asking the file system.
pub fn clean(path: &Path) -> PathBuf {
    let mut cleaned = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            cleaned.pop();
        } else {
            cleaned.push(part);
        }
    }
    cleaned
}

/// Like `fs::canonicalize`, for a path whose end may not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    if path.components().count() > MAX_PARTS {
        let cause = io::ErrorKind::InvalidFilename.into();
        return Err(Error::io("resolve", path, cause));
    }
    resolve_within(path, MAX_LINKS).context("resolve", path)
}

fn resolve_within(path: &Path, links_left: u32) -> io::Result<PathBuf> {
    let not_found = match platform::canonical(path) {
        Ok(resolved) => return Ok(resolved),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => cause,
        Err(cause) => return Err(cause),
    };
    let Some((parent, name)) = path.parent().zip(path.file_name()) else {
        return Err(not_found);
    };
    match fs::read_link(path) {
        Ok(_) if links_left == 0 => Err(io::Error::other("too many levels of symbolic links")),
        // The link's target does not exist yet, and a write would create it there.
        Ok(target) => resolve_within(&parent.join(target), links_left - 1),
        Err(_) => Ok(resolve_within(parent, links_left)?.join(name)),
    }
}

/// Everything below `root` that is not a folder, relative to it and sorted.
///
/// Only the folders that `should_enter` accepts are entered, and links to folders never are.
pub fn files_below(root: &Path, should_enter: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut unlisted_folders = vec![PathBuf::new()];
    while let Some(folder) = unlisted_folders.pop() {
        for entry in entries(&root.join(&folder))? {
            let relative = folder.join(entry.file_name());
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.push(relative);
            } else if should_enter(&relative) {
                unlisted_folders.push(relative);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The entries of a folder. A missing folder has none.
pub fn entries(dir: &Path) -> Result<Vec<fs::DirEntry>> {
    let Some(listing) = fs::read_dir(dir).optional("list", dir)? else {
        return Ok(Vec::new());
    };
    listing.map(|entry| entry.context("list", dir)).collect()
}

/// Creates the folders that a file at `path` needs.
pub fn create_parent(path: &Path) -> Result<()> {
    match path.parent() {
        Some(parent) => create_folder(parent),
        None => Ok(()),
    }
}

/// Creates a folder and those above it. Each belongs to the owner of the folder that it is in.
pub fn create_folder(dir: &Path) -> Result<()> {
    let missing: Vec<&Path> = dir.ancestors().take_while(|dir| !dir.is_dir()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    fs::create_dir_all(dir).context("create", dir)?;
    for created in missing.into_iter().rev() {
        platform::give_to_owner_of_folder(created);
    }
    Ok(())
}

/// Removes a file, or a folder with all that it holds. It is no error if there is neither.
pub fn remove_all(path: &Path) -> Result<()> {
    let Some(metadata) = fs::symlink_metadata(path).optional("remove", path)? else {
        return Ok(());
    };
    let removal = if metadata.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    removal.optional("remove", path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning_never_climbs_above_the_root() {
        let cases = [
            ("/a/./b//c", "/a/b/c"),
            ("/a/b/../c", "/a/c"),
            ("/../../a", "/a"),
        ];
        for (path, expected) in cases {
            assert_eq!(clean(Path::new(path)), Path::new(expected));
        }
    }
}
