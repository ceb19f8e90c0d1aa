//! Sessions by commit, and one commit with its note and the sessions that made it.

use askama::Template;

use super::{Problems, sessions};
use crate::config::Config;
use crate::error::Result;
use crate::git::{Commit, Repository};
use crate::knowledge::{self, CommitNote, NoteQuery};
use crate::store::{Store, StoreLocation};
use crate::text::redact::redact;
use crate::transcript::link::{self, CommitLink, Linker};
use crate::transcript::{Session, SessionCatalog, SessionScope};
use crate::viewer::markdown;
use crate::viewer::request::{Fault, Pager, Shown, Visit, render};

const ROWS: usize = 30;
/// A source's commits are looked for among this many.
const MAX_FILTERED: usize = 1000;
const MAX_FILES: usize = 200;

struct Row<'a> {
    commit: Commit,
    has_note: bool,
    sessions: Vec<&'a Session<'a>>,
}

#[derive(Template)]
#[template(path = "commits.html")]
struct List<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    rows: Vec<Row<'a>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "commit.html")]
struct One<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    commit: Commit,
    files: Vec<String>,
    note: Option<&'a CommitNote>,
    /// A session that only the note knows of is no longer on this machine.
    links: Vec<(CommitLink, Option<&'a Session<'a>>)>,
}

fn notes(
    v: &Visit<'_>,
    store: &Store,
    repository: &Repository,
    problems: &mut Problems,
) -> Vec<CommitNote> {
    let env = &v.site.env;
    let find = || -> Result<_> {
        let (settings, query) = (Config::load(env)?.knowledge, NoteQuery::default());
        let (mut notes, unread) = knowledge::find(store, Some(repository), &settings, &query, env)?;
        // What is learnt from a watched repository goes to its own store, whichever is being viewed.
        let own = Store::locate(StoreLocation::Around(&repository.top), env)?;
        if own.local().dir() != store.local().dir() {
            notes.extend(knowledge::find(&own, Some(repository), &settings, &query, env)?.0);
        }
        Ok((notes, unread))
    };
    let (notes, unread) = problems.attempt(find()).unwrap_or_default();
    problems.0.extend(unread.into_iter().take(5));
    notes
}

pub fn list(v: &Visit<'_>) -> Shown {
    let (store, source, mut problems) = (v.store()?, sessions::source(v)?, Problems::default());
    let Some(repository) = &v.repository else {
        return render(&List {
            v,
            problems,
            rows: Vec::new(),
            pager: Pager::default(),
        });
    };
    let (skip, count) = if source.is_some() {
        (0, MAX_FILTERED)
    } else {
        (v.skipped(ROWS)?, ROWS + 1)
    };
    let text = v.typed("q").unwrap_or_default().replace('\0', " ");
    let is_id = skip == 0 && text.len() >= 6 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut commits = if is_id {
        repository.commits_named(&[&text])?
    } else {
        Vec::new()
    };
    if commits.is_empty() {
        commits = repository.log(&text, skip, count)?;
    }
    let (library, notes) = (
        SessionCatalog::open(&store, &v.site.env),
        notes(v, &store, repository, &mut problems),
    );
    let all = library.sessions();
    let committers = link::committers(&commits, &all, &SessionScope::around(&repository.top));
    let rows = commits
        .into_iter()
        .zip(committers)
        .map(|(commit, mut sessions)| {
            let note = notes.iter().find(|note| note.sha == commit.oid.as_str());
            for link in note.iter().flat_map(|note| &note.sessions) {
                let is_it = |session: &&Session<'_>| session.header.id == link.id;
                sessions.extend(
                    all.iter()
                        .find(is_it)
                        .filter(|_| !sessions.iter().any(is_it)),
                );
            }
            Row {
                commit,
                has_note: note.is_some(),
                sessions,
            }
        });
    let (rows, pager) = match source {
        Some(source) => v.paged(
            rows.filter(|row| row.sessions.iter().any(|session| session.source == source)),
            ROWS,
        )?,
        None => v.first_of(rows, ROWS)?,
    };
    render(&List {
        v,
        problems,
        rows,
        pager,
    })
}

pub fn one(v: &Visit<'_>) -> Shown {
    let (store, mut problems) = (v.store()?, Problems::default());
    let repository = &Repository::open(v.site.env.cwd()?).map_err(Fault::missing)?;
    let commit = repository.commit(
        &repository
            .commit_named(v.get("id"))
            .map_err(Fault::missing)?,
    )?;
    let (library, files) = (
        SessionCatalog::open(&store, &v.site.env),
        repository.paths_of(&commit.oid)?,
    );
    let (all, notes) = (
        library.sessions(),
        notes(v, &store, repository, &mut problems),
    );
    let note = notes.iter().find(|note| note.sha == commit.oid.as_str());
    let linked = Linker::new(repository, &all).links(&commit, &files)?;
    let mut links: Vec<_> = linked
        .into_iter()
        .take(ROWS)
        .map(|linked| (linked.link, Some(linked.session)))
        .collect();
    for link in note.iter().flat_map(|note| &note.sessions) {
        if !links.iter().any(|(known, _)| known.id == link.id) {
            links.push((
                link.clone(),
                all.iter().find(|session| session.header.id == link.id),
            ));
        }
    }
    render(&One {
        v,
        problems,
        commit,
        files,
        note,
        links,
    })
}
