//! Every session on this machine, from a cache in which only changed files are read again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::bookmarks::Bookmarks;
use super::file::{self, DiscoveredFile, TranscriptFile};
use super::merge;
use super::moved::FormerTops;
use super::session::{Move, Session};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::common::turn::Detail;
use crate::hosts::sources::Source;
use crate::store::{Store, cache};
use crate::{parallel, text};

/// Raise the number whenever a reader would make another outline of the same file, or the layout
/// of [`TranscriptFile`] changes.
const CACHE_VERSION: &str = "sessions 6";
/// Warnings come with every listing, so the whole list is left to `doctor`.
const MAX_WARNED_FILES: usize = 5;

pub struct SessionCatalog {
    files: Vec<TranscriptFile>,
    former_tops: FormerTops,
}

/// What `doctor` reports of a source.
pub struct SourceHealth {
    pub source: Source,
    pub sessions: usize,
    pub problems: Vec<String>,
}

impl SessionCatalog {
    /// Reads the files that have changed since they were cached. A bad cache counts as empty.
    pub fn open(store: &Store, env: &Env) -> Self {
        let cache_file = cache_file(store);
        let cached = cache_file
            .as_ref()
            .and_then(|file| cache::read(file, CACHE_VERSION))
            .unwrap_or_default();
        let mut bookmarks = None;
        if cache_file.is_some() {
            bookmarks = Bookmarks::new(store.local(), CACHE_VERSION);
        }
        let refreshed = refresh(file::discover(env), cached, bookmarks.as_ref());
        if refreshed.has_changed
            && let Some(file) = &cache_file
        {
            cache::write(store.local(), file, CACHE_VERSION, &refreshed.files);
        }
        Self {
            former_tops: FormerTops::find(store, &merge::sessions(&refreshed.files)),
            files: refreshed.files,
        }
    }

    /// A sentence for each of a few files that could not be read, and one for all bad records.
    pub fn warnings(&self) -> Vec<String> {
        let errors = self.files.iter().filter_map(|file| file.error.clone());
        let mut warnings: Vec<String> = errors.take(MAX_WARNED_FILES).collect();
        let bad_records: u32 = self.files.iter().map(|file| file.bad_records).sum();
        if bad_records > 0 {
            let count = text::count(bad_records.into(), "bad record");
            warnings.push(format!(
                "skipped {count} in transcripts; `ctxlog doctor` says where"
            ));
        }
        warnings
    }

    /// All sessions, the newest first.
    pub fn sessions(&self) -> Vec<Session<'_>> {
        let mut sessions = merge::sessions(&self.files);
        for session in &mut sessions {
            let cwd = session.header.cwd.as_deref().unwrap_or_default();
            session.moved = self.former_tops.above(Path::new(cwd)).map(|from| Move {
                from,
                to: &self.former_tops.top,
            });
        }
        sessions
    }

    /// The session whose id is `id`, or else the only one whose id begins with it.
    pub fn find(&self, id: &str) -> Result<Session<'_>> {
        let mut matches = self.sessions();
        matches.retain(|session| session.header.id.starts_with(id));
        if let Some(exact) = matches.iter().position(|session| session.header.id == id) {
            return Ok(matches.swap_remove(exact));
        }
        match matches.len() {
            0 => Err(Error::not_found(format!("there is no session {id:?}"))
                .with_hint("`ctxlog sessions --all` lists the sessions")),
            1 => Ok(matches.swap_remove(0)),
            count => Err(
                Error::not_found(format!("{count} sessions begin with {id:?}"))
                    .with_hint("give more of the id"),
            ),
        }
    }

    /// Checks each source. It reads every record afresh, because a listing passes over some.
    pub fn health(env: &Env) -> Vec<SourceHealth> {
        let files = read_all(file::discover(env), Detail::Full, None);
        let sessions = merge::sessions(&files);
        let mut healths = Vec::new();
        for &source in Source::all() {
            let own_files = files.iter().filter(|file| file.source == source);
            let mut problems: Vec<String> = own_files.filter_map(TranscriptFile::problem).collect();
            for path in source.reader.unreadable(env) {
                let path = path.display();
                problems.push(format!("{path} is not read, as its layout is unknown"));
            }
            let own_sessions = sessions.iter().filter(|session| session.source == source);
            healths.push(SourceHealth {
                source,
                sessions: own_sessions.count(),
                problems,
            });
        }
        healths
    }
}

fn cache_file(store: &Store) -> Option<PathBuf> {
    if !store.may_hold_caches() {
        return None;
    }
    store.local().path("cache/sessions").ok()
}

struct Refreshed {
    files: Vec<TranscriptFile>,
    /// Whether any file was read or has gone, so that the cache is out of date.
    has_changed: bool,
}

fn refresh(
    discovered: Vec<DiscoveredFile>,
    cached: Vec<TranscriptFile>,
    bookmarks: Option<&Bookmarks<'_>>,
) -> Refreshed {
    let mut cached_by_path: HashMap<String, TranscriptFile> = cached
        .into_iter()
        .map(|file| (file.path.clone(), file))
        .collect();
    let mut files = Vec::with_capacity(discovered.len());
    let mut changed = Vec::new();
    for file in discovered {
        match cached_by_path.remove(&*file.path.to_string_lossy()) {
            Some(cached) if cached.is_current(&file) => files.push(cached),
            _ => changed.push(file),
        }
    }
    let has_changed = !changed.is_empty() || !cached_by_path.is_empty();
    files.extend(read_all(changed, Detail::Outline, bookmarks));
    if has_changed && let Some(bookmarks) = bookmarks {
        bookmarks.remove_old();
        for gone in cached_by_path.keys() {
            bookmarks.remove(Path::new(gone));
        }
    }
    // The order settles ties between sessions, so it must not depend on which files were cached.
    files.sort_by(|first, second| first.path.cmp(&second.path));
    Refreshed { files, has_changed }
}

fn read_all(
    files: Vec<DiscoveredFile>,
    detail: Detail,
    bookmarks: Option<&Bookmarks<'_>>,
) -> Vec<TranscriptFile> {
    parallel::map(files, |file| TranscriptFile::read(&file, detail, bookmarks))
}
