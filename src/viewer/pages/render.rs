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
        // Making the page has shown which of its words may be the ids of commits and sessions.
        if self.look_up_ids() {
            html = page.render();
        }
        let html = html.map_err(|cause| Error::caused_by("cannot make the page", cause))?;
        let html = without_colours(&html.replace("\r\n", "\n"));
        // Characters that would reorder or hide what is displayed are spelled out here, once for
        // all the places that they may have come from.
        Ok(safe::lines(&html).into_owned())
    }
}

/// Drops the codes that colour text in a terminal. No other sequence is dropped, since some run on
/// to an end that may never come, and would take the page's own markup with them.
fn without_colours(html: &str) -> String {
    let mut stretches = html.split("\u{1b}[");
    let mut kept = stretches.next().unwrap_or_default().to_owned();
    for stretch in stretches {
        let after_numbers =
            stretch.trim_start_matches(|sign: char| sign.is_ascii_digit() || sign == ';');
        if let Some(rest) = after_numbers.strip_prefix(['m', 'K']) {
            kept += rest;
        } else {
            kept += "\u{1b}[";
            kept += stretch;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_colours_are_dropped() {
        let cases = [
            ("a \u{1b}[1;31mFAILED\u{1b}[0m\u{1b}[K.", "a FAILED."),
            ("\u{1b}[3</p><em>", "\u{1b}[3</p><em>"),
            ("\u{1b}]0;title</p>", "\u{1b}]0;title</p>"),
        ];
        for (html, expected) in cases {
            assert_eq!(without_colours(html), expected);
        }
    }
}
