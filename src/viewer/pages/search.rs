//! `recall`, behind the search box that every page has.

use askama::Template;
use clap::ValueEnum;

use super::render::Problems;
use crate::ops::recall::{self, RecallRequest};
use crate::recall::{Hit, Kind, page};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;

const ROWS: usize = 20;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    hits: Vec<Hit>,
    /// What to try if there are no hits. Before anything is typed, there is nothing to say.
    advice: Option<String>,
    pager: Pager,
}

pub fn kind_names() -> Vec<String> {
    Kind::value_variants().iter().map(Kind::to_string).collect()
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    let mut shown = SearchPage {
        request,
        problems: Problems::default(),
        hits: Vec::new(),
        advice: None,
        pager: Pager::default(),
    };
    let kind = request.chosen::<Kind>("kind")?;
    let since = request.parsed("since")?;
    let Some(text) = request.typed("q") else {
        return request.render(&shown);
    };
    let file = request.typed("file").map(str::to_owned);
    let asked = RecallRequest {
        text,
        kinds: kind.as_slice(),
        files: file.as_slice(),
        since,
        is_everywhere: request.typed("all").is_some(),
        // The result after this page's last shows that there is a next page.
        limit: Some(request.skipped(ROWS)? + ROWS + 1),
    };
    let recalled =
        request.at_top(|context| recall::search(context, &asked, &mut shown.problems))?;
    let recalled = request.blame(if file.is_some() { "file" } else { "q" }, recalled)?;
    let hits = request.paged(recalled.found.hits, ROWS)?;
    shown.hits = hits.items;
    shown.pager = hits.pager;
    shown.advice = Some(page::nothing_fits(&recalled.request));
    request.render(&shown)
}
