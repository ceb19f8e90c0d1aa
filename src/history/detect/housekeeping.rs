//! Telling a rejected approach from a change that was always meant to be undone.

use crate::text::terms;

/// A change with one of these says itself that it is not meant to last.
const PASSING: &[&str] = &[
    "temporarily",
    "workaround",
    "work around",
    "for now",
    "do not merge",
    "is released",
    "is fixed",
    "announcement",
];
const PASSING_FIRST_WORDS: &[&str] = &["tmp", "wip", "pin", "announce"];

const SWITCHING_OFF: &[&str] = &["disable", "skip", "ignore", "comment out", "xfail"];
const CHECKS: &[&str] = &["test", "tests", "ci", "steps", "job"];

const BANNER_OCCASIONS: &[&str] = &["survey", "conference", "sponsor", "website", "site", "docs"];

/// A revert with one of these ends such a change, or tidies up after a release.
const TIDYING: &[&str] = &[
    "reenable",
    "re enable",
    "unignore",
    "unskip",
    "unpin",
    "the workaround",
    "remove workaround",
    "revert workaround",
    "released changelog",
    "release script",
];

/// A subject's words in lower case, with a space around each.
struct Words(String);

impl Words {
    fn of(subject: &str) -> Self {
        Self(format!(" {} ", terms::plain_words(subject).join(" ")))
    }

    fn has_any(&self, phrases: &[&str]) -> bool {
        let mut phrases = phrases.iter();
        phrases.any(|phrase| self.0.contains(&format!(" {phrase} ")))
    }

    fn begins_with_any(&self, phrases: &[&str]) -> bool {
        let mut phrases = phrases.iter();
        phrases.any(|phrase| self.0.starts_with(&format!(" {phrase} ")))
    }
}

/// Whether undoing a change says nothing against it, judged by the subjects of both commits.
pub fn is_housekeeping(tried_subject: &str, revert_subject: &str) -> bool {
    let whole = Words::of(tried_subject);
    let tried = Words::of(without_label(tried_subject));
    let switches_a_check_off = tried.begins_with_any(SWITCHING_OFF) && whole.has_any(CHECKS);
    let is_banner = tried.has_any(&["banner"]) && whole.has_any(BANNER_OCCASIONS);
    // A revert that quotes the subject says nothing more by that.
    let undoing = Words::of(&revert_subject.replace(tried_subject, ""));
    tried.has_any(PASSING)
        || tried.begins_with_any(PASSING_FIRST_WORDS)
        || whole.begins_with_any(&["tmp", "wip"])
        || switches_a_check_off
        || is_banner
        || is_release_or_merge(&tried)
        || undoing.has_any(TIDYING)
}

/// A subject without a label such as `chore(ci): `.
fn without_label(subject: &str) -> &str {
    match subject.split_once(": ") {
        Some((label, rest)) if !label.contains(' ') => rest,
        _ => subject,
    }
}

fn is_release_or_merge(tried: &Words) -> bool {
    const RELEASE_WORDS: &[&str] = &["prepare", "for", "release", "bump", "version", "to", "the"];
    let mut words = tried.0.split_whitespace();
    let is_only_a_version = words.all(|word| {
        let is_number = word
            .trim_start_matches('v')
            .starts_with(|first: char| first.is_ascii_digit());
        is_number || RELEASE_WORDS.contains(&word)
    });
    let has_words = !tried.0.trim().is_empty();
    (has_words && is_only_a_version) || tried.begins_with_any(&["merge remote tracking branch"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_meant_to_be_undone_is_housekeeping() {
        for (tried, revert) in [
            ("ci: work around a compiler bug", "Revert it"),
            ("Use the old linker", "Remove the workaround"),
            ("Disable a flaky test", "Revert it"),
            ("test: skip the login case", "Revert it"),
            ("Turn off the login case", "Re-enable the login case"),
            ("docs: add a banner", "Take it down"),
            ("prepare 1.2.0", "prepare 1.3.0"),
            ("Bump version to v2.0.1", "Revert it"),
            ("Pin Node.js to 22", "Revert it"),
        ] {
            assert!(is_housekeeping(tried, revert), "{tried}");
        }
    }

    #[test]
    fn an_approach_that_only_has_such_words_is_not() {
        for tried in [
            "Write to a temporary file first",
            "Release the lock before the rename",
            "Prepare statements once",
            "Skip hidden folders",
            "Re-enable the cache",
            "Print a banner in each bundle",
            "Bump libfoo to 0.8",
        ] {
            let revert = format!("Revert \"{tried}\"");
            assert!(!is_housekeeping(tried, &revert), "{tried}");
        }
    }
}
