//! The parts of OpenCode's messages, which its database and our plugin give in one shape.

use crate::hosts::common::fields::Fields;
use crate::hosts::common::payload::Answer;
use crate::hosts::common::prompt::{LEADS_OPENING, OUR_OPENING};
use crate::hosts::common::record_values;

/// How the error of a call begins that the user has rejected with some words.
const FEEDBACK_OPENING: &str =
    "The user rejected permission to use this specific tool call with the following feedback: ";
/// OpenCode words these tools' errors itself. Another tool's could pass for the user's feedback.
const BUILT_IN_TOOLS: &[&str] = &["bash", "edit", "write", "apply_patch", "read", "webfetch"];

/// The text of a part of a user's message, unless OpenCode or a plugin added that part.
pub fn typed_text(part: &Fields<'_>) -> Option<String> {
    let was_added =
        record_values::is_true(part, "synthetic") || record_values::is_true(part, "ignored");
    if was_added || !part.is("type", "text") {
        return None;
    }
    part.text(&["text"])
}

/// A prompt without the quotation marks that `opencode run` puts around an argument with spaces.
pub fn unquoted(prompt: String) -> String {
    let inner = prompt
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let Some(inner) = inner else {
        return prompt;
    };
    let is_one_argument = !inner.replace("\\\"", "").contains('"');
    if is_one_argument && inner.contains(' ') {
        return inner.replace("\\\"", "\"");
    }
    prompt
}

/// A part that is a tool call.
pub struct ToolPart<'a> {
    pub id: Option<String>,
    pub tool: String,
    /// It has the arguments as `input`.
    pub state: Fields<'a>,
}

impl<'a> ToolPart<'a> {
    pub fn of(part: &Fields<'a>) -> Self {
        Self {
            id: part.text(&["callID"]),
            tool: part.text(&["tool"]).unwrap_or_default(),
            state: part.object(&["state"]),
        }
    }

    pub fn has_ended(&self) -> bool {
        record_values::is_one_of(&self.state, "status", &["completed", "error"])
    }

    /// To OpenCode, a command that ran is completed, whatever its exit code.
    pub fn has_failed(&self) -> bool {
        self.state.is("status", "error") || record_values::is_failure_code(&self.metadata(), "exit")
    }

    /// A command that was interrupted or ran out of time has none.
    pub fn has_exit_code(&self) -> bool {
        self.metadata().has(&["exit"])
    }

    /// What the tool printed, without what our plugin added to that.
    pub fn output(&self) -> String {
        let mut output = self.state.text(&["output", "error"]).unwrap_or_default();
        for opening in [OUR_OPENING, LEADS_OPENING] {
            if let Some(start) = output.rfind(&format!("\n\n{opening}")) {
                output.truncate(start);
            }
        }
        output
    }

    /// What the user typed when rejecting the call.
    pub fn feedback(&self) -> Option<String> {
        if !BUILT_IN_TOOLS.contains(&self.tool.as_str()) {
            return None;
        }
        let error = self.state.text(&["error"])?;
        error.strip_prefix(FEEDBACK_OPENING).map(str::to_owned)
    }

    /// What the user answered, if the call asked questions.
    pub fn answers(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        if self.tool != "question" {
            return answers;
        }
        let questions = self.state.object(&["input"]).objects("questions");
        let choices: Vec<Vec<String>> = self.metadata().get(&["answers"]).unwrap_or_default();
        for (question, chosen) in questions.iter().zip(choices) {
            answers.push(Answer {
                question: question.text(&["question"]).unwrap_or_default(),
                text: chosen.join(", "),
            });
        }
        answers
    }

    fn metadata(&self) -> Fields<'a> {
        self.state.object(&["metadata"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marks_around_one_argument_are_taken_off() {
        let cases = [
            (r#""Mend the import""#, "Mend the import"),
            (r#""Say \"no\" twice""#, r#"Say "no" twice"#),
            (
                r#""one two" or "three four""#,
                r#""one two" or "three four""#,
            ),
            (r#""word""#, r#""word""#),
            ("\"", "\""),
        ];
        for (stored, typed) in cases {
            assert_eq!(unquoted(stored.to_owned()), typed);
        }
    }
}
