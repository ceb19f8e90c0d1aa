//! What a job is about, and which job a user who says "continue" means.

use std::cmp::Reverse;

use super::pin::Pin;
use super::pin_file::PinFile;
use super::{Job, PINNED};
use crate::error::Result;
use crate::store::snapshot::Snapshot;
use crate::text::{instructions, quote, sentences};

const MAX_TITLE_BYTES: usize = 80;
/// A job whose first so many pins say nothing has no title.
pub const MAX_PINS_BEFORE_TASK: usize = 10;

/// The start of the first pin that says what the work is, redacted and on one line.
pub(super) fn of(pins: &[Pin], file: &Snapshot) -> Result<Option<String>> {
    for pin in pins.iter().take(MAX_PINS_BEFORE_TASK) {
        let text = pin.read_text(Some(file))?;
        if instructions::names_work(&text) {
            return Ok(Some(opening_of(&text)));
        }
    }
    Ok(None)
}

fn opening_of(prompt: &str) -> String {
    let start = quote::excerpt(prompt, 4 * MAX_TITLE_BYTES);
    let mut lines: Vec<&str> = start
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    // After "Implement the following plan:", the plan's heading says more.
    if let [first, second, ..] = lines[..]
        && first.ends_with(':')
        && second.starts_with("# ")
    {
        lines = vec![second.trim_start_matches("# ")];
    }
    let text = sentences::without_marks(&lines.join(" "));
    let words: Vec<&str> = text.split_whitespace().collect();
    quote::cut(&words.join(" "), MAX_TITLE_BYTES).into_owned()
}

impl Job<'_> {
    /// Whether it has work in it. That of a session whose user only said "continue" has none.
    fn is_worth_resuming(&self) -> Result<bool> {
        /// An agent takes about so many steps to find the job that it should resume.
        const MAX_SEARCHING_ACTIONS: u64 = 5;

        let mut has_pins = false;
        let mut has_title = false;
        if let Some(file) = self.snapshot(PINNED)? {
            let pins = PinFile::scan(&file)?.pins;
            has_pins = !pins.is_empty();
            has_title = of(&pins, &file)?.is_some();
        }
        let min_actions = if has_pins { MAX_SEARCHING_ACTIONS } else { 0 };
        // A job that came with the repository is nobody's unfinished work on this machine.
        Ok((has_title || self.actions()? > min_actions) && !self.has_tracked_file()?)
    }
}

/// Of `jobs`, the one with work in it that was written to last.
pub fn latest_to_resume(mut jobs: Vec<Job<'_>>) -> Option<Job<'_>> {
    jobs.sort_by_cached_key(|job| Reverse(job.last_written()));
    // A job that cannot be read cannot be resumed either.
    let mut jobs = jobs.into_iter();
    jobs.find(|job| job.is_worth_resuming().unwrap_or(false))
}
