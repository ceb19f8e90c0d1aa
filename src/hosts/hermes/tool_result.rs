//! What one of Hermes's tools answered. Most answer with a JSON object, the others with plain text.

use crate::hosts::common::fields::Fields;
use crate::hosts::common::record_values;

/// What the user types while the agent works is added to the end of a result, between these.
const STEER_OPENING: &str = "\n\n[OUT-OF-BAND USER MESSAGE";
const STEER_CLOSING: &str = "[/OUT-OF-BAND USER MESSAGE]";

pub struct ToolResult<'a> {
    text: &'a str,
    /// It is empty for plain text.
    object: Fields<'a>,
    /// What the user typed while the tool ran.
    pub user_words: Option<&'a str>,
}

impl<'a> ToolResult<'a> {
    pub fn parse(content: &'a str) -> Self {
        let mut text = content;
        let mut user_words = None;
        if let Some(unclosed) = content.trim_end().strip_suffix(STEER_CLOSING)
            && let Some((result, steer)) = unclosed.rsplit_once(STEER_OPENING)
        {
            text = result;
            user_words = steer.split_once('\n').map(|(_, words)| words);
        }
        // Hints and warnings may follow the object.
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        Self {
            text,
            object: values.next().and_then(Result::ok).unwrap_or_default(),
            user_words,
        }
    }

    pub fn has_failed(&self) -> bool {
        let has_bad_code = record_values::is_failure_code(&self.object, "exit_code");
        (has_bad_code && !self.is_code_harmless())
            || self.object.text(&["error"]).is_some()
            || record_values::is_false(&self.object, "success")
    }

    /// Hermes explains some exit codes, among them real failures such as curl's.
    fn is_code_harmless(&self) -> bool {
        let meaning = self.object.text(&["exit_code_meaning"]).unwrap_or_default();
        if !meaning.contains("often normal") {
            return meaning.contains("not an error");
        }
        // It says this of every git command. One that has failed says why, and `git diff` does not.
        let output = self.object.text(&["output"]).unwrap_or_default();
        output.is_empty() || output.starts_with("diff --git")
    }

    pub fn output(&self) -> String {
        if !self.object.has(&["output", "error"]) {
            return self.text.to_owned();
        }
        let texts = [self.object.text(&["output"]), self.object.text(&["error"])];
        let texts: Vec<String> = texts.into_iter().flatten().collect();
        texts.join("\n")
    }

    /// The files that an edit changed. Its own paths are relative to wherever the shell has moved.
    pub fn edited_paths(&self) -> Vec<String> {
        let paths = self.object.get(&["files_modified"]);
        paths.unwrap_or_else(|| Vec::from_iter(self.object.text(&["resolved_path"])))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_exit_code_is_a_failure_unless_it_is_explained_away() {
        let cases = [
            ("", "", true),
            ("", "No matches found (not an error)", false),
            ("", "Could not resolve host", true),
            ("", "Non-zero exit (often normal)", false),
            ("nothing to commit", "Non-zero exit (often normal)", true),
        ];
        for (output, meaning, has_failed) in cases {
            let object = json!({"output": output, "exit_code": 1, "exit_code_meaning": meaning});
            let content = format!("{object}\n\n[A hint]");
            let result = ToolResult::parse(&content);
            assert_eq!(result.has_failed(), has_failed, "{content}");
            assert_eq!(result.output(), output);
        }
    }
}
