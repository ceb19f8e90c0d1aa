//! The folders in which a repository lay before it was moved or renamed.
//!
//! A transcript names only the folder of its time. One that no longer exists is taken to have been
//! this repository if a session in it was journaled here, made a commit that is here, or wrote
//! lines that are here. The same finds a worktree that has been removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::link;
use super::session::Session;
use crate::git::Repository;
use crate::hosts::common::turn::Detail;
use crate::hosts::common::written_lines::LineKey;
use crate::job::SessionId;
use crate::store::{Store, cache};
use crate::text;

const CACHE_VERSION: &str = "former tops 1";

/// Each session whose lines are compared is read whole, so only a folder's latest are.
const MAX_SESSIONS_READ: usize = 3;
const MAX_FILES_READ: usize = 20;
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Default, Serialize, Deserialize)]
pub struct FormerTops {
    /// The repository's top when this was worked out.
    pub top: PathBuf,
    former: Vec<PathBuf>,
    /// A hash of what the folders that are not ours were judged by.
    judged: u64,
}

impl FormerTops {
    pub fn find(store: &Store, sessions: &[Session<'_>]) -> Self {
        let Some(repository) = store.repository() else {
            return Self::default();
        };
        let Ok(file) = store.local().path("cache/tops") else {
            return Self::default();
        };
        let mut tops: Self = cache::read(&file, CACHE_VERSION).unwrap_or_default();
        let has_moved = tops.top != repository.top;
        // The store has moved with the repository, and remembers where that was.
        let last_top = std::mem::replace(&mut tops.top, repository.top.clone());
        if has_moved && last_top.is_absolute() && !last_top.exists() {
            tops.former.push(last_top);
        }
        let gone = tops.unknown_folders(sessions);
        let judged = hash_of(&gone, repository);
        if judged != tops.judged {
            tops.judge(store, repository, &gone);
        }
        if has_moved || judged != tops.judged {
            tops.judged = hash_of(&tops.unknown_folders(sessions), repository);
            cache::write(store.local(), &file, CACHE_VERSION, &tops);
        }
        // Another project may have taken the old place since.
        tops.former.retain(|folder| !folder.exists());
        tops
    }

    /// The former top that a folder lay in.
    pub fn above(&self, folder: &Path) -> Option<&Path> {
        let above = self.former.iter().filter(|top| folder.starts_with(top));
        above
            .min_by_key(|top| top.as_os_str().len())
            .map(PathBuf::as_path)
    }

    /// The folders that are gone and not known to have been ours, each with its sessions.
    fn unknown_folders<'s, 'a>(&self, sessions: &'s [Session<'a>]) -> Folders<'s, 'a> {
        let mut folders = Folders::new();
        for session in sessions {
            if let Some(cwd) = &session.header.cwd {
                folders.entry(Path::new(cwd)).or_default().push(session);
            }
        }
        folders.retain(|folder, _| {
            folder.is_absolute()
                && !folder.starts_with(&self.top)
                && self.above(folder).is_none()
                && !folder.exists()
        });
        folders
    }

    fn judge(&mut self, store: &Store, repository: &Repository, gone: &Folders<'_, '_>) {
        let committed_in = link::folders_with_commits(repository, gone.values().flatten().copied());
        // A folder sorts before those inside it, which then need no judging of their own.
        for (&folder, sessions) in gone {
            if self.above(folder).is_some() {
                continue;
            }
            let old_top = likeliest_top(folder, sessions, &self.top);
            let mut latest = sessions.iter().take(MAX_SESSIONS_READ);
            if committed_in
                .iter()
                .any(|committed| committed.starts_with(old_top))
                || sessions
                    .iter()
                    .any(|session| is_journaled_in(store, session))
                || latest.any(|session| has_lines_in(session, old_top, &self.top))
            {
                self.former.push(old_top.to_owned());
            }
        }
    }
}

type Folders<'s, 'a> = BTreeMap<&'s Path, Vec<&'s Session<'a>>>;

/// A fetch or a checkout may bring the evidence that was missing.
fn hash_of(gone: &Folders<'_, '_>, repository: &Repository) -> u64 {
    if gone.is_empty() {
        return 0;
    }
    let head = repository.head_commit().ok().flatten();
    let mut facts = format!("{head:?}");
    for (folder, sessions) in gone {
        let last_end = sessions.iter().map(|session| session.header.ended).max();
        facts += &format!("{folder:?} {} {last_end:?}", sessions.len());
    }
    text::fast_hash(facts)
}

/// A session may have begun in a subfolder. The top is the folder from which most of the paths that
/// were edited lead to files of today.
fn likeliest_top<'f>(folder: &'f Path, sessions: &[&Session<'_>], top: &Path) -> &'f Path {
    let edits = sessions.iter().flat_map(|session| session.edits());
    let mut paths: Vec<&Path> = edits.map(|edit| Path::new(edit.path)).collect();
    paths.dedup();
    paths.truncate(MAX_FILES_READ);
    let mut best = folder;
    let mut most_found = 0;
    for candidate in folder.ancestors().take_while(|above| !above.exists()) {
        let relative = paths.iter().flat_map(|path| path.strip_prefix(candidate));
        let found = relative.filter(|path| top.join(path).is_file()).count();
        if found > most_found {
            best = candidate;
            most_found = found;
        }
    }
    best
}

fn is_journaled_in(store: &Store, session: &Session<'_>) -> bool {
    let id = SessionId::new(&session.header.id);
    store.job(store.session_job_name(&id)).exists()
}

/// Whether most of what a session wrote to some file is in that file of today.
fn has_lines_in(session: &Session<'_>, old_top: &Path, top: &Path) -> bool {
    let mut edits = session.edits();
    if !edits.any(|edit| present_file(edit.path, old_top, top).is_some()) {
        return false;
    }
    let turns = session.turns(Detail::Edits).unwrap_or_default();
    let calls = turns.iter().flat_map(|turn| &turn.tools).rev();
    let mut written = 0;
    let mut kept = 0;
    for call in calls
        .filter(|call| call.edits.len() == 1)
        .take(MAX_FILES_READ)
    {
        let Some(lines) = &call.lines else {
            continue;
        };
        written += lines.added.len();
        if let Some(file) = present_file(&call.edits[0], old_top, top)
            && let Ok(Some(text)) = text::file::read(&file)
        {
            let mut present = lines.added.clone();
            for key in text.lines().filter_map(LineKey::of) {
                kept += usize::from(present.remove(&key));
            }
        }
    }
    // Two projects may share a file, such as a licence, but not half of a session's work.
    kept > 0 && 2 * kept >= written
}

fn present_file(old_path: &str, old_top: &Path, top: &Path) -> Option<PathBuf> {
    let file = top.join(Path::new(old_path).strip_prefix(old_top).ok()?);
    let metadata = file.metadata().ok()?;
    (metadata.is_file() && metadata.len() <= MAX_FILE_BYTES).then_some(file)
}
