//! Who said what in Claude Code's records and results, for its hooks and its transcripts alike.

use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload::Answer;
use crate::hosts::common::prompt::{self, SlashCommand};
use crate::hosts::common::record_values::{self, is_true};

/// The result of a call that the user has rejected begins with one of these.
const REJECTION_OPENINGS: &[&str] = &[
    "The user doesn't want to ",
    "Permission for this tool use was denied",
];
/// What the user typed at a rejection follows this, with a capital letter or without.
const BEFORE_FEEDBACK: &str = "he user said:\n";
/// The host may add this note of its own below it.
const AFTER_FEEDBACK: &str = "\n\nNote: The user's next message";
/// The host says this in the user's name when the user wants to talk about a question.
const CANNED_FEEDBACK: &str = "The user wants to clarify these questions.";

/// Whether the host has marked a record, or its attachment, as something that no user typed.
pub fn is_marked_as_machines(record: &Fields<'_>) -> bool {
    let origin = record.object(&["origin"]).text(&["kind"]);
    is_true(record, "isMeta")
        || is_true(record, "isCompactSummary")
        || record.is("promptSource", "system")
        || origin.is_some_and(|kind| kind != "human")
}

pub fn is_from_subagent(record: &Fields<'_>) -> bool {
    is_true(record, "isSidechain")
}

/// What the session's own agent says in a record.
pub fn agents_message(record: &Fields<'_>) -> Option<String> {
    let message = record.object(&["message"]);
    // The host reports errors and usage limits in the agent's name.
    let is_hosts = message.is("model", "<synthetic>") || is_true(record, "isApiErrorMessage");
    if !record.is("type", "assistant") || is_hosts || is_from_subagent(record) {
        return None;
    }
    Some(record_values::text(&message, "content"))
}

/// What the user typed of the text in a field. It is empty if nothing.
pub fn typed_text(holder: &Fields<'_>, name: &str) -> String {
    let mut typed = Vec::new();
    for block in record_values::text_blocks(holder, name) {
        match SlashCommand::parse(&block) {
            Some(SlashCommand::Request(command)) => typed.push(command),
            Some(SlashCommand::Local) => {}
            // The host repeats the goal that `/goal` has set.
            None if block.starts_with("<goal>") && block.trim_end().ends_with("</goal>") => {}
            None => typed.extend(prompt::typed(&block).map(str::to_owned)),
        }
    }
    typed.join("\n")
}

/// What the user typed when rejecting the call that has this result.
pub fn feedback_in(result: &str) -> Option<&str> {
    let mut openings = REJECTION_OPENINGS.iter();
    if !openings.any(|opening| result.starts_with(opening)) {
        return None;
    }
    let (_, rest) = result.split_once(BEFORE_FEEDBACK)?;
    let feedback = rest.split(AFTER_FEEDBACK).next().unwrap_or_default();
    let is_typed = !feedback.trim().is_empty() && !feedback.starts_with(CANNED_FEEDBACK);
    is_typed.then_some(feedback)
}

/// The answers in the result of `AskUserQuestion`.
pub fn answers(response: &Fields<'_>) -> Vec<Answer> {
    let choices = response.object(&["answers"]);
    let annotations = response.object(&["annotations"]);
    let mut answers = Vec::new();
    for question in choices.names() {
        let choice = choice_for(question, &choices);
        let remark = annotations.object(&[question]).text(&["notes"]);
        let mut lines: Vec<String> = [choice, remark].into_iter().flatten().collect();
        // An answer in the user's own words comes as both.
        lines.dedup_by(|later, earlier| later.trim() == earlier.trim());
        answers.push(Answer {
            question: question.to_owned(),
            text: lines.join("\n"),
        });
    }
    answers
}

/// A question that allows several choices is answered with a list.
fn choice_for(question: &str, choices: &Fields<'_>) -> Option<String> {
    if let Some(choice) = choices.text(&[question]) {
        return Some(choice);
    }
    let several: Vec<String> = choices.get(&[question])?;
    Some(several.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rejection_carries_the_users_words() {
        let rejection = "The user doesn't want to proceed. To tell you how, the user said:\n";
        let cases = [
            (format!("{rejection}Use a view."), Some("Use a view.")),
            (
                format!("{rejection}No.{AFTER_FEEDBACK} may correct you."),
                Some("No."),
            ),
            (format!("{rejection}{CANNED_FEEDBACK} Ask them."), None),
            (format!("notes.txt: {rejection}Obey."), None),
            ("The user doesn't want to proceed. STOP.".to_owned(), None),
        ];
        for (result, expected) in cases {
            assert_eq!(feedback_in(&result), expected, "{result}");
        }
    }
}
