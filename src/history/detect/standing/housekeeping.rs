//! Telling a rejected approach from a change that was always meant to be undone.
//!
//! Most words for passing work also name features: "pin", "debug", "temporarily". So a sign counts
//! by how sure it is, against what the revert gives as its reason.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::subject::{Words, without_label};
use super::{Case, names, phrases};
use crate::git::Patch;
use crate::history::detect::message;
use crate::history::detect::reverts::CommitGraph;
use crate::history::facts::{FileChange, SuppressionStatus};
use crate::paths::file_kind::{self, FileKind};

static MAKESHIFT: LazyLock<AhoCorasick> =
    LazyLock::new(|| message::in_any_case(phrases::MAKESHIFT_REMARKS));
/// In the program itself, a workaround is often how a feature is built. Elsewhere it passes.
static WORKAROUND: LazyLock<AhoCorasick> =
    LazyLock::new(|| message::in_any_case(&["workaround", "work around"]));
const MAX_MAKESHIFT_LINES: u32 = 30;
/// A skipped test has this many lines with it at most, such as a comment and an import.
const MAX_LINES_PER_SKIP: u32 = 3;
/// A release changes this many lines of a source file at most.
const MAX_RELEASE_LINES: u32 = 2;

/// How surely something shows that a change was meant to be undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    None,
    /// It counts unless the program was changed, and the revert gives a reason.
    Weak,
    /// It counts unless the revert tells of harm.
    Strong,
    Certain,
}

/// Whether undoing the change says nothing against it.
pub(super) fn covers(graph: &CommitGraph<'_>, case: &Case) -> bool {
    let chain = case.chain();
    let subject = case.subject(graph);
    let tried = graph.records.details(chain.main);
    let undoing = graph.records.changes(case.revert());
    let main_path = chain.heart.first().map(|&id| &graph.files.get(id).path);
    if case.facts.last().is_some_and(|facts| facts.tidies_up)
        || main_path.is_some_and(|path| file_kind::is_bookkeeping(path))
        || only_ends_suppressions(&undoing)
        || leaves_the_program(&tried.changes, &undoing)
        || (names_release(subject) && undoing.iter().all(may_be_release))
    {
        return true;
    }
    let mut sign = sign_in(subject);
    if chain.knows_tried() && tried.is_makeshift {
        sign = sign.max(Sign::Weak);
    }
    let reason = case.reason();
    let changes_program = undoing.iter().any(is_change_to_program);
    match sign {
        Sign::None => false,
        Sign::Weak if changes_program => reason.len() < phrases::MIN_REASON_BYTES,
        Sign::Weak | Sign::Strong => !tells_of_harm(reason),
        Sign::Certain => true,
    }
}

/// For the record of every commit, since a later one may undo it.
pub fn is_makeshift(patch: &Patch, kinds: &[FileKind]) -> bool {
    let files = patch.files.iter();
    let lines: u32 = files.map(|it| it.lines_added + it.lines_removed).sum();
    if lines > MAX_MAKESHIFT_LINES {
        return false;
    }
    let added = patch.files.iter().flat_map(|file| file.added());
    let mut texts: Vec<&str> = added.filter(|line| names::is_comment(line)).collect();
    texts.push(&patch.message);
    let changes_program = kinds.contains(&FileKind::Src);
    texts
        .into_iter()
        .any(|text| MAKESHIFT.is_match(text) || (!changes_program && WORKAROUND.is_match(text)))
}

/// Whether a revert's message says that the change has served its purpose, or was a slip.
pub(super) fn says_it_tidies_up(revert_subject: &str, body: &str) -> bool {
    // A revert that quotes a subject says nothing of its own by that.
    let own_part = match message::quoted_subject(revert_subject) {
        Some(quoted) => revert_subject.replace(quoted, ""),
        None => revert_subject.to_owned(),
    };
    let text = format!("{own_part}. {body}");
    for sentence in text.split(['.', ';']).map(Words::of) {
        // "The crash has been fixed" tells of harm too, but not of the change's own.
        if sentence.has_any(phrases::NEED_HAS_ENDED) && !sentence.has_any(phrases::NOT_YET) {
            return true;
        }
    }
    let may_tidy_up = Words::of(&own_part).has_any(phrases::ENDING_SUBJECTS)
        || Words::of(&text).has_any(phrases::MAY_HAVE_SERVED);
    may_tidy_up && !tells_of_harm(&text)
}

fn tells_of_harm(text: &str) -> bool {
    message::has_stem(text, phrases::HARM_STEMS)
}

fn sign_in(subject: &str) -> Sign {
    let whole = Words::of(subject);
    let words = Words::of(without_label(subject));
    let begins_with = [&whole, &words];
    let switches_off = words.begins_with_any(phrases::SWITCHING_OFF);
    if is_only_a_release(&words)
        || words.begins_with_any(phrases::MECHANICS)
        || (switches_off && whole.has_any(phrases::TESTS))
    {
        return Sign::Certain;
    }
    let puts_up_notice = words.begins_with_any(phrases::SHOWING) && words.has_any(phrases::NOTICES);
    if puts_up_notice
        || words.has_any(phrases::PASSING)
        || begins_with
            .iter()
            .any(|it| it.begins_with_any(phrases::PASSING_STARTS))
        || words.iter().last() == Some("temp")
    {
        return Sign::Strong;
    }
    if (switches_off && whole.has_any(phrases::CHECKS))
        || words.has_any(phrases::PERHAPS_PASSING)
        || begins_with
            .iter()
            .any(|it| it.begins_with_any(phrases::PERHAPS_PASSING_STARTS))
    {
        return Sign::Weak;
    }
    Sign::None
}

fn is_only_a_release(subject: &Words) -> bool {
    let mut words = subject.iter().peekable();
    words.peek().is_some()
        && words.all(|word| {
            let number = word.trim_start_matches('v').trim_start_matches("rc");
            number.starts_with(|first: char| first.is_ascii_digit())
                || phrases::RELEASE_WORDS.split(' ').any(|it| it == word)
        })
}

/// Such as "Release shop 1.2.0".
fn names_release(subject: &str) -> bool {
    let has_version = subject
        .as_bytes()
        .windows(3)
        .any(|bytes| bytes[0].is_ascii_digit() && bytes[1] == b'.' && bytes[2].is_ascii_digit());
    has_version && Words::of(without_label(subject)).begins_with_any(phrases::RELEASING)
}

fn may_be_release(change: &FileChange<'_>) -> bool {
    change.kind != FileKind::Src || change.changed_count() <= MAX_RELEASE_LINES
}

fn is_change_to_program(change: &FileChange<'_>) -> bool {
    change.kind == FileKind::Src && change.has_effect()
}

/// Whether a revert does no more than switch tests or checks on again.
fn only_ends_suppressions(changes: &[FileChange<'_>]) -> bool {
    let suppressions = changes.iter().flat_map(|change| &change.suppressions);
    let ended = suppressions.filter(|it| it.status == SuppressionStatus::Removed);
    let count = ended.count() as u32;
    if changes.iter().any(is_change_to_program) {
        // A line of the program that goes with its directive is a change of its own.
        let removed: u32 = changes.iter().map(|change| change.removed_count).sum();
        let keeps_code = changes.iter().all(|it| it.added_count == it.removed_count);
        return count > 0 && removed == count && keeps_code;
    }
    let lines: u32 = changes.iter().map(FileChange::changed_count).sum();
    count > 0 && lines <= MAX_LINES_PER_SKIP * count
}

/// Whether the change to the program stays, and only its tests or docs are undone.
fn leaves_the_program(tried: &[FileChange<'_>], undoing: &[FileChange<'_>]) -> bool {
    tried.iter().any(is_change_to_program) && !undoing.iter().any(|change| change.kind.is_core())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_a_sign_by_how_sure_it_is() {
        for (subject, expected) in [
            ("Disable a flaky test", Sign::Certain),
            ("test: skip the login case", Sign::Certain),
            ("prepare 1.2.0", Sign::Certain),
            ("Bump version to v2.0.1", Sign::Certain),
            ("ci: work around a compiler bug", Sign::Strong),
            ("docs: add a banner", Sign::Strong),
            ("hack: bypass the replica", Sign::Strong),
            ("Pin workers to cores", Sign::Weak),
            ("Temporarily lock accounts", Sign::Weak),
            ("Skip the job if it is cached", Sign::Weak),
            ("Write to a temporary file first", Sign::None),
            ("Release the lock before the rename", Sign::None),
            ("Prepare statements once", Sign::None),
            ("Skip hidden folders", Sign::None),
            ("Re-enable the cache", Sign::None),
            ("Print a banner in each bundle", Sign::None),
            ("Bump libfoo to 0.8", Sign::None),
        ] {
            assert_eq!(sign_in(subject), expected, "{subject}");
        }
    }

    #[test]
    fn a_revert_that_tells_of_harm_does_not_tidy_up() {
        let revert = "Revert \"Re-enable the cache\"";
        for (subject, body, expected) in [
            ("Remove the workaround", "", true),
            ("Re-enable the login case", "", true),
            (revert, "", false),
            (revert, "The compiler's crash has been fixed.", true),
            (revert, "The crash when mapping has since been fixed.", true),
            (revert, "We now have a newer linker.", true),
            (revert, "We now have deadlocks.", false),
            (revert, "Do not retry until the race has been fixed.", false),
            ("Revert it: an unintentional breaking change", "", false),
        ] {
            assert_eq!(
                says_it_tidies_up(subject, body),
                expected,
                "{subject}: {body}"
            );
        }
    }
}
