//! The commands that failed, and those that worked in the end.

use std::collections::HashSet;

use super::super::summary;
use crate::hosts::common::shell;
use crate::text::safe;
use crate::transcript::{CallKind, ToolUse};

/// Each failure is compared with every later call, so only a session's last so many are looked at.
const MAX_FAILURES: usize = 100;
/// A command that replaces one that failed comes within so many calls.
const MAX_CALLS_TO_REPLACEMENT: usize = 12;
const MAX_PASSED_CHECKS: usize = 3;
const MAX_COMMAND_BYTES: usize = 150;
/// This leaves room for escapes in a command that has been cut already.
const MAX_CODE_SPAN_BYTES: usize = MAX_COMMAND_BYTES + 20;

#[derive(Default)]
pub struct Attempts {
    /// A bullet for each failure.
    pub failures: Vec<String>,
    /// A bullet for each check whose last run failed.
    pub still_failing: Vec<String>,
    /// The last checks that passed, as one bullet.
    pub passed: Option<String>,
}

/// A command, as what it comes down to.
struct Run<'a> {
    call: &'a ToolUse,
    gists: Vec<String>,
    /// Whether a file was edited after it, which may have mended its fault.
    has_later_edit: bool,
}

impl<'a> Run<'a> {
    fn all_of(calls: &[&'a ToolUse]) -> Vec<Self> {
        let last_edit = calls.iter().rposition(|call| !call.edits.is_empty());
        let mut runs = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let gists = shell::gists(call.command.as_deref().unwrap_or_default());
            if !gists.is_empty() {
                runs.push(Self {
                    call,
                    gists,
                    has_later_edit: last_edit > Some(index),
                });
            }
        }
        runs
    }

    fn shown(&self) -> String {
        let line = summary::one_line(&self.gists.join("; "), MAX_COMMAND_BYTES);
        safe::code(&line, MAX_CODE_SPAN_BYTES)
    }

    fn is_check(&self) -> bool {
        self.call.kind == CallKind::Check
    }

    fn has_passed(&self) -> bool {
        !self.call.went_wrong()
    }

    fn covers(&self, earlier: &Self) -> bool {
        let mut gists = earlier.gists.iter();
        gists.all(|gist| self.gists.iter().any(|own| shell::covers(own, gist)))
    }

    /// Whether it is another way to the same end: both have nearly all of the shorter one's words.
    fn resembles(&self, earlier: &Self) -> bool {
        let own = self.words();
        let theirs = earlier.words();
        let shared = own.intersection(&theirs).count();
        let min_shared = if self.is_check() { 1 } else { 2 };
        self.is_check() == earlier.is_check()
            && shared >= min_shared
            && 4 * shared >= 3 * own.len().min(theirs.len())
    }

    fn words(&self) -> HashSet<&str> {
        let words = self.gists.iter().flat_map(|gist| gist.split_whitespace());
        words
            .filter(|word| word.contains(char::is_alphabetic) && *word != "run")
            .collect()
    }
}

pub fn of<'a>(calls: impl Iterator<Item = &'a ToolUse>) -> Attempts {
    let runs = Run::all_of(&Vec::from_iter(calls));
    let failed: Vec<usize> = (0..runs.len())
        .filter(|&index| !runs[index].has_passed())
        .collect();
    let mut attempts = Attempts {
        passed: passed_checks(&runs),
        ..Attempts::default()
    };
    let mut seen_errors = HashSet::new();
    for &index in &failed[failed.len().saturating_sub(MAX_FAILURES)..] {
        let run = &runs[index];
        let later = &runs[index + 1..];
        let mut passes = later.iter().filter(|later| later.has_passed());
        let has_passed = passes.any(|later| later.covers(run));
        // A push that went through the second time, or a failure with no cause, teaches nothing.
        if !run.is_check() && (has_passed || run.call.error.is_none()) {
            continue;
        }
        let mut text = format!("{} failed", run.shown());
        if has_passed {
            text += ", and passed later";
        }
        if let Some(error) = &run.call.error {
            text += &format!(": {error}");
        }
        let mut next_calls = later.iter().take(MAX_CALLS_TO_REPLACEMENT);
        let replacement = next_calls.find(|next| next.has_passed() && next.resembles(run));
        let was_run_again = later.iter().any(|later| later.covers(run));
        if !has_passed && let Some(replacement) = replacement {
            text += &format!("; {} worked", replacement.shown());
        } else if run.is_check() && !was_run_again && !run.has_later_edit {
            let bullet = format!("{} was last seen failing", run.shown());
            attempts.still_failing.push(bullet);
        }
        if run.call.error.is_none() || seen_errors.insert(&run.call.error) {
            attempts.failures.push(text);
        }
    }
    attempts
}

fn passed_checks(runs: &[Run<'_>]) -> Option<String> {
    let mut seen = HashSet::new();
    let mut shown = Vec::new();
    for run in runs.iter().rev().filter(|run| run.is_check()) {
        let is_last_run = run.gists.iter().any(|gist| !seen.contains(gist));
        seen.extend(&run.gists);
        if is_last_run && run.has_passed() && shown.len() < MAX_PASSED_CHECKS {
            shown.push(run.shown());
        }
    }
    shown.reverse();
    (!shown.is_empty()).then(|| format!("Passed in the end: {}", shown.join(", ")))
}
