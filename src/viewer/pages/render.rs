//! What every page does: gathering its problems, and turning its template into HTML.

use askama::Template;

use crate::error::Error;
use crate::ops::Reporter;
use crate::text::safe;
use crate::viewer::http_error::PageResult;
use crate::viewer::request::PageRequest;

/// What went wrong in parts of a page, while the others still show.
#[derive(Default)]
pub struct Problems {
    pub messages: Vec<String>,
}

impl Reporter for Problems {
    fn warn(&mut self, warning: String) {
        self.messages.push(warning);
    }

    fn fail(&mut self, error: Error) {
        self.warn(error.in_full("; "));
    }
}

impl PageRequest<'_> {
    pub(super) fn render(&self, page: &impl Template) -> PageResult {
        let mut html = page.render();
        // Making the page has shown which of its words may be commits' ids.
        if self.look_up_commits() {
            html = page.render();
        }
        let html = html.map_err(|cause| Error::caused_by("cannot make the page", cause))?;
        // Characters that would reorder or hide what is displayed are spelled out here, once for
        // all the places that they may have come from.
        Ok(safe::lines(&html.replace("\r\n", "\n")).into_owned())
    }
}
