//! Commits together with their notes and the sessions that made them.
//!
//! A session is tied to a commit in two ways: by a link that is worked out now from its transcript,
//! and by one that the commit's note stored. Both count, because transcripts get deleted.

use std::slice;

use super::{Reporter, notes};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::git::{Commit, Repository};
use crate::knowledge::CommitNote;
use crate::paths::{self, RepoPath};
use crate::text::phrase;
use crate::text::time::Timestamp;
use crate::transcript::link::{self, CommitLink, Linker};
use crate::transcript::{Session, SessionScope, Source};

/// The commits of one host's sessions are looked for among this many, as git cannot filter by that.
pub const MAX_FILTERED: usize = 1000;

/// Fewer hex digits than these are more likely a word, such as "added", than a commit's id.
const MIN_ID_DIGITS: usize = 6;

/// Links that rank below these are too weak to be worth reading.
const MAX_COMPUTED_LINKS: usize = 30;

pub struct CommitListRequest<'a> {
    /// Words of the message in any order, or the start of an id. It may be empty.
    pub text: &'a str,
    /// Only commits that change this file or folder, which is named from the top.
    pub path: Option<&'a str>,
    /// Only commits that a session of this host made.
    pub source: Option<Source>,
    pub skip: usize,
    pub count: usize,
}

pub struct ListedCommit<'a> {
    pub commit: Commit,
    pub has_note: bool,
    pub sessions: Vec<&'a Session<'a>>,
}

pub struct CommitDetails<'a> {
    pub commit: Commit,
    pub files: Vec<String>,
    pub note: Option<CommitNote>,
    pub links: Vec<SessionLink<'a>>,
}

pub struct SessionLink<'a> {
    pub link: CommitLink,
    /// `None` if only the note knows of the session, which is then no longer on this machine.
    pub session: Option<&'a Session<'a>>,
}

/// The commits that match, the newest first, each with those of `sessions` that made it.
pub fn list<'a>(
    context: &Context<'_>,
    repository: &Repository,
    sessions: &'a [Session<'a>],
    request: &CommitListRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<Vec<ListedCommit<'a>>> {
    let commits = match request.source {
        Some(_) => matching_commits(repository, request, 0, MAX_FILTERED)?,
        None => matching_commits(repository, request, request.skip, request.count)?,
    };
    let notes = readable_notes(context, repository, reporter);
    let scope = SessionScope::around(&repository.top);
    let committers = link::committers(&commits, sessions, &scope);

    let mut rows = Vec::new();
    for (commit, mut authors) in commits.into_iter().zip(committers) {
        let note = notes.iter().find(|note| is_note_on(note, &commit));
        if let Some(note) = note {
            add_stored_sessions(&mut authors, note, sessions);
        }
        rows.push(ListedCommit {
            commit,
            has_note: note.is_some(),
            sessions: authors,
        });
    }
    let Some(source) = request.source else {
        return Ok(rows);
    };
    rows.retain(|row| row.sessions.iter().any(|session| session.source == source));
    let page = rows.into_iter().skip(request.skip).take(request.count);
    Ok(page.collect())
}

/// One commit of the current repository, with its links to `sessions`, the likeliest first.
pub fn details<'a>(
    context: &Context<'_>,
    repository: &'a Repository,
    sessions: &'a [Session<'a>],
    commit: Commit,
    reporter: &mut impl Reporter,
) -> Result<CommitDetails<'a>> {
    let files = repository.paths_of(&commit.oid)?;
    let notes = readable_notes(context, repository, reporter);
    let note = notes.into_iter().find(|note| is_note_on(note, &commit));

    let computed = Linker::new(repository, sessions).links(&commit, &files)?;
    let mut links = Vec::new();
    for linked in computed.into_iter().take(MAX_COMPUTED_LINKS) {
        links.push(SessionLink {
            link: linked.link,
            session: Some(linked.session),
        });
    }
    if let Some(note) = &note {
        add_stored_links(&mut links, note, sessions);
    }
    Ok(CommitDetails {
        commit,
        files,
        note: note.as_ref().map(CommitNote::redacted),
        links,
    })
}

/// When a session made a commit, or its last edit for it.
pub fn time_of_work(context: &Context<'_>, session: &Session<'_>, name: &str) -> Result<Timestamp> {
    let FoundCommit { repository, commit } = find(context, name)?;
    let files = repository.paths_of(&commit.oid)?;
    let links = Linker::new(&repository, slice::from_ref(session)).links(&commit, &files)?;
    // A link that only the commit's note has says nothing of the time.
    let until = links.first().and_then(|linked| linked.span.until);
    Ok(until.unwrap_or(commit.authored))
}

pub struct FoundCommit {
    pub repository: Repository,
    pub commit: Commit,
}

/// The commit of the current repository that the user named.
pub fn find(context: &Context<'_>, name: &str) -> Result<FoundCommit> {
    // Outside a repository every commit is missing, and so is one whose name git would refuse.
    let repository = context.repository().map_err(as_not_found)?;
    let oid = repository.commit_named(name).map_err(as_not_found)?;
    let commit = repository.commit(&oid)?;
    Ok(FoundCommit { repository, commit })
}

fn as_not_found(error: Error) -> Error {
    error.with_kind(ErrorKind::NotFound)
}

fn matching_commits(
    repository: &Repository,
    request: &CommitListRequest<'_>,
    skip: usize,
    count: usize,
) -> Result<Vec<Commit>> {
    // A program's argument cannot hold a NUL.
    let text = request.text.replace('\0', " ");
    let is_id = text.len() >= MIN_ID_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_id && skip == 0 {
        let named = repository.commits_named(&[&text])?;
        if !named.is_empty() {
            return Ok(named);
        }
    }
    let path = request
        .path
        .map(|typed| path_in(repository, typed))
        .transpose()?;
    repository.log(&phrase::parts_of_search(&text), path.as_ref(), skip, count)
}

fn path_in(repository: &Repository, typed: &str) -> Result<RepoPath> {
    let top = &repository.top;
    let whole = paths::clean(&top.join(typed.replace('\0', " ")));
    RepoPath::locate(&[top], &whole).ok_or_else(|| {
        Error::invalid(format!("{typed:?} lies outside {}", top.display()))
            .with_hint("name a path inside it")
    })
}

/// Commits are still worth showing if their notes cannot be read.
fn readable_notes(
    context: &Context<'_>,
    repository: &Repository,
    reporter: &mut impl Reporter,
) -> Vec<CommitNote> {
    let notes = notes::of_repository(context, repository, reporter);
    reporter.attempt(notes).unwrap_or_default()
}

fn is_note_on(note: &CommitNote, commit: &Commit) -> bool {
    note.sha == commit.oid.as_str()
}

fn session_of<'a>(link: &CommitLink, sessions: &'a [Session<'a>]) -> Option<&'a Session<'a>> {
    sessions.iter().find(|session| session.header.id == link.id)
}

fn add_stored_sessions<'a>(
    authors: &mut Vec<&'a Session<'a>>,
    note: &CommitNote,
    sessions: &'a [Session<'a>],
) {
    for stored in &note.sessions {
        let is_known = authors.iter().any(|known| known.header.id == stored.id);
        if !is_known && let Some(session) = session_of(stored, sessions) {
            authors.push(session);
        }
    }
}

fn add_stored_links<'a>(
    links: &mut Vec<SessionLink<'a>>,
    note: &CommitNote,
    sessions: &'a [Session<'a>],
) {
    for stored in &note.sessions {
        let is_known = links.iter().any(|known| known.link.id == stored.id);
        if !is_known {
            links.push(SessionLink {
                link: stored.clone(),
                session: session_of(stored, sessions),
            });
        }
    }
}
