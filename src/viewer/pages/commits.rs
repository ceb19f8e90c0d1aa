//! Sessions by commit, and one commit with its note and the sessions that made it.

use askama::Template;

use super::render::Problems;
use crate::git::{Commit, Repository};
use crate::knowledge::CommitNote;
use crate::ops::commits::{self, CommitListRequest, ListedCommit, SessionLink};
use crate::ops::sessions;
use crate::text::time::HOUR;
use crate::transcript::Source;
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;

const ROWS: usize = 30;

/// A commit that brings in a library may change thousands of files. The rest are behind a click.
const SHOWN_FILES: usize = 30;

/// For about this long, a commit's note may still be written or gain the agent's closing reply.
const NEW_COMMIT_SECONDS: i64 = HOUR;

#[derive(Template)]
#[template(path = "commits.html")]
struct CommitsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    rows: Vec<ListedCommit<'a>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "commit.html")]
struct CommitPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    is_new: bool,
    commit: Commit,
    files: Vec<String>,
    note: Option<CommitNote>,
    links: Vec<SessionLink<'a>>,
}

pub fn list(request: &PageRequest<'_>) -> PageResult {
    let source = request.chosen("source")?;
    match &request.repository {
        Some(repository) => list_in(repository, source, request),
        None => request.render(&CommitsPage {
            request,
            problems: Problems::default(),
            rows: Vec::new(),
            pager: Pager::default(),
        }),
    }
}

fn list_in(
    repository: &Repository,
    source: Option<Source>,
    request: &PageRequest<'_>,
) -> PageResult {
    let context = &request.context;
    let wanted = CommitListRequest {
        text: request.typed("q").unwrap_or_default(),
        path: request.typed("path"),
        source,
        skip: request.skipped(ROWS)?,
        count: ROWS + 1,
    };
    let catalog = sessions::open_quietly(context)?;
    let sessions = catalog.sessions();
    let mut problems = Problems::default();
    let rows = commits::list(context, repository, &sessions, &wanted, &mut problems);
    let rows = request.blame("path", rows)?;
    let rows = request.paged_from_here(rows, ROWS)?;
    request.render(&CommitsPage {
        request,
        problems,
        rows: rows.items,
        pager: rows.pager,
    })
}

pub fn one(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let found = commits::find(context, request.get("id"))?;
    let catalog = sessions::open_quietly(context)?;
    let sessions = catalog.sessions();
    let mut problems = Problems::default();
    let details = commits::details(
        context,
        &found.repository,
        &sessions,
        found.commit,
        &mut problems,
    )?;
    request.render(&CommitPage {
        request,
        problems,
        is_new: context.now.seconds_since(details.commit.committed) < NEW_COMMIT_SECONDS,
        commit: details.commit,
        files: details.files,
        note: details.note,
        links: details.links,
    })
}
