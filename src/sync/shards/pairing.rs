//! Which line of a shard's file is which entry of the ledger. A file has no keys, so lines are paired by text, and
//! identical ones by their number and order.

use std::collections::{HashSet, VecDeque};

use crate::shard::{Entry, LineHash, Tombstone, trimmed_line};
use crate::sync::replay::Known;
use crate::sync::state::Tag;

/// Two writers do not agree on a line in this many different seconds, so such a file was copied.
const SECONDS_THAT_PROVE_A_COPY: usize = 10;

/// What is known about how the file came to be.
pub struct Past<'a> {
    pub clone: Tag,
    /// The fields of `Mark` and `State` that have these names.
    pub seen: u64,
    pub is_copy: bool,
    pub written: u64,
    pub runs: &'a [Tag],
    /// Whether it no longer begins as it did at the last sync, and whether it had only the log's entries then.
    pub was_rewritten: bool,
    pub was_all_sent: bool,
    /// Its lines in the last commit, which other clones may have got through git.
    pub committed: Vec<LineHash>,
    pub erasures: &'a [Tombstone],
}

#[derive(Default)]
pub struct Pairing {
    /// For each line, its entry in the ledger.
    pub entry_of: Vec<Option<usize>>,
    /// For each entry, whether the file should have had it already.
    pub is_expected: Vec<bool>,
    /// The entries that were taken out of the file on purpose.
    pub erased: Vec<(usize, Tombstone)>,
    /// Removals of texts that the log knows nothing of, and that other clones may have by git or by an earlier ref.
    pub gone: Vec<Tombstone>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    Line,
    Ledger,
    Commit,
    Erasure,
}

/// Everything that has one text.
struct Twins<'a>(&'a [(LineHash, Source, usize)]);

impl Twins<'_> {
    fn from(&self, source: Source) -> impl Iterator<Item = usize> {
        self.0
            .iter()
            .filter(move |item| item.1 == source)
            .map(|item| item.2)
    }
}

impl Past<'_> {
    fn has_seen_removed(&self, entry: &Known<'_>) -> bool {
        entry.removed.is_some_and(|parcel| parcel <= self.seen)
    }

    fn expects(&self, entry: &Known<'_>) -> bool {
        (entry.added <= self.written.max(self.seen) || self.runs.contains(&entry.key.0))
            && !self.has_seen_removed(entry)
    }
}

pub fn pair(lines: &[&[u8]], ledger: &[Known<'_>], past: &Past<'_>) -> Pairing {
    let hashes = lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !trimmed_line(line).is_empty());
    let mut items: Vec<_> = hashes
        .map(|(at, line)| (LineHash::of(line), Source::Line, at))
        .collect();
    items.extend(
        ledger
            .iter()
            .enumerate()
            .map(|(at, entry)| (entry.hash, Source::Ledger, at)),
    );
    items.extend(past.committed.iter().map(|&hash| (hash, Source::Commit, 0)));
    items.extend(
        past.erasures
            .iter()
            .enumerate()
            .map(|(at, erasure)| (erasure.line(), Source::Erasure, at)),
    );
    items.sort_unstable();
    let groups = || items.chunk_by(|a, b| a.0 == b.0).map(Twins);

    let unexplained = groups().filter_map(|twins| {
        let expected = twins
            .from(Source::Ledger)
            .filter(|&at| past.expects(&ledger[at]))
            .count();
        let line = twins
            .from(Source::Line)
            .nth(expected)
            .filter(|_| twins.from(Source::Ledger).count() > expected)?;
        Some(Entry::parse(Some(trimmed_line(lines[line]))).ok()?.ts.0)
    });
    let is_copy =
        past.is_copy || unexplained.collect::<HashSet<_>>().len() >= SECONDS_THAT_PROVE_A_COPY;

    let mut pairing = Pairing {
        entry_of: vec![None; lines.len()],
        is_expected: vec![false; ledger.len()],
        ..Pairing::default()
    };
    let made: HashSet<LineHash> = past
        .erasures
        .iter()
        .filter_map(|erasure| erasure.made())
        .collect();
    let is_unedited = |twins: &Twins<'_>| !made.contains(&twins.0[0].0);
    let is_old_version = past.was_rewritten
        && (past.erasures.is_empty()
            || (past.was_all_sent && has_intruder(groups().filter(is_unedited), ledger, past)));
    groups().for_each(|twins| {
        pairing.add(
            &twins,
            ledger,
            past,
            is_copy,
            is_old_version && is_unedited(&twins),
        )
    });
    pairing
}

/// Whether a removed entry stands above one that the file had at the last sync. No command of ours puts it there.
fn has_intruder<'a>(
    groups: impl Iterator<Item = Twins<'a>>,
    ledger: &[Known<'_>],
    past: &Past<'_>,
) -> bool {
    let (mut first_removed, mut last_known) = (usize::MAX, 0);
    for twins in groups.filter(|twins| twins.from(Source::Erasure).next().is_none()) {
        let entries = || twins.from(Source::Ledger).map(|at| &ledger[at]);
        let known = entries()
            .filter(|entry| entry.added <= past.seen && past.expects(entry))
            .count();
        last_known = twins
            .from(Source::Line)
            .take(known)
            .fold(last_known, usize::max);
        if entries().any(|entry| past.has_seen_removed(entry)) {
            let expected = entries().filter(|entry| past.expects(entry)).count();
            first_removed = twins
                .from(Source::Line)
                .skip(expected)
                .fold(first_removed, usize::min);
        }
    }
    first_removed < last_known
}

impl Pairing {
    fn add(
        &mut self,
        twins: &Twins<'_>,
        ledger: &[Known<'_>],
        past: &Past<'_>,
        is_copy: bool,
        is_old_version: bool,
    ) {
        let present = twins.from(Source::Line).count();
        let (mut expected, mut others): (Vec<_>, Vec<_>) = twins
            .from(Source::Ledger)
            .partition(|&at| past.expects(&ledger[at]));
        let (dead, mut unseen): (Vec<_>, Vec<_>) = others
            .drain(..)
            .partition(|&at| past.has_seen_removed(&ledger[at]));

        // So many lines may have come here by another way than sync.
        let mut copies = if is_copy {
            usize::MAX
        } else {
            twins
                .from(Source::Commit)
                .count()
                .saturating_sub(expected.len())
        };
        unseen.sort_by_key(|&at| ledger[at].removed.is_some());
        unseen.truncate(copies);
        copies -= unseen.len();
        expected.extend(unseen);
        expected.sort_by_key(|&at| ledger[at].place);
        expected.iter().for_each(|&at| self.is_expected[at] = true);

        let (edits, sweeping): (Vec<_>, Vec<_>) = twins
            .from(Source::Erasure)
            .map(|at| past.erasures[at])
            .partition(|erasure| matches!(erasure, Tombstone::Edit { .. }));
        let mut expected = VecDeque::from(expected);
        for edit in edits
            .into_iter()
            .take(expected.len().saturating_sub(present))
        {
            let Tombstone::Edit { twins: before, .. } = edit else {
                continue;
            };
            self.erased.extend(
                expected
                    .remove(before.min(expected.len() - 1))
                    .map(|at| (at, edit)),
            );
        }
        // Of those that are still missing, first the ones that the log has removed anyway.
        let mut missing = expected.len().saturating_sub(present);
        let explained = expected
            .iter()
            .filter(|&&at| ledger[at].removed.is_some())
            .count()
            .min(missing);
        let mut left = explained;
        expected.retain(|&at| {
            let goes = left > 0 && ledger[at].removed.is_some();
            left -= usize::from(goes);
            !goes
        });
        missing -= explained;
        for &erasure in sweeping.iter().skip(explained).take(missing) {
            self.erased
                .extend(expected.pop_front().map(|at| (at, erasure)));
        }

        let returned = dead
            .into_iter()
            .take(if is_old_version { usize::MAX } else { copies });
        for (line, entry) in twins
            .from(Source::Line)
            .zip(expected.into_iter().chain(returned))
        {
            self.entry_of[line] = Some(entry);
        }
        if present == 0 && twins.from(Source::Ledger).next().is_none() {
            let may_be_elsewhere = past.is_copy || !past.committed.is_empty();
            let erasures = twins.from(Source::Erasure).map(|at| past.erasures[at]);
            self.gone.extend(
                erasures
                    .filter(|erasure| may_be_elsewhere || matches!(erasure, Tombstone::Earlier(_)))
                    .min_by_key(|erasure| erasure.is_clear()),
            );
        }
    }
}
