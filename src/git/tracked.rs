//! Whether a file came with the repository, and so may have been written by a stranger.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;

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
    memmem::find(&index, name).is_some()
}

fn repository_around(file: &Path) -> Option<Repository> {
    Repository::discover(file.parent()?)
}

/// Whether the index alone shows that none of the files is tracked, which spares starting git.
fn index_rules_out(repository: &Repository, paths: &[PathBuf]) -> bool {
    /// Git reads a larger index about as fast as we could search it.
    const MAX_INDEX_BYTES: u64 = 1 << 20;
    let file = repository.git_dir.join("index");
    match file.metadata() {
        Ok(metadata) if metadata.len() <= MAX_INDEX_BYTES => {}
        Ok(_) => return false,
        Err(cause) => return cause.kind() == io::ErrorKind::NotFound,
    }
    let Ok(mut index) = fs::read(file) else {
        return false;
    };
    // Version 4 stores only how a path differs from the last, and a split index, which has the
    // extension `link`, keeps its paths in another file. See gitformat-index(5).
    let has_whole_paths =
        index.starts_with(b"DIRC\0\0\0\x02") || index.starts_with(b"DIRC\0\0\0\x03");
    if !has_whole_paths || memmem::find(&index, b"link\0").is_some() {
        return false;
    }
    // On a file system that ignores case, a tracked `pinned.md` answers to `PINNED.md`.
    index.make_ascii_lowercase();
    paths.iter().all(|path| {
        let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
        name.is_ascii() && memmem::find(&index, name.as_encoded_bytes()).is_none()
    })
}

fn tracks_any(repository: &Repository, paths: &[PathBuf]) -> bool {
    if index_rules_out(repository, paths) {
        return false;
    }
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
