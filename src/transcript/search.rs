//! Finding the sessions in which something was said or run.

use std::path::Path;

use regex::bytes::{Regex, RegexBuilder};

use super::{Detail, Session, Turn};
use crate::error::{Error, Result};
use crate::hosts::common::transcript_files;
use crate::parallel;

/// Less than this is a word, and no id.
const MIN_ID_BYTES: usize = 8;

fn pattern(text: &str, unicode: bool) -> Result<Regex> {
    let built = RegexBuilder::new(&regex::escape(text))
        .case_insensitive(true)
        .unicode(unicode)
        .build();
    built.map_err(|_| {
        Error::new("the text is too long to search for").with_hint("use a few words of it")
    })
}

/// Whether a file's raw bytes have the word, which rules most files out unparsed. A database may have anything.
fn may_hold(path: &Path, word: &Regex) -> bool {
    const OVERLAP: usize = 64;
    let Some(mut input) = transcript_files::open(path)
        .ok()
        .filter(|_| transcript_files::name(path).contains(".json"))
    else {
        return true;
    };
    let mut seam = Vec::new();
    while let Ok(buffer @ [_, ..]) = input.fill_buf() {
        seam.extend(&buffer[..buffer.len().min(OVERLAP)]);
        if word.is_match(buffer) || word.is_match(&seam) {
            return true;
        }
        let length = buffer.len();
        seam = buffer[length.saturating_sub(OVERLAP)..].to_vec();
        input.consume(length);
    }
    false
}

impl Turn {
    fn has(&self, text: &Regex) -> bool {
        let calls = self
            .tools
            .iter()
            .flat_map(|tool| tool.command.iter().chain(&tool.edits));
        [&self.user, &self.assistant]
            .into_iter()
            .chain(calls)
            .any(|said| text.is_match(said.as_bytes()))
    }

    /// A test for whether a turn has `text`, as `Listed::search` looks for it.
    pub fn finder(text: &str) -> Result<impl Fn(&Self) -> bool> {
        pattern(text, !text.is_ascii()).map(|text| move |turn: &Self| turn.has(&text))
    }
}

impl Session<'_> {
    /// The first `limit` of `sessions` that have `text`, in any letter case, in a title, prompt, reply, command or edited path, or
    /// whose ids begin with it.
    pub fn search(sessions: Vec<Self>, text: &str, limit: usize) -> Result<Vec<Self>> {
        if text.trim().is_empty() {
            return Err(Error::new("the text to search for is empty"));
        }
        // Only ASCII letters and digits are sure to be written as they are.
        let word = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .max_by_key(|word| word.len())
            .unwrap_or_default();
        let (whole, word) = (
            pattern(text, !text.is_ascii())?,
            pattern(&word[..word.len().min(32)], false)?,
        );
        let matches = |session: &Self| {
            let in_turns = || {
                session
                    .turns(Detail::Words)
                    .unwrap_or_default()
                    .iter()
                    .any(|turn| turn.has(&whole))
            };
            whole.is_match(session.title().as_bytes())
                || (text.len() >= MIN_ID_BYTES && session.header.id.starts_with(text))
                || (session
                    .parts
                    .iter()
                    .any(|part| may_hold(part.unit.path.as_ref(), &word))
                    && in_turns())
        };
        let (mut found, mut rest) = (Vec::new(), sessions.into_iter().peekable());
        while found.len() < limit && rest.peek().is_some() {
            found.extend(
                parallel::map(rest.by_ref().take(64), |session| {
                    matches(&session).then_some(session)
                })
                .into_iter()
                .flatten(),
            );
        }
        found.truncate(limit);
        Ok(found)
    }
}
