//! Notes on why commits were made, from the sessions that made them.

pub mod excerpt;
mod http;
pub mod learn;
pub mod material;
mod note_files;
pub mod provider;
pub mod setup;
pub mod watch;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

pub use note_files::CommitNote;

use crate::config::Knowledge;
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::paths;
use crate::platform;
use crate::store::{Store, StoreLocation};
use crate::text::time::Timestamp;
use crate::text::{self, safe};

const MIRRORS: &str = "mirrors";
const THEIRS: &str = ".contextberg/knowledge";

#[derive(Default)]
pub struct NoteQuery {
    /// In the subject or the body, in any letter case.
    pub text: Option<String>,
    /// Another repository's folder name or path.
    pub repo: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

fn main_top(repository: &Repository) -> &std::path::Path {
    repository
        .main_top
        .as_ref()
        .unwrap_or(&repository.common_dir)
}

fn name_of(repository: &Repository) -> String {
    main_top(repository)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn private_folder(store: &Store, repository: &Repository) -> Result<PathBuf> {
    store
        .local()
        .path(store.repo_subdir("knowledge", Some(repository)))
}

/// Where new notes go.
pub fn folder(store: &Store, repository: &Repository, settings: &Knowledge) -> Result<PathBuf> {
    match std::path::Path::new(&settings.output_dir) {
        _ if settings.output_dir.is_empty() => private_folder(store, repository),
        dir if dir.is_absolute() => Ok(dir.join(mirror_name(repository))),
        dir => paths::inside(repository.main_top.as_ref().unwrap_or(&repository.top), dir),
    }
}

/// Two repositories may have one name.
fn mirror_name(repository: &Repository) -> String {
    format!(
        "{}-{:08x}",
        name_of(repository),
        text::short_hash(repository.common_dir.as_os_str().as_encoded_bytes()) >> 16
    )
}

fn mirrors(env: &Env) -> Result<(Store, PathBuf)> {
    let global = Store::locate(StoreLocation::Global, env)?;
    let dir = global.local().path(format!("knowledge/{MIRRORS}"))?;
    Ok((global, dir))
}

/// The matching notes, the newest first, and what could not be read. Outside a repository, those of all.
pub fn find(
    store: &Store,
    repository: Option<&Repository>,
    settings: &Knowledge,
    query: &NoteQuery,
    env: &Env,
) -> Result<(Vec<CommitNote>, Vec<String>)> {
    let is_own = |own: &&Repository| query.repo.as_ref().is_none_or(|repo| *repo == name_of(own));
    let mut folders = Vec::new();
    if let Some(own) = repository.filter(is_own) {
        folders.extend([
            folder(store, own, settings)?,
            private_folder(store, own)?,
            main_top(own).join(THEIRS),
            own.top.join(THEIRS),
        ]);
    }
    if repository.is_none() || query.repo.is_some() {
        for all in mirrors(env)
            .map(|(_, dir)| dir)
            .into_iter()
            .chain(env.home().map(|home| home.join(".agent-history/knowledge")))
        {
            folders.extend(
                paths::entries(&all)?
                    .iter()
                    .map(std::fs::DirEntry::path)
                    .filter(|dir| dir.is_dir()),
            );
        }
    }
    let (mut notes, mut problems, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for folder in folders.iter().filter(|folder| seen.insert(*folder)) {
        notes.extend(note_files::read(folder, &mut problems)?);
    }
    let (words, mut seen) = (query.text.as_deref().map(str::to_lowercase), HashSet::new());
    let named = query
        .repo
        .as_ref()
        .and_then(|repo| platform::canonical(env.absolute(repo.as_ref()).ok()?).ok());
    notes.retain(|note| {
        let time = note_files::time_of(&note.extracted_at);
        query.repo.as_ref().is_none_or(|repo| {
            *repo == note.repo_name || named.as_deref() == Some(note.repo.as_ref())
        }) && query.since.is_none_or(|since| time >= Some(since))
            && query.until.is_none_or(|until| time <= Some(until))
            && words.as_ref().is_none_or(|words| {
                [&note.subject, &note.body]
                    .iter()
                    .any(|text| text.to_lowercase().contains(words))
            })
            && seen.insert((
                note.sha.clone(),
                (repository.is_none() || query.repo.is_some()).then(|| note.repo.clone()),
            ))
    });
    notes.sort_by_cached_key(|note| {
        std::cmp::Reverse((
            note_files::time_of(&note.extracted_at),
            note_files::time_of(&note.authored_at),
        ))
    });
    Ok((notes, problems))
}

/// Saves notes from other clones, and counts those that were news. One of this clone's own is never replaced.
pub fn receive(
    store: &Store,
    repository: &Repository,
    settings: &Knowledge,
    notes: Vec<CommitNote>,
) -> Result<usize> {
    let (dir, mut count) = (private_folder(store, repository)?, 0);
    let mut ours = note_files::read(&dir, &mut Vec::new())?;
    ours.extend(own_notes(store, repository, settings)?);
    let ours: HashMap<&str, &CommitNote> =
        ours.iter().map(|note| (note.sha.as_str(), note)).collect();
    for note in notes {
        let old = ours.get(note.sha.as_str());
        if old.is_none_or(|old| old.origin.is_some() && old.body != note.body) {
            let place = old.map(|old| old.place.clone()).unwrap_or_default();
            let repo = main_top(repository).to_string_lossy().into_owned();
            note_files::write(
                &dir,
                &mut CommitNote {
                    place,
                    repo,
                    repo_name: name_of(repository),
                    ..note
                },
            )?;
            count += 1;
        }
    }
    Ok(count)
}

/// The notes that `learn` wrote in this clone.
pub fn own_notes(
    store: &Store,
    repository: &Repository,
    settings: &Knowledge,
) -> Result<Vec<CommitNote>> {
    let notes = note_files::read(&folder(store, repository, settings)?, &mut Vec::new())?;
    Ok(notes
        .into_iter()
        .filter(|note| note.origin.is_none())
        .collect())
}

impl CommitNote {
    /// When its commit was written.
    pub fn time(&self) -> Option<Timestamp> {
        note_files::time_of(&self.authored_at)
    }

    /// The body is quoted, as a model or another user may have written it.
    pub fn text(&self) -> String {
        let about = format!(
            "{}/{}, {:.10}, {} {}",
            self.repo_name,
            self.branch.as_deref().unwrap_or_default(),
            self.authored_at,
            self.provider,
            self.model
        );
        let body: String = safe::lines(&self.body.replace("\r\n", "\n"))
            .lines()
            .map(|line| format!("> {line}\n"))
            .collect();
        let from = self
            .origin
            .as_ref()
            .map(|origin| format!(" (from {origin})"))
            .unwrap_or_default();
        let heading = format!("{:.12} {}{from}", self.sha, self.subject);
        format!(
            "## {}\n{}, {}\n{body}",
            safe::one_line(&heading),
            safe::one_line(about.trim_end()),
            text::count(self.sessions.len() as u64, "session")
        )
    }
}
