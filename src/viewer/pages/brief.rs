//! `brief`, as an agent would get it.

use askama::Template;

use super::render::Problems;
use crate::leads::{self, Brief, BriefRequest};
use crate::ops::{Reporter, brief};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::Pager;
use crate::viewer::request::PageRequest;

/// Whoever looks on is none of the agents, so no activity is left out as their own.
const ONLOOKER: &str = "the viewer";

const ROWS: usize = 50;

/// A page of one kind of lead has room for thousands.
const BUDGET_FOR_ONE_KIND: usize = 8 << 20;

#[derive(Template)]
#[template(path = "brief.html")]
struct BriefPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    page: Brief,
    pager: Pager,
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    let mut question = BriefRequest {
        paths: Vec::new(),
        task: request.get("task").to_owned(),
        agent: Some(ONLOOKER.to_owned()),
        diff: request.typed("diff").is_some(),
    };
    if let Some(path) = request.typed("path") {
        question.paths.push(path.to_owned());
    }

    let kind = request.typed("kind");
    let budget = match kind {
        Some(_) => BUDGET_FOR_ONE_KIND,
        None => leads::DEFAULT_BUDGET,
    };
    let page = request.at_top(|context| brief::page(context, &question, budget))?;
    let mut page = request.blame("path", page)?;
    let mut pager = Pager::default();
    if let Some(kind) = kind {
        page.items.retain(|lead| lead.kind.name() == kind);
        page.left_out.retain(|left| left.kind.name() == kind);
        let leads = request.paged(page.items, ROWS)?;
        page.items = leads.items;
        pager = leads.pager;
    }

    let mut problems = Problems {
        messages: page.notices.clone(),
    };
    // That notice names a command, and the page has a link in its place.
    problems
        .messages
        .retain(|notice| !notice.starts_with(leads::OTHER_COMMITS));
    brief::warn_of_losses(&request.context, &mut problems);
    for failure in &page.failed {
        problems.warn(format!("{} failed: {}", failure.part, failure.error));
    }
    request.render(&BriefPage {
        request,
        problems,
        page,
        pager,
    })
}
