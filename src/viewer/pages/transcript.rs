//! One session's transcript, a page at a time.

use std::mem;
use std::ptr;

use askama::Template;

use super::render::Problems;
use crate::job::SessionId;
use crate::ops::sessions::{self, NumberedTurn};
use crate::ops::{Reporter, commits};
use crate::text::safe;
use crate::text::time::Timestamp;
use crate::transcript::{Session, SessionScope, Step, ToolUse, Turn};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::{Link, Pager};
use crate::viewer::request::PageRequest;

/// A page of a transcript ends at so many turns or tool calls, so that a browser stays quick.
const MAX_TURNS: usize = 20;
const MAX_CALLS: usize = 200;

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    session: &'a Session<'a>,
    /// The files of this project that it edited.
    edited: Vec<String>,
    /// Whether only the turns that have the searched text are shown.
    is_filtered: bool,
    job: Option<Link>,
    /// The command that continues its work in another session.
    resume: String,
    turns: Vec<NumberedTurn>,
    found: Option<Found>,
    pager: Pager,
}

/// The turn or the call that a link leads to. Each field is an index into the one before.
#[derive(Clone, Copy)]
struct Found {
    page: usize,
    turn: usize,
    call: Option<usize>,
}

impl SessionPage<'_> {
    fn is_found_turn(&self, row: &NumberedTurn) -> bool {
        self.found
            .is_some_and(|found| found.call.is_none() && ptr::eq(&self.turns[found.turn], row))
    }

    fn is_found_call(&self, tool: &ToolUse) -> bool {
        let Some(found) = self.found else {
            return false;
        };
        let calls = &self.turns[found.turn].turn.tools;
        found.call.is_some_and(|call| ptr::eq(&calls[call], tool))
    }

    /// The link to a turn among its neighbours, which keeps the words of a search marked.
    fn link_to_turn(&self, row: &NumberedTurn) -> Link {
        let link = self.request.link("/session");
        link.with("id", &self.session.header.id)
            .with("turn", row.number)
            .with("mark", self.request.get("q"))
    }
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let catalog = sessions::open_quietly(context)?;
    let session = sessions::find(&catalog, request.get("id"))?;
    let matching = sessions::turns_with_texts(&session, &request.search_parts());
    let matching = request.blame("q", matching)?;
    let pages = split_into_pages(matching.turns);

    let scope = request.top().map(SessionScope::around);
    let mut problems = Problems::default();
    let mut found = None;
    if let Some(number) = request.parsed("turn")? {
        found = find_turn(&pages, number, request);
        if found.is_none() {
            problems.warn(format!("The session has no turn {number}."));
        }
    } else if let Some(path) = request.typed("edit")
        && let Some(scope) = &scope
    {
        found = find_last_edit(&pages, |file| {
            scope
                .repo_path(file, &session)
                .is_some_and(|file| file.as_str() == path)
        });
    } else if let Some(commit) = request.typed("commit")
        && let Some(time) = problems.attempt(commits::time_of_work(context, &session, commit))
    {
        found = find_work_until(&pages, time);
    }
    let mut page = request.paged_around(found.map(|found| found.page), pages, 1)?;

    let id = &session.header.id;
    let job = context.store()?.session_job_name(&SessionId::new(id));
    let mut edited = Vec::new();
    match scope {
        Some(scope) if scope.holds(&session) => edited = scope.edited_paths(&session),
        _ => request.is_about_elsewhere.set(true),
    }
    request.render(&SessionPage {
        request,
        problems,
        session: &session,
        edited,
        is_filtered: matching.is_filtered,
        job: request.link_if_job(job.as_str()),
        resume: request.command(&format!("jobs resume {}", safe::shell_word(id))),
        turns: page.items.pop().unwrap_or_default(),
        found,
        pager: page.pager,
    })
}

/// Each turn of each page, in order.
fn all_turns(pages: &[Vec<NumberedTurn>]) -> Vec<(Found, &NumberedTurn)> {
    let mut all = Vec::new();
    for (page, rows) in pages.iter().enumerate() {
        for (turn, row) in rows.iter().enumerate() {
            let call = None;
            all.push((Found { page, turn, call }, row));
        }
    }
    all
}

/// Of a turn that fills several pages, this finds the part with the most marked words.
fn find_turn(
    pages: &[Vec<NumberedTurn>],
    number: usize,
    request: &PageRequest<'_>,
) -> Option<Found> {
    let mut best = None;
    let mut most_marks = 0;
    for (place, row) in all_turns(pages) {
        if row.number != number {
            continue;
        }
        let texts = row.turn.searchable_texts();
        let marks: usize = texts
            .map(|text| request.marks().places_in(text).len())
            .sum();
        if best.is_none() || marks > most_marks {
            best = Some(place);
            most_marks = marks;
        }
    }
    best
}

fn find_last_edit(pages: &[Vec<NumberedTurn>], is_wanted: impl Fn(&str) -> bool) -> Option<Found> {
    for (place, row) in all_turns(pages).into_iter().rev() {
        let call = row.turn.tools.iter().rposition(|tool| {
            let mut files = tool.edits.iter().chain(&tool.shell_edits);
            tool.has_taken_effect() && files.any(|file| is_wanted(file))
        });
        if call.is_some() {
            return Some(Found { call, ..place });
        }
    }
    None
}

/// The last call up to a time that commits or edits, or else the turn that was running then.
fn find_work_until(pages: &[Vec<NumberedTurn>], until: Timestamp) -> Option<Found> {
    let mut last_turn = None;
    let mut last_call = None;
    for (place, row) in all_turns(pages) {
        if row.turn.time.is_some_and(|time| time <= until) {
            last_turn = Some(place);
        }
        for (index, tool) in row.turn.tools.iter().enumerate() {
            let edits = !tool.edits.is_empty() || !tool.shell_edits.is_empty();
            if (tool.makes_commits() || edits) && tool.time.is_some_and(|time| time <= until) {
                let call = Some(index);
                last_call = Some(Found { call, ..place });
            }
        }
    }
    last_call.or(last_turn)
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
