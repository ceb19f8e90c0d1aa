//! Telling what the user typed from what Hermes sends in the user's name.
//!
//! The flags by which Hermes knows its own messages are not stored, so only their words show it.

use std::borrow::Cow;

/// A message that begins with one of these is the host's own, all of it.
const HOST_OPENINGS: &[&str] = &[
    "[System: ",
    TASK_LIST,
    "[IMPORTANT: Background process ",
    "[ASYNC DELEGATION ",
    "[Continuing toward ",
    "You just executed tool calls but returned an empty response.",
    "You've reached the maximum number of tool-calling iterations allowed.",
    "Continue from the compressed conversation context above.",
];
/// After a compaction, the agent's list of tasks may be joined to the end of a real prompt.
const TASK_LIST: &str = "[Your active task list was preserved";
/// These begin the notices in brackets that may come before a real prompt.
const NOTICE_OPENINGS: &[&str] = &[
    "[System note:",
    "[IMPORTANT:",
    "[SYSTEM:",
    "[Note: model was just switched",
    "[The user attached an image",
    "[The user sent an image",
    "[If you need a closer look",
];
/// These begin the requests for the rest of a reply that was cut off.
const CUT_OFF_OPENINGS: &[&str] = &[
    "[System: Your previous response was truncated",
    "[System: The previous response was cut off",
];

const SKILL_OPENINGS: &[&str] = &[
    "[IMPORTANT: The user has invoked the \"",
    "[SYSTEM: The user has invoked the \"",
];
const SKILL_INSTRUCTION: &str = "instruction alongside the skill invocation: ";
const BUNDLE_INSTRUCTION: &str = "\nUser instruction: ";
const BUNDLED_SKILL: &str = "\n\n[Loaded as part of the ";

/// What the user typed of a message. It is empty if that is nothing.
pub fn typed(content: &str) -> Cow<'_, str> {
    let text = without_preambles(content);
    if starts_with_any(text, HOST_OPENINGS) {
        return Cow::Borrowed("");
    }
    let text = before(text, &format!("\n\n{TASK_LIST}"));
    let mut openings = SKILL_OPENINGS.iter();
    match openings.find_map(|opening| text.strip_prefix(opening)) {
        Some(invocation) => typed_with_skill(invocation),
        None => Cow::Borrowed(text),
    }
}

pub fn asks_for_rest_of_reply(content: &str) -> bool {
    starts_with_any(content, CUT_OFF_OPENINGS)
}

/// `/SKILL WORDS` is stored with the skill's whole text. This gives the words, or else the command.
fn typed_with_skill(invocation: &str) -> Cow<'_, str> {
    let words = if before(invocation, "\n").contains(" skill bundle,") {
        after(before(invocation, BUNDLED_SKILL), BUNDLE_INSTRUCTION)
    } else {
        // The words come after the skill's text, which may quote their heading.
        let halves = invocation.rsplit_once(SKILL_INSTRUCTION);
        halves.map(|(_, words)| before(words, "\n\n[Runtime note:"))
    };
    if let Some(words) = words {
        return Cow::Borrowed(words);
    }
    let name = before(invocation, "\"").trim_start_matches('/');
    Cow::Owned(format!("/{name}"))
}

/// A message without the summaries and notices that Hermes puts around it.
pub fn without_preambles(content: &str) -> &str {
    let mut text = content.trim_start();
    while let Some(rest) = inside_preamble(text) {
        text = rest.trim_start();
    }
    text
}

/// What is left of a text without its first preamble. One that never ends is the whole text.
fn inside_preamble(text: &str) -> Option<&str> {
    if starts_with_any(text, &["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]"]) {
        let rest = after(text, "--- END OF CONTEXT SUMMARY").and_then(|rest| after(rest, "\n"));
        return Some(rest.unwrap_or_default());
    }
    // Here the summary follows the message that it was joined to.
    if text.starts_with("[PRIOR CONTEXT") {
        let message = after(text, "]\n").unwrap_or_default();
        return Some(before(message, "\n\n[END OF PRIOR CONTEXT"));
    }
    let is_notice = starts_with_any(text, NOTICE_OPENINGS)
        && !starts_with_any(text, HOST_OPENINGS)
        && !starts_with_any(text, SKILL_OPENINGS);
    if !is_notice {
        return None;
    }
    if let Some(rest) = after(text, "]\n") {
        return Some(rest);
    }
    // A bracket that closes in the middle of a line is the user's own.
    let is_whole_text = text.trim_end().ends_with(']') || !text.contains(']');
    is_whole_text.then_some("")
}

fn starts_with_any(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.starts_with(opening))
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    text.split_once(mark).map_or(text, |(start, _)| start)
}

fn after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(mark)?;
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_and_notices_are_taken_off() {
        let cases = [
            (" go", "go"),
            ("[System note: resumed]\ngo", "go"),
            ("[IMPORTANT: a]\n\n[System note: b]\ngo", "go"),
            (
                "[CONTEXT SUMMARY]: a\n--- END OF CONTEXT SUMMARY ---\ngo",
                "go",
            ),
            ("[PRIOR CONTEXT]\ngo\n\n[END OF PRIOR CONTEXT]\na", "go"),
            ("go\n\n[Your active task list was preserved]\n- a", "go"),
            ("[CONTEXT COMPACTION] a", ""),
            ("[IMPORTANT: Background process 1 ended.\n[ok]\nmore]", ""),
            ("[ASYNC DELEGATION COMPLETE]\nThe result", ""),
            ("[draft] go", "[draft] go"),
            ("[IMPORTANT: no tabs] go", "[IMPORTANT: no tabs] go"),
        ];
        for (content, expected) in cases {
            assert_eq!(typed(content), expected, "{content}");
        }
    }

    #[test]
    fn of_a_skill_only_the_user_s_words_are_kept() {
        let opening = SKILL_OPENINGS[0];
        let skill = format!("{opening}plan\" skill, which follows.]\n\n# Plan\nSteps");
        let bundle = format!("{opening}/a /b\" stacked skill bundle, loading 2.]\n");
        let cases = [
            (skill.clone(), "/plan"),
            (format!("{skill}{SKILL_INSTRUCTION}go"), "go"),
            (
                format!("{skill}{SKILL_INSTRUCTION}go\n\n[Runtime note: a]"),
                "go",
            ),
            (
                format!("[System note: a]\n{skill}{SKILL_INSTRUCTION}go"),
                "go",
            ),
            (
                format!("{bundle}{BUNDLE_INSTRUCTION}go{BUNDLED_SKILL}a"),
                "go",
            ),
            (
                format!("{bundle}{BUNDLED_SKILL}{BUNDLE_INSTRUCTION}x"),
                "/a /b",
            ),
        ];
        for (content, expected) in cases {
            assert_eq!(typed(&content), expected, "{content}");
        }
    }
}
