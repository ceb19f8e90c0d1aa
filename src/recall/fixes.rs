//! How earlier sessions got past an error, for a hook to tell when that error comes again.

use std::fs;

use super::index::{Index, StoredFix};
use super::sequel::{EDITED, Sequel};
use crate::hosts::common::shell;
use crate::paths;
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::text::{self, budget, safe};
use crate::transcript::ToolUse;

const ERROR_MARK: &str = "cache/recall/met-error";

/// With its heading, what a hook says stays within 400 bytes.
const MAX_TEXT_BYTES: usize = 230;
/// A line with fewer words, such as "Build failed", could have any cause.
const MIN_ERROR_WORDS: usize = 4;

/// Runners end with these whatever went wrong.
const GENERIC_PHRASES: &[&str] = &[
    "exited with",
    "command failed",
    "could not compile",
    "tests failed",
    "test failed",
    "build failed",
    "problems",
    "errors found",
    " errors, ",
    "some errors",
    "some warnings",
    "[failed]",
    "failed to push",
    "timed out",
    "interrupted",
    "doesn't want to",
];

/// A way past an error that overrides a safeguard or deletes a folder is not for a hook to suggest.
const OVERRIDES: &[&str] = &[
    "--force",
    "--no-verify",
    "--hard",
    "push -f",
    "add -f",
    "clean -f",
    "sudo ",
    "rm -r",
    "rm -fr",
];

/// What is the same each time that an error comes, or `None` if it is not specific.
pub fn signature(error: &str) -> Option<u64> {
    let error = error.to_lowercase();
    let mut words = Vec::new();
    for word in error.split_whitespace() {
        let lasting = lasting_part(word);
        if !lasting.is_empty() {
            words.push(lasting);
        }
    }
    let is_generic = GENERIC_PHRASES.iter().any(|phrase| error.contains(phrase));
    if words.len() < MIN_ERROR_WORDS || is_generic {
        return None;
    }
    Some(text::fast_hash(words.join(" ")))
}

/// A word without what differs between checkouts and runs: folders, positions, times and ids. A
/// package's scope, a port and a status code stay, since they tell one cause from another.
fn lasting_part(word: &str) -> String {
    /// A word with more digits than a port has is an id or a date.
    const MAX_DIGITS: usize = 5;
    let mut word = word.trim_matches(|letter: char| !letter.is_alphanumeric() && letter != '/');
    let name = paths::file_name(word);
    let is_file = name
        .split('.')
        .skip(1)
        .any(|part| part.starts_with(char::is_alphabetic));
    if is_file || word.starts_with('/') {
        word = name;
    }
    let is_address = word.contains(':') && word.starts_with(|first: char| first.is_ascii_digit());
    let digit_count = word.chars().filter(char::is_ascii_digit).count();
    let is_duration = word.ends_with('s') && word.starts_with(|first: char| first.is_ascii_digit());
    let is_id = digit_count > MAX_DIGITS && !(is_address && word.contains('.')) && !is_file;
    if is_id || is_duration {
        return String::new();
    }
    word.chars()
        .filter(|letter| letter.is_alphabetic() || (!is_file && letter.is_ascii_digit()))
        .collect()
}

/// The fix that a failure and its sequel show, if the session got past it.
pub(super) fn of(
    failed: &ToolUse,
    sequel: &Sequel<'_>,
    time: Option<Timestamp>,
) -> Option<StoredFix> {
    let signature = signature(failed.error.as_deref()?)?;
    let mut commands = sequel.commands.iter().chain(&sequel.worked);
    let overrides = commands.any(|command| OVERRIDES.iter().any(|flag| command.contains(flag)));
    // A commit or a push that fails has run the project's checks, whose cause differs each time.
    let is_incidental = !sequel.edits.is_empty() && is_through_git(failed);
    if !sequel.shows_fix(failed) || overrides || is_incidental {
        return None;
    }
    Some(StoredFix {
        signature,
        time: time.unwrap_or_default().0,
        text: budget::cut(&sequel.deeds().join("; "), MAX_TEXT_BYTES).into_owned(),
    })
}

fn is_through_git(failed: &ToolUse) -> bool {
    let gists = shell::gists(failed.command.as_deref().unwrap_or_default());
    let mut words = gists.iter().flat_map(|gist| gist.split(' ').take(2));
    words.any(|word| word == "git" || word == "gh")
}

/// Notes that a session has met an error whose fix a later one may need. Only then is it worth
/// bringing the index up to date unasked.
fn note_error(store: &Store) {
    if let Ok(file) = store.local().path(ERROR_MARK) {
        // Without the mark, the index still catches up at the next query.
        let _ = paths::create_parent(&file);
        let _ = fs::File::create_new(file);
    }
}

/// Whether a specific error was met since this was last asked.
pub fn take_error_mark(store: &Store) -> bool {
    let file = store.local().path(ERROR_MARK);
    file.is_ok_and(|file| fs::remove_file(file).is_ok())
}

pub struct Fix {
    /// It is the same whenever this error comes.
    pub key: String,
    pub line: String,
}

/// How a session other than `own_session` got past this error, as far as the index knows.
///
/// This also leaves the mark that [`take_error_mark`] looks for.
pub fn find(store: &Store, error: &str, own_session: &str, now: Timestamp) -> Option<Fix> {
    let signature = signature(error)?;
    note_error(store);
    let mut fixes = Index::peek(store)?.fixes(signature).ok()?;
    // The key of a session's unit ends in a space and its id.
    let own_ending = format!(" {own_session}");
    fixes.retain(|(unit, _)| !unit.ends_with(&own_ending));
    // A command can be run again, while an edit may have mended only that day's code.
    let by_command = fixes.iter().find(|(_, fix)| !fix.text.starts_with(EDITED));
    let (_, fix) = by_command.or(fixes.first())?;
    let age = Timestamp(fix.time).ago(now);
    Some(Fix {
        key: format!("fix {signature}"),
        line: format!(
            "A session had this error {age}, and then: {}",
            safe::quoted(&fix.text, MAX_TEXT_BYTES + 20)
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_known_by_its_cause_and_not_by_its_place() {
        let cases = [
            (
                "/a/x.ts:3:7: no name Foo",
                "/b/x.ts:41:2: no name Foo",
                true,
            ),
            (
                "src/x.ts(3,7): no name Foo",
                "x.ts(41,2): no name Foo",
                true,
            ),
            (
                "the lock is held for 31ms",
                "the lock is held for 1.5s",
                true,
            ),
            (
                "no such run as 8812345678",
                "no such run as 8899999999",
                true,
            ),
            (
                "cannot find module '@a/core'",
                "cannot find module '@b/core'",
                false,
            ),
            (
                "error: connect refused 127.0.0.1:6379",
                "error: connect refused 127.0.0.1:5432",
                false,
            ),
            ("request got status 500", "request got status 401", false),
        ];
        for (one, other, is_same) in cases {
            assert!(signature(one).is_some(), "{one}");
            assert_eq!(signature(one) == signature(other), is_same, "{one}");
        }
    }
}
