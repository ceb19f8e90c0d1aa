//! Sessions by time, and one session's transcript.

use std::mem;

use askama::Template;
use clap::ValueEnum;

use super::render::Problems;
use crate::error::Error;
use crate::ops::jobs;
use crate::ops::sessions::{self, Folders, NumberedTurn, SessionFilter, SessionRequest};
use crate::text::redact::redact;
use crate::transcript::{Session, Source, Step, Turn};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;

const ROWS: usize = 30;

/// A page of a transcript ends at so many turns or tool calls, so that a browser stays quick.
const MAX_TURNS: usize = 20;
const MAX_CALLS: usize = 200;

#[derive(Template)]
#[template(path = "sessions.html")]
struct SessionsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    sessions: Vec<Session<'a>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage<'a> {
    request: &'a PageRequest<'a>,
    session: &'a Session<'a>,
    /// Whether only the turns that have the searched text are shown.
    is_filtered: bool,
    has_job: bool,
    turns: Vec<NumberedTurn>,
    pager: Pager,
}

pub fn chosen_source(request: &PageRequest<'_>) -> PageResult<Option<Source>> {
    let Some(name) = request.typed("source") else {
        return Ok(None);
    };
    let ignore_case = true;
    match Source::from_str(name, ignore_case) {
        Ok(source) => Ok(Some(source)),
        Err(_) => {
            let error = Error::invalid(format!("there is no source {name:?}"));
            request.blame("source", Err(error))
        }
    }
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
            source: chosen_source(request)?,
            ..SessionFilter::default()
        },
        folders,
        texts: &request.search_parts(),
        // The match after this page's last shows that there is a next page.
        max_matches: request.skipped(ROWS)? + ROWS + 1,
    };
    let selection = request.blame("q", sessions::select(&catalog, &wanted))?;
    let page = request.paged(selection.sessions, ROWS)?;
    request.render(&SessionsPage {
        request,
        problems,
        sessions: page.items,
        pager: page.pager,
    })
}

pub fn one(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let catalog = sessions::open_quietly(context)?;
    let session = sessions::find(&catalog, request.get("id"))?;
    let matching = sessions::turns_with_texts(&session, &request.search_parts());
    let matching = request.blame("q", matching)?;
    let mut page = request.paged(split_into_pages(matching.turns), 1)?;
    request.render(&SessionPage {
        request,
        session: &session,
        is_filtered: matching.is_filtered,
        has_job: jobs::existing(context, &session.header.id).is_ok(),
        turns: page.items.pop().unwrap_or_default(),
        pager: page.pager,
    })
}

/// A turn is kept on one page, unless it alone has more calls than a page takes.
fn split_into_pages(turns: Vec<NumberedTurn>) -> Vec<Vec<NumberedTurn>> {
    let mut pages = Vec::new();
    let mut page = Vec::new();
    let mut calls_on_page = 0;
    for mut numbered in turns {
        let has_room = calls_on_page + numbered.turn.tools.len() <= MAX_CALLS;
        if page.len() == MAX_TURNS || (!has_room && !page.is_empty()) {
            pages.push(mem::take(&mut page));
            calls_on_page = 0;
        }
        while numbered.turn.tools.len() > MAX_CALLS {
            pages.push(vec![take_first_page(&mut numbered)]);
        }
        calls_on_page += numbered.turn.tools.len();
        page.push(numbered);
    }
    pages.push(page);
    pages
}

/// Takes the prompt and one page of calls off a long turn, with the words that came among them.
fn take_first_page(numbered: &mut NumberedTurn) -> NumberedTurn {
    let rest = &mut numbered.turn;
    let word_bytes = rest.words_before(&rest.tools[MAX_CALLS - 1]).len();
    let turn = Turn {
        time: rest.time,
        user: mem::take(&mut rest.user),
        assistant: rest.assistant.drain(..word_bytes).collect(),
        tools: rest.tools.drain(..MAX_CALLS).collect(),
        ..Turn::default()
    };
    for tool in &mut rest.tools {
        tool.words_before = tool.words_before.saturating_sub(word_bytes);
    }
    NumberedTurn {
        number: numbered.number,
        turn,
    }
}
