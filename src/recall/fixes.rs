//! How earlier sessions got past an error, for a hook to tell when that error comes again.

use std::fs;

use super::index::{Index, StoredFix};
use super::sequel::Sequel;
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
    "some errors",
    "some warnings",
    "[failed]",
    "timed out",
    "interrupted",
    "doesn't want to",
];

/// What is the same each time that an error comes, or `None` if it is not specific.
pub fn signature(error: &str) -> Option<u64> {
    let error = error.to_lowercase();
    let mut words = Vec::new();
    for word in error.split_whitespace() {
        // Folders differ between worktrees, and numbers from one run to the next.
        let name = word.rsplit('/').next().unwrap_or_default();
        let letters: String = name
            .chars()
            .filter(|letter| letter.is_alphabetic())
            .collect();
        if !letters.is_empty() {
            words.push(letters);
        }
    }
    let is_generic = GENERIC_PHRASES.iter().any(|phrase| error.contains(phrase));
    (words.len() >= MIN_ERROR_WORDS && !is_generic).then(|| text::fast_hash(words.join(" ")))
}

/// The fix that a failure and its sequel show, if the session got past it.
pub(super) fn of(
    failed: &ToolUse,
    sequel: &Sequel<'_>,
    time: Option<Timestamp>,
) -> Option<StoredFix> {
    let signature = signature(failed.error.as_deref()?)?;
    sequel.shows_fix(failed).then(|| StoredFix {
        signature,
        time: time.unwrap_or_default().0,
        text: budget::cut(&sequel.deeds().join("; "), MAX_TEXT_BYTES).into_owned(),
    })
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

/// How the latest session other than `own_session` got past this error, as far as the index knows.
pub fn find(store: &Store, error: &str, own_session: &str, now: Timestamp) -> Option<Fix> {
    let signature = signature(error)?;
    note_error(store);
    let fixes = Index::peek(store)?.fixes(signature).ok()?;
    let (_, fix) = fixes
        .into_iter()
        .find(|(unit, _)| !unit.ends_with(own_session))?;
    let age = Timestamp(fix.time).ago(now);
    Some(Fix {
        key: format!("fix {signature}"),
        line: format!(
            "A session had this error {age}, and then: {}",
            safe::quoted(&fix.text, MAX_TEXT_BYTES + 20)
        ),
    })
}
