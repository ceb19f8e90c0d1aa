//! What the agent said: how things were left, what it gave up and why, and what is open.

use super::super::commit_turns::CommitTurns;
use super::super::summary;
use crate::text::redact::redact;
use crate::text::sentences;
use crate::transcript::{Step, Turn};

const MAX_CLOSING_BYTES: usize = 1000;
const MAX_SENTENCE_BYTES: usize = 300;
const MAX_POINT_BYTES: usize = 400;
/// "Let me try a different approach" alone says neither what nor why.
const MIN_POINT_WORDS: usize = 12;
/// A message this long says more than that a commit was made, whatever it begins with.
const MIN_REPORT_BYTES: usize = 300;

/// A short message with one of these near its start only reports a commit or a push.
const ROUTINE_WORDS: &[&str] = &["commit", "push", "staged", "merged", "working tree"];
/// A message that is no more than one of these says nothing.
const EMPTY_MESSAGES: &[&str] = &["done", "all done", "ok", "all set"];

/// A sentence with one of these says that something was tried and given up.
const GIVING_UP: &[&str] = &[
    "didn't work",
    "did not work",
    "doesn't work",
    "does not work",
    "won't work",
    "didn't help",
    "did not help",
    "different approach",
    "another approach",
    "simpler approach",
    "that approach",
    "i tried",
    "i'll revert",
    "let me revert",
    "i reverted",
    "reverting",
    "backed out",
    "gave up",
    "giving up on",
    "abandon",
    "dead end",
    "ruled out",
    "i was wrong",
];
/// A sentence with one of these gives the cause of a fault.
const CAUSES: &[&str] = &[
    "root cause",
    "the issue is",
    "the issue was",
    "the problem is",
    "the problem was",
    "the bug is",
    "turns out",
    "turned out",
    "fails because",
    "failed because",
    "failing because",
];
/// A sentence of the closing statement with one of these speaks of unfinished work.
const UNFINISHED: &[&str] = &[
    "not yet",
    "yet to ",
    "still fail",
    "still miss",
    "still need",
    "still open",
    "still pending",
    "still broken",
    "still to ",
    "remaining work",
    "remains to",
    "remains open",
    "follow-up",
    "follow up",
    "left out",
    "left for",
    "left to ",
    "i left ",
    "next step",
    "untested",
    "not tested",
    "not run",
    "i did not",
    "i didn't",
    "i have not",
    "i haven't",
    "i could not",
    "i couldn't",
    "you'll need to",
    "you will need to",
    "open question",
    "known issue",
    "deferred",
    "out of scope",
    "pre-existing fail",
    "pre-existing test",
    "pre-existing error",
];

fn messages(turn: &Turn) -> Vec<&str> {
    let words = turn.steps().into_iter().filter_map(|step| match step {
        Step::Words(words) => Some(words),
        Step::Call(_) => None,
    });
    words.collect()
}

/// The agent's last message that reports on the work.
///
/// A message at a turn's end is a report. One before a call is, if it is long, as before a commit.
pub fn closing(session: &CommitTurns) -> Option<&str> {
    let mut fallback = None;
    for turn in session.turns.iter().rev() {
        let ends_turn = matches!(turn.steps().last(), Some(Step::Words(_)));
        for (age, message) in messages(turn).into_iter().rev().enumerate() {
            if is_routine(message) {
                continue;
            }
            if (age == 0 && ends_turn) || message.len() >= MIN_REPORT_BYTES {
                return Some(message);
            }
            if !announces_a_call(message) {
                fallback.get_or_insert(message);
            }
        }
    }
    fallback
}

fn is_routine(message: &str) -> bool {
    let is_short = message.len() < MIN_REPORT_BYTES;
    is_short && sentences::of(message).into_iter().all(is_routine_sentence)
}

fn is_routine_sentence(sentence: &str) -> bool {
    let lowercase = sentence.to_lowercase();
    let bare = lowercase.trim_end_matches(['.', '!']);
    let has_commit_id = bare
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .any(|word| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()));
    has_commit_id || EMPTY_MESSAGES.contains(&bare) || has_any(bare, ROUTINE_WORDS)
}

fn announces_a_call(message: &str) -> bool {
    message.ends_with(':') || has_any(&message.to_lowercase(), &["let me ", "i'll ", "now "])
}

/// A message as one line of prose. Its start has the outcome.
pub fn shortened(message: &str) -> String {
    summary::one_line(&sentences::as_prose(&redact(message)), MAX_CLOSING_BYTES)
}

/// The sentences in which the agent gave something up or found a cause, each with its reason.
pub fn turning_points(session: &CommitTurns) -> Vec<String> {
    let mut points = Vec::new();
    for message in session.turns.iter().flat_map(messages) {
        let redacted = redact(message);
        let sentences = sentences::of(&redacted);
        let Some(index) = sentences
            .iter()
            .position(|sentence| is_turning_point(sentence))
        else {
            continue;
        };
        // The reason stands before "Let me try a different approach", and after "That failed."
        let begins_with_plan =
            announces_a_call(sentences[index]) && !sentences[index].ends_with(':');
        let start = index.saturating_sub(usize::from(begins_with_plan));
        let end = sentences.len().min(start + 2);
        let text = sentences::without_marks(&sentences[start..end].join(" "));
        if text.split_whitespace().count() > MIN_POINT_WORDS {
            points.push(format!(
                "The agent: {}",
                summary::one_line(&text, MAX_POINT_BYTES)
            ));
        }
    }
    points
}

fn is_turning_point(sentence: &str) -> bool {
    let lowercase = lowercase(sentence);
    let is_search = has_any(
        &lowercase,
        &["find the root", "understand the root", "see if", "check if"],
    );
    let is_switch = lowercase.contains("switch") && lowercase.contains("instead");
    is_switch || has_any(&lowercase, GIVING_UP) || (has_any(&lowercase, CAUSES) && !is_search)
}

pub fn unfinished_work(closing: &str) -> Vec<String> {
    let redacted = redact(closing);
    let mut open = Vec::new();
    let mut is_under_heading = false;
    for line in redacted.lines().filter(|line| !line.trim().is_empty()) {
        let is_bullet = sentences::without_bullet(line.trim()) != line.trim();
        if !is_bullet {
            is_under_heading = heads_open_work(line);
            if is_under_heading {
                continue;
            }
        }
        for sentence in sentences::of(line) {
            let words = lowercase(sentence);
            if is_under_heading || words.starts_with("todo") || has_any(&words, UNFINISHED) {
                open.push(summary::one_line(
                    &sentences::without_marks(sentence),
                    MAX_SENTENCE_BYTES,
                ));
            }
        }
    }
    open
}

fn heads_open_work(line: &str) -> bool {
    const MAX_HEADING_WORDS: usize = 6;
    let is_heading = line.starts_with('#') || line.trim_end().ends_with([':', '*']);
    let words = [
        "remaining",
        "next step",
        "follow-up",
        "not done",
        "still ",
        "todo",
        "deferred",
    ];
    is_heading
        && line.split_whitespace().count() <= MAX_HEADING_WORDS
        && has_any(&lowercase(line), &words)
}

fn lowercase(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

fn has_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfinished_work_is_picked_by_the_sentence_or_by_its_heading() {
        let cases = [
            ("All done. Tests pass.", vec![]),
            ("Done. I DIDN'T run it. Bye.", vec!["I DIDN'T run it."]),
            ("- TODO: docs\n* fixed a", vec!["TODO: docs"]),
            ("It still works. The left column is wider.", vec![]),
            (
                "**Remaining:**\n\n- the docs\n\nFiles:\n- a.rs",
                vec!["the docs"],
            ),
        ];
        for (closing, expected) in cases {
            assert_eq!(unfinished_work(closing), expected, "{closing}");
        }
    }

    #[test]
    fn a_message_that_only_reports_a_commit_is_routine() {
        for message in [
            "Committed.",
            "Done! Pushed to main.",
            "Done. `1a2b3c4d` has it.",
        ] {
            assert!(is_routine(message), "{message}");
        }
        assert!(!is_routine("Committed. Retries now back off."));
    }
}
