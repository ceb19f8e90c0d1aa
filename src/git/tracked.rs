//! Whether a file came with the repository.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::Repository;
use crate::platform;

/// Whether git tracks the file that `path` leads to.
pub fn is_tracked(path: &Path) -> bool {
    let Ok(path) = platform::canonical(path) else {
        return false;
    };
    path.parent()
        .and_then(Repository::discover)
        .is_some_and(|repository| tracks(&repository, &path))
}

/// Whether `path` is a symbolic link that git tracks, and that leads out of the worktree or into its git folder.
pub fn is_foreign_link(path: &Path) -> bool {
    let Some(repository) = path
        .parent()
        .filter(|_| path.is_symlink())
        .and_then(Repository::discover)
    else {
        return false;
    };
    let is_inside = |target: PathBuf| {
        target.starts_with(&repository.top) && !target.starts_with(&repository.git_dir)
    };
    !platform::canonical(path).is_ok_and(is_inside) && tracks(&repository, path)
}

fn tracks(repository: &Repository, path: &Path) -> bool {
    let Ok(relative) = path.strip_prefix(&repository.top) else {
        return false;
    };
    // On a file system that ignores case, a tracked `pinned.md` answers to `PINNED.md`.
    let mut pathspec = OsString::from(":(literal,icase)");
    pathspec.push(relative);
    let listed = repository.git("ls-files -z --").arg(pathspec).bytes();
    listed.map_or_else(
        |_| index_may_name(repository, relative),
        |names| !names.is_empty(),
    )
}

/// The cautious answer for when git is missing or refuses the repository: is the file's name anywhere in the index?
pub fn index_may_name(repository: &Repository, file: &Path) -> bool {
    let index = fs::read(repository.git_dir.join("index")).unwrap_or_default();
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    memchr::memmem::find(&index, name).is_some()
}
