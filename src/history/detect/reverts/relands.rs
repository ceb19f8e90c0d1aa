//! Finding the commits that bring back what a revert undid.

use super::graph::CommitGraph;
use super::inverse_diffs::{self, InverseLines, Inverses};
use super::weights::{LineWeights, percent, total_weight};
use crate::history::detect::message;
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::TrackedChange;
use crate::history::facts::{FileChange, RevertSignal};

const MAX_RELANDS: usize = 3;
/// A parallel branch may have the change already. It is looked for this far before the attempt.
const MAX_EARLIER_COMMITS: Pos = 60;
/// A re-land in other words is looked for among this many of the next changes.
const MAX_LATER_COMMITS: usize = 60;
/// A message names a commit by at least this much of its id.
const MIN_ID_BYTES: usize = 7;

// Each rule asks that enough of the revert be inverted, and that this be enough of the re-land: a
// large commit has a few of any lines by chance.

/// A revert that only added lines is undone if they go again.
const REMOVED_AGAIN_PERCENT: u64 = 80;
const REMOVED_AGAIN_OF_RELAND_PERCENT: u64 = 50;
/// Most of what the revert removed is back. From this weight on, that is no chance in any commit.
const RESTORED_PERCENT: u64 = 60;
const RESTORED_OF_RELAND_PERCENT: u64 = 40;
const CONVINCING_RESTORED_WEIGHT: u32 = 12;
/// Half of the whole revert is inverted, with at least one line back.
const INVERTED_PERCENT: u64 = 50;
const INVERTED_OF_RELAND_PERCENT: u64 = 30;
/// A message that claims a re-land needs only this much of the revert to be inverted.
const CLAIMED_PERCENT: u64 = 15;

/// A reworded re-land changes at most this many more files than the revert did.
const MAX_EXTRA_FILES: usize = 2;
/// It brings back this many of the revert's removed words, and they are this many of its own.
const WORDS_RESTORED_PERCENT: usize = 75;
const WORDS_OF_RELAND_PERCENT: usize = 60;
/// Fewer removed words than this come back by chance.
const MIN_REMOVED_WORDS: usize = 4;

/// The commits that put back what `revert` changed, the oldest first.
pub fn find(graph: &CommitGraph<'_>, revert: Pos, undone: &[Pos], inverses: &Inverses) -> Vec<Pos> {
    let revert = Revert::new(graph, revert, undone, inverses);
    let mut relands = revert.relands_by_lines(undone);
    if relands.is_empty()
        && let Some(reland) = revert.reland_in_other_words()
    {
        relands.push(reland);
    }
    relands
}

/// Whether [`find`] might give `later`, a commit that comes after all others.
pub fn may_be(graph: &CommitGraph<'_>, revert: Pos, undone: &[Pos], later: Pos) -> bool {
    let inverse = inverse_diffs::between(graph, revert, later);
    let inverses = Inverses::from([(later, inverse)]);
    let revert = Revert::new(graph, revert, undone, &inverses);
    let is_reworded = revert
        .main_change()
        .is_some_and(|main| revert.is_reworded_reland(later, main));
    is_reworded || revert.is_named_reland(later) || !revert.relands_by_lines(undone).is_empty()
}

struct Revert<'a, 'records> {
    graph: &'a CommitGraph<'records>,
    pos: Pos,
    changes: Vec<TrackedChange<'a>>,
    tried_subjects: Vec<&'a str>,
    inverses: &'a Inverses,
}

impl<'a, 'records> Revert<'a, 'records> {
    fn new(
        graph: &'a CommitGraph<'records>,
        pos: Pos,
        undone: &[Pos],
        inverses: &'a Inverses,
    ) -> Self {
        Self {
            graph,
            pos,
            changes: graph.tracked_changes(pos),
            tried_subjects: undone.iter().map(|&tried| graph.subject(tried)).collect(),
            inverses,
        }
    }

    fn relands_by_lines(&self, undone: &[Pos]) -> Vec<Pos> {
        // Judge by source and config files. The rest count only if the revert changed nothing else.
        let changes = self.changes.iter().map(|tracked| &tracked.change);
        let core = LineWeights::sum(changes.clone().filter(|change| change.kind.is_core()));
        let has_core = core.total() > 0;
        let reverted = if has_core {
            core
        } else {
            LineWeights::sum(changes)
        };

        let first_attempt = undone.first().copied().unwrap_or(self.pos);
        let start = first_attempt.saturating_sub(MAX_EARLIER_COMMITS);
        let mut relands = Vec::new();
        for (&other, inverse) in self.inverses.range(start..) {
            if undone.contains(&other) {
                continue;
            }
            let inverted = if has_core { inverse.core } else { inverse.all };
            // Most commits share a line or two, and need no closer look.
            if percent(inverted.total(), reverted.total()) < CLAIMED_PERCENT
                && percent(inverted.removed, reverted.removed) < RESTORED_PERCENT
            {
                continue;
            }
            let other_weight = total_weight(&self.graph.records.changes(other));
            let evidence = RelandEvidence {
                reverted,
                inverted,
                of_reland: percent(inverse.weight(), other_weight),
                is_claimed: self.is_claimed_by(other),
                is_stated: self.graph.records.summary(self.pos).signal >= RevertSignal::Mention,
            };
            if evidence.shows_reland() && !self.only_reformats(other) && !self.comes_after(other) {
                relands.push(other);
                if relands.len() == MAX_RELANDS {
                    break;
                }
            }
        }
        relands
    }

    /// A formatter may happen to lay lines out as an attempt did.
    fn only_reformats(&self, other: Pos) -> bool {
        is_reformatting(self.graph.subject(other))
            && !self
                .tried_subjects
                .iter()
                .any(|tried| is_reformatting(tried))
    }

    /// What the revert's own ancestors did, it has already overruled.
    fn comes_after(&self, other: Pos) -> bool {
        other <= self.pos && self.graph.is_ancestor(other, self.pos)
    }

    /// Whether the message of `other` repeats what was tried, speaks of re-landing or names us.
    fn is_claimed_by(&self, other: Pos) -> bool {
        let records = self.graph.records;
        let subject = self.graph.subject(other);
        let short_id = records.summary(self.pos).oid.get(..MIN_ID_BYTES);
        self.tried_subjects.contains(&subject)
            || message::says_reland(subject)
            || short_id.is_some_and(|id| records.details(other).pointers.contains(id))
    }

    fn main_change(&self) -> Option<&TrackedChange<'a>> {
        let effective = self.changes.iter().filter(|it| it.change.has_effect());
        effective.max_by_key(|it| (it.change.kind.is_core(), it.change.changed_count()))
    }

    /// A later commit that brings the change back on lines that differ from the reverted ones.
    fn reland_in_other_words(&self) -> Option<Pos> {
        let main = self.main_change()?;
        let of_file = &self.graph.commits_by_file[main.file as usize];
        let later_of_file = &of_file[of_file.partition_point(|&other| other <= self.pos)..];
        let later_inverses = self.inverses.range(self.pos + 1..).map(|(other, _)| other);
        later_of_file
            .iter()
            .take(MAX_LATER_COMMITS)
            .chain(later_inverses.take(MAX_LATER_COMMITS))
            .copied()
            .find(|&other| self.is_named_reland(other) || self.is_reworded_reland(other, main))
    }

    fn is_named_reland(&self, other: Pos) -> bool {
        let subject = self.graph.subject(other);
        let mut tried = self.tried_subjects.iter();
        message::says_reland(subject)
            && tried.any(|tried| subject.contains(message::without_pull_request(tried)))
    }

    fn is_reworded_reland(&self, other: Pos, main: &TrackedChange<'_>) -> bool {
        let their_changes = self.graph.tracked_changes(other);
        if their_changes.len() > self.changes.len() + MAX_EXTRA_FILES || self.only_reformats(other)
        {
            return false;
        }
        let inverse = self.inverses.get(&other).copied().unwrap_or_default();
        their_changes.iter().any(|theirs| {
            theirs.file == main.file && rewords(&main.change, &theirs.change, inverse)
        })
    }
}

fn is_reformatting(subject: &str) -> bool {
    message::has_stem(subject, &["reformat", "rustfmt", "gofmt"]) || subject.ends_with(" fmt")
}

/// Whether `later` says again, in much the same words, what `revert` took out of the same file.
fn rewords(revert: &FileChange<'_>, later: &FileChange<'_>, inverse: InverseLines) -> bool {
    let removed_words = revert.removed_words.count();
    let added_words = later.added_words.count();
    let restored_words = later.added_words.count_shared(revert.removed_words);
    let restores_most_words = removed_words >= MIN_REMOVED_WORDS
        && 100 * restored_words >= WORDS_RESTORED_PERCENT * removed_words
        && 100 * restored_words >= WORDS_OF_RELAND_PERCENT * added_words;

    // Fewer words will do if it replaces the very lines that the revert put back, and little else.
    let old_lines_weight = revert.added_lines.total_weight();
    let replaces_old_lines = old_lines_weight > 0
        && inverse.all.added >= old_lines_weight
        && later.removed_lines.total_weight() <= 2 * old_lines_weight;
    let is_half_restored_words = restored_words > 0 && 2 * restored_words >= added_words;
    restores_most_words || (replaces_old_lines && is_half_restored_words)
}

/// How another commit relates to the lines of a revert.
struct RelandEvidence {
    /// What the revert removed and added.
    reverted: LineWeights,
    /// How much of each the other commit does the other way round.
    inverted: LineWeights,
    /// The inverted lines, as a percentage of the other commit.
    of_reland: u64,
    is_claimed: bool,
    /// Whether the revert calls itself one. If not, its lines may be ones that come and go anyway.
    is_stated: bool,
}

impl RelandEvidence {
    fn shows_reland(&self) -> bool {
        let of_revert = percent(self.inverted.total(), self.reverted.total());
        if self.is_claimed && of_revert >= CLAIMED_PERCENT {
            return true;
        }
        if self.reverted.removed == 0 {
            return percent(self.inverted.added, self.reverted.added) >= REMOVED_AGAIN_PERCENT
                && self.of_reland >= REMOVED_AGAIN_OF_RELAND_PERCENT;
        }
        let restored = self.inverted.removed;
        let restores_most = percent(restored, self.reverted.removed) >= RESTORED_PERCENT
            && ((self.is_stated && restored >= CONVINCING_RESTORED_WEIGHT)
                || self.of_reland >= RESTORED_OF_RELAND_PERCENT);
        let inverts_half = of_revert >= INVERTED_PERCENT
            && restored > 0
            && self.of_reland >= INVERTED_OF_RELAND_PERCENT;
        restores_most || inverts_half
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights([removed, added]: [u32; 2]) -> LineWeights {
        LineWeights { removed, added }
    }

    #[test]
    fn enough_of_the_revert_must_be_undone() {
        // The revert's [removed, added], how much of each is inverted, the percentage that this is
        // of the other commit, and whether its message claims a re-land.
        let cases = [
            ([20, 0], [12, 0], 1, false, true),
            ([10, 0], [10, 0], 29, false, false),
            ([10, 20], [6, 0], 40, false, true),
            ([10, 10], [1, 9], 30, false, true),
            ([10, 10], [0, 10], 100, false, false),
            ([0, 10], [0, 8], 50, false, true),
            ([0, 10], [0, 7], 100, false, false),
            ([20, 0], [3, 0], 1, true, true),
            ([20, 0], [2, 0], 100, true, false),
        ];
        for (reverted, inverted, of_reland, is_claimed, expected) in cases {
            let evidence = RelandEvidence {
                reverted: weights(reverted),
                inverted: weights(inverted),
                of_reland,
                is_claimed,
                is_stated: true,
            };
            assert_eq!(
                evidence.shows_reland(),
                expected,
                "{inverted:?} of {reverted:?}"
            );
        }
    }
}
