//! A commit note made without a model, from the requests, the failures and the closing statement.
//!
//! It has the sections that a model is asked for. All of it is redacted.

use std::collections::HashSet;

use super::commit_turns::CommitTurns;
use super::summary;
use crate::text::redact::redact;
use crate::text::{budget, safe};
use crate::transcript::ToolUse;

/// A longer section keeps half this many bullets from each end.
const MAX_BULLETS: usize = 8;
/// Each failure is compared with every later call, so only so many of a session's are looked at.
const MAX_FAILURES: usize = 100;

const MAX_REQUEST_BYTES: usize = 500;
const MAX_CLOSING_BYTES: usize = 1000;
const MAX_SENTENCE_BYTES: usize = 300;
/// This leaves room for escapes in a call that has been cut already.
const MAX_CODE_SPAN_BYTES: usize = summary::MAX_CALL_BYTES + 20;

/// A sentence of the closing statement that has one of these speaks of unfinished work.
const UNFINISHED_PHRASES: &[&str] = &[
    "todo",
    "not yet",
    "still ",
    "remain",
    "follow-up",
    "follow up",
    "left ",
    "next step",
    "untested",
    "did not",
    "didn't",
    "could not",
    "couldn't",
    "open question",
];

pub fn note_body(sessions: &[CommitTurns]) -> String {
    let mut done = Vec::new();
    let mut stuck = Vec::new();
    let mut open = Vec::new();
    for session in sessions {
        done.extend(requests(session));
        stuck.extend(failures(session));
        if let Some(closing) = closing_statement(session) {
            done.push(format!("Closing statement: {}", end_of(closing)));
            open.extend(unfinished_work(closing));
        }
    }
    let sections = [
        section("What was done", done),
        section("Where it got stuck", stuck),
        section("Open", open),
    ];
    sections.join("\n").trim_end().to_owned()
}

fn requests(session: &CommitTurns) -> impl Iterator<Item = String> {
    let prompted_turns = session.turns.iter().filter(|turn| !turn.user.is_empty());
    prompted_turns.map(|turn| {
        let request = summary::one_line(&turn.user, MAX_REQUEST_BYTES);
        format!("Asked: {request}")
    })
}

fn failures(session: &CommitTurns) -> Vec<String> {
    let tools: Vec<&ToolUse> = session.tools().collect();
    let failed = tools.iter().enumerate().filter(|(_, tool)| tool.failed);
    failed
        .take(MAX_FAILURES)
        .map(|(index, tool)| describe_failure(tool, &tools[index + 1..]))
        .collect()
}

fn describe_failure(tool: &ToolUse, later_tools: &[&ToolUse]) -> String {
    let call = safe::code(&summary::call(tool), MAX_CODE_SPAN_BYTES);
    let mut text = format!("{call} failed");
    let mut successes = later_tools.iter().filter(|later| !later.failed);
    if successes.any(|later| is_same_call(later, tool)) {
        text += ", and passed later";
    }
    let error = summary::error_line(&tool.output);
    if !error.is_empty() {
        text += &format!(": {error}");
    }
    text
}

fn is_same_call(first: &ToolUse, second: &ToolUse) -> bool {
    first.name == second.name && first.command == second.command && first.edits == second.edits
}

/// The agent's last reply.
fn closing_statement(session: &CommitTurns) -> Option<&str> {
    let mut replies = session.turns.iter().map(|turn| turn.assistant.as_str());
    replies.rfind(|reply| !reply.is_empty())
}

/// A reply holds all that the agent wrote during a turn, and its conclusion comes last.
fn end_of(reply: &str) -> String {
    let redacted = redact(reply);
    let end = budget::cut_start(&redacted, MAX_CLOSING_BYTES);
    summary::one_line(&end, MAX_CLOSING_BYTES)
}

fn unfinished_work(closing: &str) -> Vec<String> {
    closing
        .lines()
        .flat_map(|line| line.split_inclusive(". "))
        .filter(|sentence| speaks_of_unfinished_work(sentence))
        .map(|sentence| sentence.trim_start_matches(['-', '*', ' ']))
        .map(|sentence| summary::one_line(sentence, MAX_SENTENCE_BYTES))
        .collect()
}

fn speaks_of_unfinished_work(sentence: &str) -> bool {
    let lowercase = sentence.to_lowercase();
    let mut phrases = UNFINISHED_PHRASES.iter();
    phrases.any(|phrase| lowercase.contains(phrase))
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
    use crate::transcript::Turn;

    /// A command, which has failed if it has an error.
    fn command(text: &str, error: Option<&str>) -> ToolUse {
        ToolUse {
            command: Some(text.to_owned()),
            output: error.unwrap_or_default().to_owned(),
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
                command("make", Some("")),
                command("cargo test", None),
            ],
            ..Turn::default()
        };
        let expected = "\
## What was done

- Asked: Add retries
- Closing statement: Added them. The docs are still missing.

## Where it got stuck

- `cargo test` failed, and passed later: error: no method
- `make` failed

## Open

- The docs are still missing.";
        assert_eq!(note_body(&[CommitTurns { turns: vec![turn] }]), expected);
    }

    #[test]
    fn unfinished_work_is_picked_by_the_sentence() {
        let cases = [
            ("All done. Tests pass.", vec![]),
            ("Done. I DIDN'T run it. Bye.", vec!["I DIDN'T run it."]),
            ("- TODO: docs\n* fixed a", vec!["TODO: docs"]),
            ("It is a distillation.", vec![]),
        ];
        for (closing, expected) in cases {
            assert_eq!(unfinished_work(closing), expected, "{closing}");
        }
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
