//! A suppression that is still in the code, and the page that lists them.

use serde::{Deserialize, Serialize};

use crate::text::page::{DEFAULT_BYTES, Keep, Page};
use crate::text::time::{Day, Timestamp, rough};
use crate::text::{self, budget, safe};

/// Room for the closing line, which counts what is left out.
const FOOTER_BYTES: usize = 60;
const MAX_PATH_BYTES: usize = 120;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suppression {
    pub file: String,
    pub line: usize,
    /// The name of its rule.
    pub kind: String,
    pub test_skip: bool,
    /// The start of its line, with any secret redacted.
    pub content: String,
    /// The day and the commit that first put it there. In a shallow clone it may be older.
    pub since: String,
    pub sha: String,
    /// How often this very suppression was taken away and put back.
    pub resilenced: u32,
}

impl Suppression {
    pub fn time(&self) -> Option<Timestamp> {
        let day: Day = self.since.parse().ok()?;
        Some(day.start_in_utc())
    }

    fn page_row(&self, now: Timestamp) -> String {
        let Self {
            line,
            kind,
            since,
            sha,
            ..
        } = self;
        let file = safe::one_line(&self.file);
        let file = budget::cut_start(&file, MAX_PATH_BYTES);
        let age = match self.time() {
            Some(time) => rough(now.seconds_since(time)),
            None => String::new(),
        };
        let again = match self.resilenced {
            0 => String::new(),
            times => format!(", silenced again {times}×"),
        };
        format!("{file}:{line} {kind} since {since} ({age}, {sha}{again})\n")
    }
}

/// A total, and the first `max_rows` of `suppressions`, which are the oldest.
pub fn page(suppressions: &[Suppression], max_rows: usize, now: Timestamp) -> String {
    let total = text::count(suppressions.len() as u64, "live suppression");
    let skips = suppressions
        .iter()
        .filter(|suppression| suppression.test_skip)
        .count();
    let header = format!("{total}, of which {skips} skip tests\n");
    let mut page = Page::new(DEFAULT_BYTES, Keep::First).reserving(header.len() + FOOTER_BYTES);
    page.fill(
        suppressions
            .iter()
            .take(max_rows)
            .map(|suppression| suppression.page_row(now)),
    );
    let footer = match suppressions.len() - page.shown() {
        0 => String::new(),
        left_out => {
            format!("{left_out} newer left out; `ctxlog history audit --json` prints all\n")
        }
    };
    format!("{header}{}{footer}", page.into_text())
}
