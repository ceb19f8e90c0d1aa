//! A commit note made without a model: the request, what was tried, what worked and what is open.
//!
//! It has the sections that a model is asked for. All of it is redacted.

mod attempts;
mod requests;
mod statements;

use std::collections::HashSet;

pub use self::requests::is_routine;
use super::commit_turns::CommitTurns;

/// A longer section keeps half this many bullets from each end.
const MAX_BULLETS: usize = 8;
/// What the agent gave up takes at most this many of a session's bullets, the last ones.
const MAX_TURNING_POINTS: usize = 4;

pub fn note_body(sessions: &[CommitTurns]) -> String {
    let mut done = Vec::new();
    let mut stuck = Vec::new();
    let mut open = Vec::new();
    for session in sessions {
        done.extend(requests::bullets(session));
        if let Some(closing) = statements::closing(session) {
            done.push(format!(
                "Closing statement: {}",
                statements::shortened(closing)
            ));
            open.extend(statements::unfinished_work(closing));
        }
        let attempts = attempts::of(session.tools());
        done.extend(attempts.passed);
        stuck.extend(attempts.failures);
        open.extend(attempts.still_failing);
        let mut points = statements::turning_points(session);
        stuck.extend(points.drain(points.len().saturating_sub(MAX_TURNING_POINTS)..));
    }
    let sections = [
        section("What was done", done),
        section("Where it got stuck", stuck),
        section("Open", open),
    ];
    sections.join("\n").trim_end().to_owned()
}

fn section(title: &str, bullets: Vec<String>) -> String {
    let bullets = both_ends(without_repeats(bullets));
    let mut text = format!("## {title}\n\n");
    if bullets.is_empty() {
        text += "Nothing recorded.\n";
    }
    for bullet in bullets {
        text += &format!("- {bullet}\n");
    }
    text
}

fn without_repeats(bullets: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for bullet in bullets {
        if seen.insert(bullet.clone()) {
            distinct.push(bullet);
        }
    }
    distinct
}

/// The first bullets say how the work began, and the last ones how it ended.
fn both_ends(mut bullets: Vec<String>) -> Vec<String> {
    let left_out = bullets.len().saturating_sub(MAX_BULLETS);
    if left_out > 0 {
        let middle = MAX_BULLETS / 2;
        bullets.splice(middle..middle + left_out, [format!("({left_out} more)")]);
    }
    bullets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::{CallKind, ToolUse, Turn};

    /// A command, which has failed if it has an error.
    fn command(text: &str, error: Option<&str>) -> ToolUse {
        ToolUse {
            command: Some(text.to_owned()),
            kind: CallKind::Check,
            error: error.map(str::to_owned),
            failed: error.is_some(),
            ..ToolUse::default()
        }
    }

    #[test]
    fn a_note_has_the_request_the_failures_and_what_is_open() {
        let turn = Turn {
            user: "Add\nretries".to_owned(),
            assistant: "Added them. The docs are still missing.".to_owned(),
            tools: vec![
                command("cargo test", Some("error: no method")),
                command("make docs", Some("no rule")),
                command("pytest", Some("not found")),
                command("uv run pytest", None),
                command("cargo test", None),
            ],
            ..Turn::default()
        };
        let expected = "\
## What was done

- Asked: Add retries
- Closing statement: Added them. The docs are still missing.
- Passed in the end: `uv run pytest`, `cargo test`

## Where it got stuck

- `cargo test` failed, and passed later: error: no method
- `make docs` failed: no rule
- `pytest` failed: not found; `uv run pytest` worked

## Open

- The docs are still missing.
- `make docs` was last seen failing";
        assert_eq!(
            note_body(&[CommitTurns {
                turns: vec![turn],
                earlier_request: None
            }]),
            expected
        );
    }

    #[test]
    fn a_section_keeps_distinct_bullets_from_both_ends() {
        let cases = [
            ("", "Nothing recorded.\n"),
            ("aba", "- a\n- b\n"),
            (
                "abcdefghijk",
                "- a\n- b\n- c\n- d\n- (3 more)\n- h\n- i\n- j\n- k\n",
            ),
        ];
        for (letters, expected) in cases {
            let bullets = letters.chars().map(String::from).collect();
            assert_eq!(section("T", bullets), format!("## T\n\n{expected}"));
        }
    }
}
