//! Every score of a lead, in one place, so that they can be weighed against each other.
//!
//! A score is about 100 for what nobody should miss, and 20 for background. Most are a base for
//! the kind, times the lead's relevance to what was asked, times its freshness.

use super::lead::LeadKind;
use crate::history::query::active_reverts::{ActiveRevert, RevertedFile};
use crate::paths::file_kind::{self, FileKind};
use crate::text::time::{DAY, Timestamp};
use crate::worklog::{ItemKind, Level};

// Bases.

/// Others' live work comes first at any risk, but a notable only if its author says it matters.
pub fn worklog_item(kind: ItemKind, level: Level) -> f32 {
    match (kind, level) {
        (ItemKind::Notable, Level::Critical) => 125.0,
        (ItemKind::Activity, Level::Critical) => 105.0,
        (ItemKind::Activity, Level::High) => 100.0,
        (ItemKind::Notable, Level::High) => 98.0,
        (ItemKind::Activity, Level::Medium) => 95.0,
        (ItemKind::Activity, Level::Low) => 92.0,
        (ItemKind::Notable, Level::Medium) => 65.0,
        (ItemKind::Notable, Level::Low) => 45.0,
    }
}

/// The revert that a search for the task's words ranks first.
const REVERT_BY_WORDS: f32 = 75.0;
/// A decision that matches the task as well as any commit does.
const DECISION: f32 = 68.0;
pub const COMMIT_NOTE: f32 = 62.0;
pub const SHARD_ENTRY: f32 = 55.0;
/// Asked about the whole repository, an agent wants to know where the action is.
pub const HOTSPOT_OF_REPOSITORY: f32 = 45.0;
pub const SKIPPED_TEST: f32 = 42.0;
pub const SESSION: f32 = 40.0;
/// The relevance of the session that `recall` finds first for the task.
pub const RECALLED: f32 = 1.2;
pub const SUPPRESSION: f32 = 30.0;
/// A revert of a file that was asked about has at least this, and more by its weight.
const REVERT_OF_FILE: f32 = 30.0;
pub const LAST_CHANGE: f32 = 24.0;
pub const HOTSPOT_OF_FOLDER: f32 = 22.0;
const REVERT_OF_REPOSITORY: f32 = 15.0;

// Relevance.

/// A file that was asked about by name, or an overlap on the very file.
pub const NAMED_FILE: f32 = 1.0;
/// An overlap through a folder or a glob.
pub const COVERING_OVERLAP: f32 = 0.92;
/// A file in a folder or a glob that was asked about.
pub const COVERED_FILE: f32 = 0.9;
/// A notable that concerns the whole repository.
pub const GENERAL_NOTABLE: f32 = 0.8;
/// A text with just enough of the task's words, and what all of them add to that.
const FEW_WORDS: f32 = 0.5;
const ALL_WORDS_BONUS: f32 = 0.4;
/// A text that says the task in other words.
pub const SYNONYMS: f32 = 0.45;
/// Work on other files of the same folder.
pub const NEIGHBOURING_OVERLAP: f32 = 0.35;

/// The relevance of a text that has `found` of a task's `total` words, if that is enough.
pub fn word_relevance(found: usize, total: usize) -> Option<f32> {
    /// A long task is not expected to have more of its words repeated than these.
    const WORDS_FOR_FULL_BONUS: usize = 6;

    if found < words_needed(total) {
        return None;
    }
    let share = found as f32 / total.min(WORDS_FOR_FULL_BONUS) as f32;
    Some(FEW_WORDS + ALL_WORDS_BONUS * share.min(1.0))
}

/// A third of a task's words, or three of them, show that a text is about the same thing.
pub fn words_needed(total: usize) -> usize {
    total.div_ceil(3).min(3)
}

/// Synonyms are weaker evidence, so with their help it takes two thirds.
pub fn words_needed_with_synonyms(total: usize) -> usize {
    (2 * total).div_ceil(3)
}

/// The files decide, and the words add a little: both together count more than either.
pub fn combined_relevance(by_path: Option<f32>, by_words: Option<f32>) -> Option<f32> {
    match by_path {
        Some(by_path) => Some(by_path + by_words.unwrap_or(0.0) / 4.0),
        None => by_words,
    }
}

/// 1 for the present, three quarters after a month, and never less than a half.
pub fn freshness(time: Option<Timestamp>, now: Timestamp) -> f32 {
    const HALF_LIFE_DAYS: f32 = 30.0;

    let days = match time {
        Some(time) => now.seconds_since(time).max(0) as f32 / DAY as f32,
        None => f32::MAX,
    };
    0.5 + 0.5 / (1.0 + days / HALF_LIFE_DAYS)
}

// Reverts.

/// For how many changes of a source file a revert stays worth showing, by how well it is explained.
const ANNOTATED_LIFETIME: f32 = 200.0;
const EXPLAINED_LIFETIME: f32 = 80.0;
const STATED_LIFETIME: f32 = 25.0;
const UNSTATED_LIFETIME: f32 = 6.0;

/// How much of that lifetime it has in other kinds of file.
const CONFIG_FACTOR: f32 = 0.25;
const TEST_FACTOR: f32 = 0.25;
const DOC_FACTOR: f32 = 0.06;
/// A test that went without a word, or only in part, was seldom an approach of its own.
const MINOR_TEST_FACTOR: f32 = 0.02;
const SAMPLE_FACTOR: f32 = 0.02;

/// A revert of more files than these says little about any one of them.
const MAX_FOCUSED_FILES: usize = 12;
const SWEEPING_FACTOR: f32 = 0.1;
const PARTIAL_FACTOR: f32 = 0.5;
const DOUBTFUL_FACTOR: f32 = 0.3;

/// How much a revert says about one of its files. It is 1 at the end of its lifetime.
///
/// The more a file has changed since, the less of the code in question is left.
pub fn revert_weight(revert: &ActiveRevert, file: &RevertedFile, annotation: Option<&str>) -> f32 {
    let mut lifetime = lifetime(revert, annotation) * file_factor(revert, &file.path, annotation);
    if revert.files.len() > MAX_FOCUSED_FILES {
        lifetime *= SWEEPING_FACTOR;
    }
    if revert.partly {
        lifetime *= PARTIAL_FACTOR;
    }
    if revert.is_doubtful {
        lifetime *= DOUBTFUL_FACTOR;
    }
    lifetime / (file.later_commits + 1) as f32
}

fn lifetime(revert: &ActiveRevert, annotation: Option<&str>) -> f32 {
    if annotation.is_some() {
        ANNOTATED_LIFETIME
    } else if !revert.is_stated {
        UNSTATED_LIFETIME
    } else if revert.reason.is_empty() {
        STATED_LIFETIME
    } else {
        EXPLAINED_LIFETIME
    }
}

fn file_factor(revert: &ActiveRevert, path: &str, annotation: Option<&str>) -> f32 {
    let is_bare = revert.reason.is_empty() && annotation.is_none();
    match FileKind::of(path) {
        FileKind::Gen => 0.0,
        FileKind::Src if file_kind::is_sample(path) && annotation.is_none() => SAMPLE_FACTOR,
        FileKind::Src => 1.0,
        FileKind::Config => CONFIG_FACTOR,
        FileKind::Test if revert.partly || is_bare => MINOR_TEST_FACTOR,
        FileKind::Test => TEST_FACTOR,
        FileKind::Doc => DOC_FACTOR,
    }
}

/// The score of a revert whose weight on the files that were asked about is `weight`.
pub fn revert_by_files(weight: f32, is_whole_repository: bool) -> f32 {
    /// A weight has no upper bound, and its bonus only approaches this.
    const MAX_BONUS: f32 = 55.0;

    let base = if is_whole_repository {
        REVERT_OF_REPOSITORY
    } else {
        REVERT_OF_FILE
    };
    base + MAX_BONUS * weight / (weight + 1.0)
}

/// The score of a revert that has `position` others before it in a search for the task.
///
/// A search always has a best answer, which may share no more than one word with the task.
pub fn revert_by_words(position: usize, has_enough_words: bool) -> f32 {
    const STEP: f32 = 6.0;

    let score = REVERT_BY_WORDS - STEP * position as f32;
    if has_enough_words { score } else { score / 3.0 }
}

/// The score of a revert that was found by its files, its words, both or neither.
pub fn revert(by_files: Option<f32>, by_words: Option<f32>) -> Option<f32> {
    const BOTH_BONUS: f32 = 12.0;

    match (by_files, by_words) {
        (Some(by_files), Some(by_words)) => Some(by_files.max(by_words) + BOTH_BONUS),
        _ => by_files.or(by_words),
    }
}

/// The score of a decision whose subject has `found` of a task's `total` words, if that is enough.
pub fn decision(strength: f32, found: usize, total: usize, is_in_focus: bool) -> Option<f32> {
    const IN_FOCUS_BONUS: f32 = 8.0;
    /// One shared word is chance, unless the task has no other or the file is the same too.
    const MIN_WORDS: usize = 2;

    if is_in_focus && found > 0 {
        return Some(DECISION * strength + IN_FOCUS_BONUS);
    }
    let needed = words_needed(total).max(MIN_WORDS).min(total);
    (found >= needed).then_some(DECISION * strength)
}

// Choosing for a brief.

/// What each further lead of a kind counts, against the one before it.
pub const REPEAT_DECAY: f32 = 0.9;

/// How many leads a kind may have on a page where the usual number is `usual`.
pub fn allowance(kind: LeadKind, usual: usize) -> usize {
    match kind {
        LeadKind::Activity | LeadKind::Notable => 4 * usual,
        LeadKind::Revert => 2 * usual,
        LeadKind::Decision => 3 * usual / 5,
        // These are background, which seldom changes a plan.
        LeadKind::Suppression | LeadKind::LastChange => 2 * usual / 5,
        _ => usual,
    }
}

/// Beside a task, a file's last change is news for this long.
pub const RECENT_CHANGE_SECONDS: i64 = 14 * DAY;

// Choosing what is told unasked.

/// A notable is told from this importance on, and a revert from this weight on.
pub const MIN_UNASKED_IMPORTANCE: Level = Level::High;
pub const MIN_UNASKED_REVERT_WEIGHT: f32 = 1.0;
/// Further reverts of one file are only counted.
pub const MAX_UNASKED_REVERTS: usize = 2;

/// The order of what is told unasked. There is room for so few that finer scores would not show.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    Critical,
    Worklog,
    Revert,
    OnlyCounted,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::time::days;

    #[test]
    fn a_third_of_the_words_is_enough() {
        let cases = [
            (0, 1, None),
            (1, 1, Some(0.9)),
            (1, 4, None),
            (2, 4, Some(0.7)),
            (3, 40, Some(0.7)),
            (9, 40, Some(0.9)),
        ];
        for (found, total, expected) in cases {
            let relevance =
                word_relevance(found, total).map(|value| (value * 100.0).round() / 100.0);
            assert_eq!(relevance, expected, "{found} of {total}");
        }
    }

    #[test]
    fn a_revert_fades_by_its_explanation_and_its_file() {
        let cases = [
            ("src/a.rs", 79, None, 1.0),
            ("src/a.rs", 99, Some("why"), 2.0),
            ("Cargo.toml", 19, None, 1.0),
            ("Cargo.lock", 0, Some("why"), 0.0),
        ];
        for (path, later_commits, annotation, expected) in cases {
            let revert = ActiveRevert {
                sha: String::new(),
                time: Timestamp(0),
                subject: String::new(),
                reason: "too slow".to_owned(),
                partly: false,
                is_stated: true,
                commits: Vec::new(),
                own_subject: None,
                is_doubtful: false,
                later: None,
                files: vec![RevertedFile {
                    path: path.to_owned(),
                    later_commits,
                }],
            };
            assert_eq!(
                revert_weight(&revert, &revert.files[0], annotation),
                expected,
                "{path}"
            );
        }
    }

    #[test]
    fn freshness_falls_to_a_half() {
        let now = Timestamp(1_798_171_200);
        let cases = [
            (Some(now.plus(days(1))), 1.0),
            (Some(now.minus(days(30))), 0.75),
            (None, 0.5),
        ];
        for (time, expected) in cases {
            assert_eq!(freshness(time, now), expected);
        }
    }

    #[test]
    fn a_revert_counts_most_when_files_and_words_agree() {
        let by_files = revert_by_files(1.0, false);
        assert_eq!(by_files, 57.5);
        assert_eq!(revert(None, None), None);
        assert_eq!(revert(None, Some(revert_by_words(0, false))), Some(25.0));
        assert_eq!(
            revert(Some(by_files), Some(revert_by_words(1, true))),
            Some(81.0)
        );
    }
}
