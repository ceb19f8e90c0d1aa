//! Finding the sessions that have a text in them.
//!
//! This search goes through gigabytes, so it matches with a regex, which need not lowercase a copy
//! of each text as `text::phrase` does. Most files are ruled out before they are parsed.

use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};

use super::session::Session;
use crate::error::{Error, Result};
use crate::hosts::common::turn::{Detail, Turn};
use crate::hosts::common::{records, transcript_files};
use crate::parallel;
use crate::text::normal;

/// A shorter text is taken for a word, and not for the start of an id.
const MIN_ID_BYTES: usize = 8;
/// Sessions are searched in parallel so many at a time, so that the search can stop at its limit.
const BATCH_SIZE: usize = 64;
/// The word that is looked for in raw bytes is cut to this length, so that it fits in a seam.
const MAX_WORD_BYTES: usize = 32;
/// A word may lie across two buffers, so this much of each is searched together.
const SEAM_BYTES: usize = 2 * MAX_WORD_BYTES;

impl Session<'_> {
    /// The first `limit` of `sessions` that have each of `texts`: at the start of their id, or in
    /// any letter case in a title, prompt, reply, command or edited path.
    pub fn search(sessions: Vec<Self>, texts: &[&str], limit: usize) -> Result<Vec<Self>> {
        let mut queries = Vec::new();
        for text in texts {
            queries.push(SessionQuery::new(text)?);
        }
        let mut found = Vec::new();
        let mut remaining = sessions.into_iter();
        while found.len() < limit && remaining.len() > 0 {
            let batch: Vec<Self> = remaining.by_ref().take(BATCH_SIZE).collect();
            let verdicts = parallel::map(&batch, |session| has_all(session, &queries));
            for (session, is_match) in batch.into_iter().zip(verdicts) {
                if is_match {
                    found.push(session);
                }
            }
        }
        found.truncate(limit);
        Ok(found)
    }
}

impl Turn {
    /// Makes a test for whether a turn has `text`, by the rule of [`Session::search`].
    pub fn finder(text: &str) -> Result<impl Fn(&Self) -> bool + use<>> {
        let pattern = pattern(text)?;
        Ok(move |turn: &Self| turn_has(turn, &pattern))
    }
}

struct SessionQuery<'a> {
    text: &'a str,
    whole_text: Regex,
    /// A part of the text that any file with a match must have in its raw bytes.
    raw_word: Regex,
}

impl<'a> SessionQuery<'a> {
    fn new(text: &'a str) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::invalid("the text to search for is empty"));
        }
        Ok(Self {
            text,
            whole_text: pattern(text)?,
            raw_word: pattern(longest_plain_word(&normal::composed(text)))?,
        })
    }

    fn is_in_header(&self, session: &Session<'_>) -> bool {
        let is_id = self.text.len() >= MIN_ID_BYTES && session.header.id.starts_with(self.text);
        is_id || self.whole_text.is_match(session.title().as_bytes())
    }

    fn may_be_in_files(&self, session: &Session<'_>) -> bool {
        let mut paths = session.parts.iter().map(|part| Path::new(&part.file.path));
        paths.any(|path| may_contain(path, &self.raw_word))
    }
}

fn has_all(session: &Session<'_>, queries: &[SessionQuery<'_>]) -> bool {
    let mut left = Vec::from_iter(queries);
    left.retain(|query| !query.is_in_header(session));
    if left.is_empty() {
        return true;
    }
    if !left.iter().all(|query| query.may_be_in_files(session)) {
        return false;
    }
    let turns = session.turns(Detail::Words).unwrap_or_default();
    left.iter()
        .all(|query| turns.iter().any(|turn| turn_has(turn, &query.whole_text)))
}

/// Matches `text` literally, in any letter case and normal form. Unicode's rules are slower, so
/// they are used only for a text that needs them.
fn pattern(text: &str) -> Result<Regex> {
    let mut forms = vec![
        normal::composed(text).into_owned(),
        normal::decomposed(text),
        text.to_owned(),
    ];
    forms.dedup();
    let escaped: Vec<String> = forms.iter().map(|form| regex::escape(form)).collect();
    let built = RegexBuilder::new(&escaped.join("|"))
        .case_insensitive(true)
        .unicode(!text.is_ascii())
        .build();
    built.map_err(|cause| {
        Error::invalid("the text is too long to search for")
            .with_hint("use a few words of it")
            .with_source(cause)
    })
}

/// JSON may escape any other character, so only ASCII letters and digits are sure to be in a file
/// as they are.
fn longest_plain_word(text: &str) -> &str {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let word = words.max_by_key(|word| word.len()).unwrap_or_default();
    &word[..word.len().min(MAX_WORD_BYTES)]
}

fn turn_has(turn: &Turn, pattern: &Regex) -> bool {
    turn.searchable_texts()
        .any(|text| pattern.is_match(text.as_bytes()))
}

/// Whether a file's raw bytes have the word. A database is never ruled out, since it may compress
/// its texts, split them over pages or have them in its log.
fn may_contain(path: &Path, word: &Regex) -> bool {
    if !transcript_files::holds_json(path) {
        return true;
    }
    let Ok(mut input) = records::open(path) else {
        return true;
    };
    let mut seam = Vec::new();
    while let Ok(buffer) = input.fill_buf()
        && !buffer.is_empty()
    {
        seam.extend_from_slice(records::head(buffer, SEAM_BYTES));
        if word.is_match(buffer) || word.is_match(&seam) {
            return true;
        }
        let length = buffer.len();
        seam.clear();
        seam.extend_from_slice(&buffer[length.saturating_sub(SEAM_BYTES)..]);
        input.consume(length);
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::common::turn::ToolUse;

    #[test]
    fn the_raw_word_has_nothing_that_json_could_escape() {
        let long = "a".repeat(40);
        let cases = [
            ("fix \"token\" now", "token"),
            ("src/parser.rs", "parser"),
            ("développeur", "veloppeur"),
            ("日本語", ""),
            (&long, &long[..MAX_WORD_BYTES]),
        ];
        for (text, expected) in cases {
            assert_eq!(longest_plain_word(text), expected);
        }
    }

    #[test]
    fn a_turn_is_searched_in_its_words_commands_and_edits() {
        let turn = Turn {
            user: "Fix the ÉTÉ bug".to_owned(),
            assistant: "Done".to_owned(),
            tools: vec![ToolUse {
                command: Some("cargo test".to_owned()),
                edits: vec!["/r/edited.rs".to_owned()],
                reads: vec!["/r/viewed.rs".to_owned()],
                output: "printed".to_owned(),
                ..ToolUse::default()
            }],
            ..Turn::default()
        };
        let cases = [
            ("été BUG", true),
            ("done", true),
            ("CARGO test", true),
            ("edited.rs", true),
            ("edited.r.", false),
            ("viewed.rs", false),
            ("printed", false),
        ];
        for (text, expected) in cases {
            assert_eq!(Turn::finder(text).unwrap()(&turn), expected, "{text}");
        }
    }
}
