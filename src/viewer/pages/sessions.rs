//! The list of sessions.

use std::cmp::Reverse;

use askama::Template;
use clap::ValueEnum;

use super::render::Problems;
use crate::ops::sessions::{self, Folders, SessionFilter, SessionRequest};
use crate::transcript::{Session, Source};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;

const ROWS: usize = 30;

#[derive(Template)]
#[template(path = "sessions.html")]
struct SessionsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    sessions: Vec<Session<'a>>,
    pager: Pager,
}

pub fn source_names() -> Vec<String> {
    let sources = Source::value_variants();
    sources.iter().map(Source::to_string).collect()
}

pub fn list(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let mut problems = Problems::default();
    let catalog = sessions::open(context, &mut problems)?;
    let folders = match request.typed("all") {
        Some(_) => Folders::All,
        None => Folders::Around(context.env.cwd()?),
    };
    let wanted = SessionRequest {
        filter: SessionFilter {
            source: request.chosen("source")?,
            ..SessionFilter::default()
        },
        folders,
        texts: &request.search_parts(),
        // The match after this page's last shows that there is a next page.
        max_matches: request.skipped(ROWS)? + ROWS + 1,
    };
    let mut selection = request.blame("q", sessions::select(&catalog, &wanted))?;
    // A search stops at this page's end, so its matches must stay in the order of their starts.
    if wanted.texts.is_empty() {
        selection
            .sessions
            .sort_by_key(|session| Reverse(session.header.ended));
    }
    let page = request.paged(selection.sessions, ROWS)?;
    request.render(&SessionsPage {
        request,
        problems,
        sessions: page.items,
        pager: page.pager,
    })
}
