//! Whether a file came with the repository, and so may have been written by a stranger.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use super::Repository;
use crate::platform;

/// Whether git tracks the file that `path` leads to.
pub fn is_tracked(path: &Path) -> bool {
    let Ok(path) = platform::canonical(path) else {
        return false;
    };
    repository_around(&path).is_some_and(|repository| tracks(&repository, &path))
}

/// Whether `path` is a symbolic link that git tracks, and that leads out of the worktree or into
/// its git folder.
pub fn is_foreign_link(path: &Path) -> bool {
    if !path.is_symlink() {
        return false;
    }
    let Some(repository) = repository_around(path) else {
        return false;
    };
    let stays_in_worktree = platform::canonical(path).is_ok_and(|target| {
        target.starts_with(&repository.top) && !target.starts_with(&repository.git_dir)
    });
    !stays_in_worktree && tracks(&repository, path)
}

/// Whether the file's name is anywhere in the index. This starts no git, and errs towards yes.
pub fn index_may_name(repository: &Repository, file: &Path) -> bool {
    let index = fs::read(repository.git_dir.join("index")).unwrap_or_default();
    let name = file.file_name().unwrap_or_default().as_encoded_bytes();
    memchr::memmem::find(&index, name).is_some()
}

fn repository_around(file: &Path) -> Option<Repository> {
    Repository::discover(file.parent()?)
}

fn tracks(repository: &Repository, path: &Path) -> bool {
    // The name goes to git byte for byte, and a `RepoPath` holds only UTF-8.
    let Ok(relative) = path.strip_prefix(&repository.top) else {
        return false;
    };
    // On a file system that ignores case, a tracked `pinned.md` answers to `PINNED.md`.
    let mut pathspec = OsString::from(":(literal,icase)");
    pathspec.push(relative);
    match repository.git("ls-files -z --").arg(pathspec).bytes() {
        Ok(paths) => !paths.is_empty(),
        // Git is missing, or refuses the repository.
        Err(_) => index_may_name(repository, relative),
    }
}
