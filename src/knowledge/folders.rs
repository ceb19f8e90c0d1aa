//! The folders that hold commit notes.

use std::path::{Path, PathBuf};

use crate::config::Knowledge;
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::store::{Store, StoreLocation};
use crate::{paths, text};

/// agent-history keeps a repository's notes here, relative to its top.
const AGENT_HISTORY_NOTES: &str = ".contextberg/knowledge";
/// agent-history keeps a folder for each repository here, relative to the home folder.
const AGENT_HISTORY_MIRRORS: &str = ".agent-history/knowledge";

/// The path that stands for a repository in all its worktrees. A bare one has only its git folder.
pub fn main_top(repository: &Repository) -> &Path {
    let main_top = repository.main_top.as_ref();
    main_top.unwrap_or(&repository.common_dir)
}

pub fn repository_name(repository: &Repository) -> String {
    let name = main_top(repository).file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// The name of a repository's folder among those of others. The hash is there because two
/// repositories may have one name.
fn unique_name(repository: &Repository) -> String {
    let hash = text::short_hash(repository.common_dir.as_os_str().as_encoded_bytes());
    let first_32_bits = hash >> 16;
    format!("{}-{first_32_bits:08x}", repository_name(repository))
}

/// The folder in the store, which git ignores. Notes from other clones always go there.
pub fn private_folder(store: &Store, repository: &Repository) -> Result<PathBuf> {
    let subdir = store.repo_subdir("knowledge", Some(repository));
    store.local().path(subdir)
}

/// The folder to which `learn` writes.
pub fn output_folder(
    store: &Store,
    repository: &Repository,
    settings: &Knowledge,
) -> Result<PathBuf> {
    if settings.output_dir.is_empty() {
        return private_folder(store, repository);
    }
    let output_dir = Path::new(&settings.output_dir);
    if output_dir.is_absolute() {
        return Ok(output_dir.join(unique_name(repository)));
    }
    let top = repository.main_top.as_ref().unwrap_or(&repository.top);
    paths::inside(top, output_dir)
}

/// Every folder that may have this repository's notes. Some of them may be the same.
pub fn of_repository(
    store: &Store,
    repository: &Repository,
    settings: &Knowledge,
) -> Result<Vec<PathBuf>> {
    Ok(vec![
        output_folder(store, repository, settings)?,
        private_folder(store, repository)?,
        main_top(repository).join(AGENT_HISTORY_NOTES),
        repository.top.join(AGENT_HISTORY_NOTES),
    ])
}

/// Each note is copied to the global store, so that it can be found from outside its repository.
fn mirrors_dir(global_store: &Store) -> Result<PathBuf> {
    global_store.local().path("knowledge/mirrors")
}

/// The folder for the copies of a repository's notes. It creates the global store.
pub fn prepare_mirror(repository: &Repository, env: &Env) -> Result<PathBuf> {
    let global_store = Store::locate(StoreLocation::Global, env)?;
    let mirrors = mirrors_dir(&global_store)?;
    global_store.local().create()?;
    Ok(mirrors.join(unique_name(repository)))
}

/// The mirrors of all repositories, ours and agent-history's. Without a home there are none.
pub fn all_mirrors(env: &Env) -> Result<Vec<PathBuf>> {
    let mut parents = Vec::new();
    if let Ok(global_store) = Store::locate(StoreLocation::Global, env)
        && let Ok(ours) = mirrors_dir(&global_store)
    {
        parents.push(ours);
    }
    if let Ok(home) = env.home() {
        parents.push(home.join(AGENT_HISTORY_MIRRORS));
    }
    let mut mirrors = Vec::new();
    for parent in parents {
        let children = paths::entries(&parent)?;
        let paths = children.iter().map(|child| child.path());
        mirrors.extend(paths.filter(|path| path.is_dir()));
    }
    Ok(mirrors)
}
