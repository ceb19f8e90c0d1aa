//! Whether a diff shows enough of a revert, given how little or much its message says.
//!
//! The plainer the message, the less of the two diffs has to match. Each threshold is a percentage
//! of the weight of one commit: the suspect's, or the earlier one's.

use super::inverse_diffs::InverseLines;
use super::weights::{percent, total_weight};
use crate::history::detect::message;
use crate::history::facts::{Details, FileChange, FileStatus, RevertSignal, Summary};
use crate::text::time::DAY;

/// With no word of reverting, an inverse that comes later than this is ordinary change.
const MAX_WORDLESS_AGE: i64 = 180 * DAY;
/// Old files are deleted all the time, so a wordless deletion is a revert only this soon.
const MAX_DELETION_AGE: i64 = 14 * DAY;
const MAX_HINTED_AGE: i64 = 730 * DAY;

/// Exactly inverted files make an inverse only if they are this much of both commits.
const EXACT_PERCENT: u64 = 20;
/// With one exactly inverted file, this much of the two commits is as good as all.
const NEAR_OF_SUSPECT_PERCENT: u64 = 80;
const NEAR_OF_EARLIER_PERCENT: u64 = 60;
/// What each signal needs of the suspect. All are below 100, as reverts often fix things too.
const FORMAL_OF_SUSPECT_PERCENT: u64 = 30;
const IMPERATIVE_OF_SUSPECT_PERCENT: u64 = 30;
const MENTION_OF_SUSPECT_PERCENT: u64 = 50;
const HINT_OF_SUSPECT_PERCENT: u64 = 60;
/// Every removed line was added by some commit, so removing alone proves little. Unless old lines
/// come back too, the suspect must also undo this much of the earlier commit.
const IMPERATIVE_OF_EARLIER_PERCENT: u64 = 10;
const MENTION_OF_EARLIER_PERCENT: u64 = 40;
/// A hint always needs lines to come back: this weight, or any with this much of the earlier one.
const HINT_RESTORED_WEIGHT: u32 = 8;
const HINT_OF_EARLIER_PERCENT: u64 = 50;

/// Formatters turn lines back and forth, and so do the version numbers of releases.
const FORMATTING_STEMS: &[&str] = &[
    "formatting",
    "reformat",
    "prettier",
    "rustfmt",
    "gofmt",
    "lint",
    "whitespace",
];
const RELEASING_STEMS: &[&str] = &["release", "version", "bump", "snapshot"];
/// A version bump adds at most this many lines to each file.
const MAX_BUMP_LINES: u32 = 2;

/// All the facts of one commit.
pub struct CommitFacts<'a> {
    pub summary: Summary<'a>,
    pub details: Details<'a>,
}

/// How a suspect relates to one earlier commit.
#[derive(Default)]
pub struct RevertEvidence {
    signal: RevertSignal,
    /// The seconds between the two.
    age: i64,
    /// The inverted lines, as a percentage of each commit.
    of_suspect: u64,
    of_earlier: u64,
    /// The weight of the lines that the earlier commit removed and the suspect brings back.
    restored_weight: u32,
    has_exact_file: bool,
    /// Whether all the files that matter in either commit are exactly inverted.
    is_exact: bool,
    only_deletes: bool,
    /// A deprecation that has run its course, or a reformatting, is no failed attempt.
    is_planned: bool,
    is_version_bump: bool,
    earlier_is_root: bool,
    earlier_is_release: bool,
}

impl RevertEvidence {
    pub fn new(
        suspect: &CommitFacts<'_>,
        earlier: &CommitFacts<'_>,
        inverse: InverseLines,
    ) -> Self {
        let changes = &suspect.details.changes;
        let of_suspect = percent(inverse.weight(), total_weight(changes));
        let of_earlier = percent(inverse.weight(), total_weight(&earlier.details.changes));
        let main_files = count_main_files(changes).max(count_main_files(&earlier.details.changes));
        // Binary files have no lines, and so no weight.
        let has_enough_lines = inverse.weight() == 0 || of_suspect.min(of_earlier) >= EXACT_PERCENT;
        let deletes_file = changes
            .iter()
            .any(|change| change.status == FileStatus::Deleted);
        Self {
            signal: suspect.summary.signal,
            age: suspect.summary.time.saturating_sub(earlier.summary.time),
            of_suspect,
            of_earlier,
            restored_weight: inverse.all.added,
            has_exact_file: inverse.exact_files > 0,
            is_exact: inverse.exact_files >= main_files.max(1) && has_enough_lines,
            only_deletes: deletes_file && inverse.all.added == 0,
            is_planned: is_planned(suspect) || is_planned(earlier),
            is_version_bump: (names_release(suspect) || names_release(earlier))
                && changes.iter().all(is_small_edit),
            earlier_is_root: earlier.summary.parents.is_empty(),
            earlier_is_release: is_version_number(earlier.summary.raw_subject),
        }
    }

    /// Whether the suspect reverts the earlier commit.
    pub fn shows_revert(&self) -> bool {
        !self.is_ruled_out() && (self.speaks_for_itself() || self.bears_out_message())
    }

    /// The same for a suspect that is known to revert another commit, and so needs less proof.
    pub fn shows_further_revert(&self) -> bool {
        let message_suffices = match self.signal {
            RevertSignal::Formal | RevertSignal::Imperative => true,
            RevertSignal::Mention => !self.is_planned,
            RevertSignal::Hint | RevertSignal::None => false,
        };
        self.shows_revert() || (message_suffices && !self.is_ruled_out())
    }

    /// "Back to development" undoes a release's own commit, but that was nothing that was tried.
    fn is_ruled_out(&self) -> bool {
        self.signal > RevertSignal::None && self.earlier_is_release
    }

    /// Whether the diff alone shows a revert, whatever the message says.
    fn speaks_for_itself(&self) -> bool {
        let is_nearly_exact = self.has_exact_file
            && self.of_suspect >= NEAR_OF_SUSPECT_PERCENT
            && self.of_earlier >= NEAR_OF_EARLIER_PERCENT;
        let max_age = if self.only_deletes {
            MAX_DELETION_AGE
        } else {
            MAX_WORDLESS_AGE
        };
        let is_routine = self.is_planned || self.is_version_bump || self.earlier_is_root;
        (self.is_exact || is_nearly_exact) && self.age <= max_age && !is_routine
    }

    fn bears_out_message(&self) -> bool {
        let is_credible = match self.signal {
            RevertSignal::Formal | RevertSignal::Imperative => true,
            RevertSignal::Mention => !self.is_planned,
            RevertSignal::Hint => !self.is_planned && self.age <= MAX_HINTED_AGE,
            RevertSignal::None => false,
        };
        is_credible && (self.is_exact || self.inverts_enough())
    }

    fn inverts_enough(&self) -> bool {
        let restores_lines = self.restored_weight > 0;
        match self.signal {
            RevertSignal::Formal => self.of_suspect >= FORMAL_OF_SUSPECT_PERCENT,
            RevertSignal::Imperative => {
                self.of_suspect >= IMPERATIVE_OF_SUSPECT_PERCENT
                    && (restores_lines || self.of_earlier >= IMPERATIVE_OF_EARLIER_PERCENT)
            }
            RevertSignal::Mention => {
                self.of_suspect >= MENTION_OF_SUSPECT_PERCENT
                    && (restores_lines || self.of_earlier >= MENTION_OF_EARLIER_PERCENT)
            }
            RevertSignal::Hint => {
                let is_substantial = self.restored_weight >= HINT_RESTORED_WEIGHT
                    || self.of_earlier >= HINT_OF_EARLIER_PERCENT;
                self.of_suspect >= HINT_OF_SUSPECT_PERCENT && restores_lines && is_substantial
            }
            RevertSignal::None => false,
        }
    }
}

/// How many source and config files really change, or if none does, how many files of any kind.
fn count_main_files(changes: &[FileChange<'_>]) -> u32 {
    let effective = changes.iter().filter(|change| change.has_effect());
    let core = effective
        .clone()
        .filter(|change| change.kind.is_core())
        .count();
    let count = if core > 0 { core } else { effective.count() };
    count as u32
}

fn is_planned(commit: &CommitFacts<'_>) -> bool {
    commit.details.deprecates || message::has_stem(commit.summary.raw_subject, FORMATTING_STEMS)
}

fn names_release(commit: &CommitFacts<'_>) -> bool {
    message::has_stem(commit.summary.raw_subject, RELEASING_STEMS)
}

fn is_small_edit(change: &FileChange<'_>) -> bool {
    change.status == FileStatus::Edited && change.added_count <= MAX_BUMP_LINES
}

/// Whether a subject is no more than `1.2.0` or `v1.2.0`.
fn is_version_number(subject: &str) -> bool {
    subject.contains('.')
        && !subject
            .trim_start_matches('v')
            .contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plainer_message_needs_less_of_the_diff() {
        // The signal, the percentages of the suspect and of the earlier commit, what is restored.
        let cases = [
            (RevertSignal::Formal, 30, 1, 0, true),
            (RevertSignal::Formal, 29, 100, 9, false),
            (RevertSignal::Imperative, 30, 10, 0, true),
            (RevertSignal::Imperative, 30, 9, 0, false),
            (RevertSignal::Imperative, 30, 9, 1, true),
            (RevertSignal::Mention, 50, 40, 0, true),
            (RevertSignal::Mention, 49, 100, 9, false),
            (RevertSignal::Hint, 60, 1, 8, true),
            (RevertSignal::Hint, 60, 50, 1, true),
            (RevertSignal::Hint, 100, 100, 0, false),
            (RevertSignal::None, 100, 100, 9, false),
        ];
        for (signal, of_suspect, of_earlier, restored_weight, expected) in cases {
            let evidence = RevertEvidence {
                signal,
                of_suspect,
                of_earlier,
                restored_weight,
                ..RevertEvidence::default()
            };
            assert_eq!(
                evidence.shows_revert(),
                expected,
                "{signal:?} {of_suspect} {of_earlier}"
            );
        }
    }

    #[test]
    fn a_wordless_inverse_must_be_soon_and_unplanned() {
        // The days between the two, whether it only deletes, whether it is planned.
        let cases = [
            (180, false, false, true),
            (181, false, false, false),
            (14, true, false, true),
            (15, true, false, false),
            (1, false, true, false),
        ];
        for (days, only_deletes, is_planned, expected) in cases {
            let evidence = RevertEvidence {
                age: days * DAY,
                is_exact: true,
                only_deletes,
                is_planned,
                ..RevertEvidence::default()
            };
            assert_eq!(evidence.shows_revert(), expected, "{days} days");
        }
    }

    #[test]
    fn a_release_is_named_by_its_number_alone() {
        for (subject, expected) in [
            ("v1.2.0", true),
            ("4.1", true),
            ("Use 4.1", false),
            ("42", false),
        ] {
            assert_eq!(is_version_number(subject), expected, "{subject}");
        }
    }
}
