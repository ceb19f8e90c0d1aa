//! Finding commit notes.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::note::CommitNote;
use super::{folders, note_files};
use crate::config::Knowledge;
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::platform;
use crate::store::Store;
use crate::text::phrase::Phrase;
use crate::text::time::Timestamp;

#[derive(Default)]
pub struct NoteQuery {
    /// A text that is in the subject or the body, in any letter case.
    pub text: Option<String>,
    /// The name or the path of a repository's folder.
    pub repo: Option<String>,
    /// These limit when the note was written, not its commit.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

pub struct FoundNotes {
    /// The newest comes first.
    pub notes: Vec<CommitNote>,
    /// A sentence for each file that is not a note.
    pub problems: Vec<String>,
}

/// Finds the notes that match a query.
///
/// With neither a `repository` nor a `query.repo`, it looks at the notes of all repositories.
pub fn find(
    store: &Store,
    repository: Option<&Repository>,
    settings: &Knowledge,
    query: &NoteQuery,
    env: &Env,
) -> Result<FoundNotes> {
    let mut searched = Vec::new();
    if let Some(repository) = repository
        && query.allows_name(&folders::repository_name(repository))
    {
        searched.extend(folders::of_repository(store, repository, settings)?);
    }
    let spans_repositories = repository.is_none() || query.repo.is_some();
    if spans_repositories {
        searched.extend(folders::all_mirrors(env)?);
    }

    let filter = NoteFilter::new(query, env);
    let mut notes = Vec::new();
    let mut problems = Vec::new();
    let mut seen_folders = HashSet::new();
    let mut seen_notes = HashSet::new();
    for folder in &searched {
        if !seen_folders.insert(folder) {
            continue;
        }
        let contents = note_files::read(folder)?;
        problems.extend(contents.problems);
        for note in contents.notes {
            // The first folder's copy of a note wins. Two clones may each have a note on one
            // commit, but within one repository the path differs only because it has been moved.
            let clone = spans_repositories.then(|| note.repo.clone());
            if filter.matches(&note) && seen_notes.insert((note.sha.clone(), clone)) {
                notes.push(note);
            }
        }
    }
    // `learn --range` gives all its notes one time, so the commits' times settle their order.
    notes.sort_by_cached_key(|note| Reverse((note.extraction_time(), note.time())));
    Ok(FoundNotes { notes, problems })
}

impl NoteQuery {
    fn allows_name(&self, repository_name: &str) -> bool {
        let repo = self.repo.as_deref();
        repo.is_none_or(|repo| repo == repository_name)
    }
}

struct NoteFilter<'a> {
    query: &'a NoteQuery,
    phrase: Option<Phrase>,
    /// The folder that `query.repo` names, if it is a path that exists.
    repo_folder: Option<PathBuf>,
}

impl<'a> NoteFilter<'a> {
    fn new(query: &'a NoteQuery, env: &Env) -> Self {
        let repo = query.repo.as_deref();
        Self {
            query,
            phrase: query.text.as_deref().map(Phrase::new),
            repo_folder: repo.and_then(|repo| existing_folder(repo, env)),
        }
    }

    fn matches(&self, note: &CommitNote) -> bool {
        self.matches_repository(note) && self.matches_time(note) && self.matches_text(note)
    }

    fn matches_repository(&self, note: &CommitNote) -> bool {
        self.query.allows_name(&note.repo_name)
            || self.repo_folder.as_deref() == Some(Path::new(&note.repo))
    }

    /// A note that has no time counts as older than any.
    fn matches_time(&self, note: &CommitNote) -> bool {
        let time = note.extraction_time();
        self.query.since.is_none_or(|since| time >= Some(since))
            && self.query.until.is_none_or(|until| time <= Some(until))
    }

    fn matches_text(&self, note: &CommitNote) -> bool {
        let phrase = self.phrase.as_ref();
        phrase.is_none_or(|phrase| phrase.is_in(&note.subject) || phrase.is_in(&note.body))
    }
}

fn existing_folder(typed: &str, env: &Env) -> Option<PathBuf> {
    let absolute = env.absolute(Path::new(typed)).ok()?;
    platform::canonical(absolute).ok()
}
