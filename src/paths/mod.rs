//! Keeping paths inside a folder, whatever symbolic links lie in it.

pub mod file_kind;
pub mod language;
mod repo_path;

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

pub use repo_path::{RepoPath, file_name, folder_names};

use crate::error::{Error, IoContext, Result};
use crate::platform;

/// As many as Linux follows.
const MAX_LINKS: u32 = 40;

/// Joins `relative`, which holds no `..`, to `root`. Links are resolved, and refused if they leave `root`.
pub fn inside(root: &Path, relative: &Path) -> Result<PathBuf> {
    let joined = root.join(relative);
    if !relative
        .ancestors()
        .any(|part| !part.as_os_str().is_empty() && root.join(part).is_symlink())
    {
        return Ok(joined);
    }
    match resolve(&joined)?.strip_prefix(resolve(root)?) {
        Ok(within) => Ok(root.join(within)),
        Err(_) => Err(Error::new(format!(
            "{} leads outside the store through a symbolic link",
            joined.display()
        ))
        .with_hint("remove the link, or use --dir to work in the folder that it points to")),
    }
}

/// Takes `.` and `..` out of an absolute path, without asking the file system.
pub fn clean(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            clean.pop();
        } else {
            clean.push(part);
        }
    }
    clean
}

/// Like `fs::canonicalize`, for a path whose end may not exist yet.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    follow(path, MAX_LINKS).context("resolve", path)
}

fn follow(path: &Path, links_left: u32) -> io::Result<PathBuf> {
    let missing = match platform::canonical(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => cause,
        other => return other,
    };
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(missing);
    };
    match fs::read_link(path) {
        Ok(_) if links_left == 0 => Err(io::Error::other("too many levels of symbolic links")),
        Ok(target) => follow(&parent.join(target), links_left - 1),
        Err(_) => Ok(follow(parent, links_left)?.join(name)),
    }
}

/// Everything below `root` that is not a folder, relative to it and sorted. Links to folders are not entered.
pub fn files_below(root: &Path, enter: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = folders.pop() {
        for entry in entries(&root.join(&folder))? {
            let relative = folder.join(entry.file_name());
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.push(relative);
            } else if enter(&relative) {
                folders.push(relative);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The entries of a folder. A missing folder has none.
pub fn entries(dir: &Path) -> Result<Vec<fs::DirEntry>> {
    let listing = fs::read_dir(dir).optional("list", dir)?;
    listing
        .into_iter()
        .flatten()
        .map(|entry| entry.context("list", dir))
        .collect()
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| {
        fs::create_dir_all(parent).context("create", parent)
    })
}
