//! Sessions by time, and one session's transcript.

use askama::Template;
use clap::ValueEnum;

use super::Problems;
use crate::error::Error;
use crate::text::redact::redact;
use crate::transcript::{Detail, Session, SessionCatalog, SessionScope, Source, Turn};
use crate::viewer::markdown;
use crate::viewer::request::{Fault, Pager, Shown, Visit, render};

const ROWS: usize = 30;
/// A page of a transcript ends at so many turns or tool calls.
const TURNS: usize = 20;
const CALLS: usize = 200;

#[derive(Template)]
#[template(path = "sessions.html")]
struct List<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    sessions: Vec<Session<'a>>,
    pager: Pager,
}

#[derive(Template)]
#[template(path = "session.html")]
struct One<'a> {
    v: &'a Visit<'a>,
    session: &'a Session<'a>,
    is_filtered: bool,
    has_job: bool,
    turns: Vec<(usize, Turn)>,
    pager: Pager,
}

pub fn source(v: &Visit<'_>) -> Shown<Option<Source>> {
    let parse = |name| {
        Source::from_str(name, true)
            .map_err(|_| Fault::bad(Error::new(format!("there is no source {name:?}"))))
    };
    v.typed("source").map(parse).transpose()
}

pub fn source_names() -> Vec<String> {
    Source::value_variants()
        .iter()
        .map(Source::to_string)
        .collect()
}

pub fn list(v: &Visit<'_>) -> Shown {
    let (library, source) = (SessionCatalog::open(&v.store()?, &v.site.env), source(v)?);
    let (mut sessions, scope) = (library.sessions(), SessionScope::around(v.site.env.cwd()?));
    sessions.retain(|session| {
        source.is_none_or(|source| session.source == source)
            && (v.typed("all").is_some() || scope.holds(session))
    });
    if let Some(text) = v.typed("q") {
        sessions =
            Session::search(sessions, text, v.skipped(ROWS)? + ROWS + 1).map_err(Fault::bad)?;
    }
    let (sessions, pager) = v.paged(sessions, ROWS)?;
    render(&List {
        v,
        problems: Problems(library.warnings()),
        sessions,
        pager,
    })
}

/// A turn with more calls than a page takes goes on over the next, and has its reply on the last.
fn pages(turns: Vec<(usize, Turn)>) -> Vec<Vec<(usize, Turn)>> {
    let (mut pages, mut page, mut room) = (Vec::new(), Vec::new(), CALLS);
    for (number, mut turn) in turns {
        if page.len() == TURNS || (turn.tools.len() > room && !page.is_empty()) {
            pages.push(std::mem::take(&mut page));
            room = CALLS;
        }
        let mut calls = std::mem::take(&mut turn.tools).into_iter();
        while calls.len() > CALLS {
            let (user, tools) = (
                std::mem::take(&mut turn.user),
                calls.by_ref().take(CALLS).collect(),
            );
            pages.push(vec![(
                number,
                Turn {
                    user,
                    tools,
                    time: turn.time,
                    ..Turn::default()
                },
            )]);
        }
        room -= calls.len();
        page.push((
            number,
            Turn {
                tools: calls.collect(),
                ..turn
            },
        ));
    }
    pages.push(page);
    pages
}

pub fn one(v: &Visit<'_>) -> Shown {
    let store = v.store()?;
    let library = SessionCatalog::open(&store, &v.site.env);
    let session = &library.find(v.get("id")).map_err(Fault::missing)?;
    let turns = session.turns(Detail::Full)?;
    let first = usize::from(turns.first().is_some_and(|turn| !turn.user.is_empty()));
    let mut turns: Vec<_> = (first..).zip(turns).collect();
    let has_text = v
        .typed("q")
        .map(Turn::finder)
        .transpose()
        .map_err(Fault::bad)?;
    // A session that was found by its title or its id has no such turn.
    let is_filtered = has_text
        .as_ref()
        .is_some_and(|has_text| turns.iter().any(|(_, turn)| has_text(turn)));
    turns.retain(|(_, turn)| {
        !is_filtered || has_text.as_ref().is_some_and(|has_text| has_text(turn))
    });
    let (mut page, pager) = v.paged(pages(turns), 1)?;
    let turns = page.pop().unwrap_or_default();
    render(&One {
        v,
        session,
        is_filtered,
        has_job: store.existing_job(&session.header.id).is_ok(),
        turns,
        pager,
    })
}
