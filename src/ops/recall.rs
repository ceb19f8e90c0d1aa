//! Searching the past.

use super::{Reporter, sessions};
use crate::context::Context;
use crate::error::Result;
use crate::recall::{self, Found, Kind, Request};
use crate::text::safe;
use crate::text::time::When;
use crate::workspace::Workspace;

pub struct RecallRequest<'a> {
    pub text: &'a str,
    pub kinds: &'a [Kind],
    /// Files, folders and globs, as the user typed them.
    pub files: &'a [String],
    pub since: Option<When>,
    pub is_everywhere: bool,
    pub limit: Option<usize>,
}

pub struct Recalled<'a> {
    pub request: Request<'a>,
    pub found: Found,
}

impl Recalled<'_> {
    pub fn page(&self, context: &Context<'_>, budget: usize) -> String {
        recall::page::text(&self.found, &self.request, budget, context.now)
    }
}

/// What a literal search says when it has found nothing.
pub fn suggestion(context: &Context<'_>, text: &str) -> Result<String> {
    /// A longer text is a paste, and its start will do.
    const MAX_REPEATED_BYTES: usize = 100;
    let text = text.trim_start_matches('-');
    let text = safe::one_line(&text[..text.floor_char_boundary(MAX_REPEATED_BYTES)]);
    let command = context
        .store()?
        .command(&format!("recall {}", safe::shell_word(&text)));
    Ok(format!("`{command}` finds its words in any order and form"))
}

pub fn search<'a>(
    context: &Context<'_>,
    asked: &RecallRequest<'a>,
    reporter: &mut impl Reporter,
) -> Result<Recalled<'a>> {
    let workspace = Workspace::new(context.store()?, context.env.cwd()?);
    let request = Request {
        text: asked.text,
        kinds: asked.kinds,
        files: workspace.targets(asked.files)?,
        since: asked.since.map(|when| when.resolve(context.now)),
        is_everywhere: asked.is_everywhere,
        limit: asked.limit.unwrap_or(recall::DEFAULT_LIMIT),
    };
    let catalog = sessions::open_quietly(context)?;
    let mut found = recall::search(context, &catalog, &request)?;
    for warning in found.warnings.drain(..) {
        reporter.warn(warning);
    }
    Ok(Recalled { request, found })
}
