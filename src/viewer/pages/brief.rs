//! `brief`, as an agent would get it.

use askama::Template;

use super::render::Problems;
use crate::leads::{self, Brief, BriefRequest};
use crate::ops::{Reporter, brief};
use crate::viewer::http_error::PageResult;
use crate::viewer::request::PageRequest;

/// Whoever looks on is none of the agents, so no activity is left out as their own.
const ONLOOKER: &str = "the viewer";

#[derive(Template)]
#[template(path = "brief.html")]
struct BriefPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    page: Brief,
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

    let page = request.at_top(|context| brief::page(context, &question, leads::DEFAULT_BUDGET))?;
    let page = request.blame("path", page)?;

    let mut problems = Problems {
        messages: page.notices.clone(),
    };
    brief::warn_of_losses(&request.context, &mut problems);
    for failure in &page.failed {
        problems.warn(format!("{} failed: {}", failure.part, failure.error));
    }
    request.render(&BriefPage {
        request,
        problems,
        page,
    })
}
