//! Whether a file came with the repository, and so may have been written by a stranger.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::Repository;
use crate::platform;

/// Whether git tracks the file that `path` leads to.
pub fn is_tracked(path: &Path) -> bool {
    is_any_tracked(&[path.to_owned()])
}

/// Whether git tracks any of the files that `paths` lead to. Files of one folder take one git.
pub fn is_any_tracked(paths: &[PathBuf]) -> bool {
    let files: Vec<PathBuf> = paths.iter().flat_map(platform::canonical).collect();
    let mut folders = files.chunk_by(|file, next| file.parent() == next.parent());
    folders.any(|files| {
        repository_around(&files[0]).is_some_and(|repository| tracks_any(&repository, files))
    })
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
    !stays_in_worktree && tracks_any(&repository, &[path.to_owned()])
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

fn tracks_any(repository: &Repository, paths: &[PathBuf]) -> bool {
    let mut git = repository.git("ls-files -z --");
    for path in paths {
        // The name goes to git byte for byte, and a `RepoPath` holds only UTF-8.
        let Ok(relative) = path.strip_prefix(&repository.top) else {
            return false;
        };
        // On a file system that ignores case, a tracked `pinned.md` answers to `PINNED.md`.
        let mut pathspec = OsString::from(":(literal,icase)");
        pathspec.push(relative);
        git = git.arg(pathspec);
    }
    match git.bytes() {
        Ok(listed) => !listed.is_empty(),
        // Git is missing, or refuses the repository.
        Err(_) => paths.iter().any(|path| index_may_name(repository, path)),
    }
}
