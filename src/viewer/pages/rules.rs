//! The user's rules, and the instructions that could become ones.

use askama::Template;

use super::render::Problems;
use crate::ops::rules;
use crate::rule::{Rule, Suggestion};
use crate::text::safe;
use crate::viewer::http_error::PageResult;
use crate::viewer::request::PageRequest;

#[derive(Template)]
#[template(path = "rules.html")]
struct RulesPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    rules: Vec<Rule>,
    /// Finding them reads hundreds of transcripts, so they must be asked for.
    suggestions: Option<Vec<Suggestion>>,
}

impl RulesPage<'_> {
    fn command(&self, verb: &str, argument: &str) -> String {
        let dashes = if argument.starts_with('-') { "-- " } else { "" };
        let argument = safe::shell_word(argument);
        self.request
            .command(&format!("rule {verb} {dashes}{argument}"))
    }
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    let context = &request.context;
    let mut problems = Problems::default();
    let rules = rules::list(context, &mut problems)?;
    let mut suggestions = None;
    if request.typed("suggest").is_some() {
        suggestions = Some(rules::suggest(context, &mut problems)?);
    }
    request.render(&RulesPage {
        request,
        problems,
        rules,
        suggestions,
    })
}
