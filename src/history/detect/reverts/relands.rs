//! Finding the commit that brought back what a revert undid, and asking HEAD whether it is back.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::detect::share;
use super::inverse_diffs::{self, Opposed};
use super::{Chain, Linker, Role, Status, Step};
use crate::error::Result;
use crate::git::{Object, Oid, Repository};
use crate::history::detect::message;
use crate::history::facts::tracked_files::blob_of;
use crate::history::facts::{self, Weighted};
use crate::history::index::Pos;
use crate::text::decode;

/// A re-land in other words is looked for among this many of the file's next changes.
const MAX_FOLLOWING: usize = 60;
const MAX_FILES: usize = 8;
const MAX_FILE: u64 = 2 << 20;

impl Linker<'_> {
    /// The commits that put back the lines which `revert` changed, the oldest first.
    pub fn restorers(
        &self,
        revert: Pos,
        undone: &[Pos],
        opposed: &BTreeMap<Pos, Opposed>,
    ) -> Vec<Pos> {
        let (summary, details) = self.records.get(revert);
        let sum = |side: fn(&facts::Change<'_>) -> u32| {
            (
                details
                    .changes
                    .iter()
                    .filter(|change| change.class.is_core())
                    .map(side)
                    .sum(),
                details.changes.iter().map(side).sum(),
            )
        };
        let [gone, back]: [(u32, u32); 2] = [
            sum(|change| change.removed.mass()),
            sum(|change| change.added.mass()),
        ];
        let has_core = gone.0 + back.0 > 0;
        let (gone, back) = if has_core {
            (gone.0, back.0)
        } else {
            (gone.1, back.1)
        };
        let tried: Vec<&str> = undone
            .iter()
            .map(|&pos| self.records.summary(pos).subject)
            .collect();
        let restores = |(&other, opposed): (&Pos, &Opposed)| {
            let (their_summary, theirs) = self.records.get(other);
            let of_theirs = share(opposed.mass(), super::detect::mass(&theirs.changes));
            let opposed = if has_core {
                Opposed {
                    removed: opposed.core.0,
                    added: opposed.core.1,
                    ..*opposed
                }
            } else {
                *opposed
            };
            let says_so = tried.contains(&their_summary.subject)
                || message::says_reland(their_summary.subject)
                || theirs.body.contains(&summary.oid[..7]);
            let is_back = match gone {
                0 => share(opposed.added, back) >= 80 && of_theirs >= 50,
                _ => {
                    (share(opposed.removed, gone) >= 60
                        && (opposed.removed >= 12 || of_theirs >= 40))
                        || (share(opposed.mass(), gone + back) >= 50
                            && opposed.removed > 0
                            && of_theirs >= 30)
                }
            };
            (is_back || (says_so && share(opposed.mass(), gone + back) >= 15)).then_some(other)
        };
        let first = undone
            .first()
            .copied()
            .unwrap_or(revert)
            .saturating_sub(MAX_FOLLOWING as Pos);
        let others = opposed
            .range(first..)
            .filter(|(other, _)| !undone.contains(other))
            .filter_map(restores);
        let mut found: Vec<Pos> = others
            .filter(|&other| other > revert || !self.graph.is_ancestor(other, revert))
            .take(3)
            .collect();
        found.extend(
            self.in_other_words(revert, &tried, opposed)
                .filter(|_| found.is_empty()),
        );
        found
    }

    fn in_other_words(
        &self,
        revert: Pos,
        tried: &[&str],
        opposed: &BTreeMap<Pos, Opposed>,
    ) -> Option<Pos> {
        let ours = inverse_diffs::changes(self.records, self.lineages, revert);
        let (lineage, change) = ours
            .iter()
            .filter(|(_, change)| change.fingerprint != 0)
            .max_by_key(|(_, change)| (change.class.is_core(), change.adds + change.dels))?;
        let touching = &self.touching[*lineage as usize];
        let (lost, back) = (change.lost.iter().len(), change.added.mass());
        let says_it_again = |&&other: &&Pos| {
            let theirs = inverse_diffs::changes(self.records, self.lineages, other);
            let (subject, opposed) = (
                self.records.summary(other).subject,
                opposed.get(&other).copied().unwrap_or_default(),
            );
            let is_named = message::says_reland(subject)
                && tried
                    .iter()
                    .any(|tried| subject.contains(message::without_request(tried)));
            is_named
                || theirs
                    .iter()
                    .filter(|(id, _)| id == lineage && theirs.len() <= ours.len() + 2)
                    .any(|(_, new)| {
                        let (shared, gained) = (
                            new.gained.count_shared(change.lost),
                            new.gained.iter().len(),
                        );
                        let is_reworded =
                            lost >= 4 && 4 * shared >= 3 * lost && 5 * shared >= 3 * gained;
                        is_reworded
                            || (back > 0
                                && opposed.added >= back
                                && shared > 0
                                && 2 * shared >= gained
                                && new.removed.mass() <= 2 * back)
                    })
        };
        let following = &touching[touching.partition_point(|&other| other <= revert)..];
        following
            .iter()
            .take(MAX_FOLLOWING)
            .chain(
                opposed
                    .range(revert + 1..)
                    .map(|(other, _)| other)
                    .take(MAX_FOLLOWING),
            )
            .find(says_it_again)
            .copied()
    }

    /// Neither dates nor ancestry settle what parallel branches did, so a chain that ends in a revert is held against HEAD.
    pub fn settle(
        &self,
        chains: &mut [Chain],
        parallel: &HashMap<usize, Pos>,
        repository: &Repository,
        at_head: &[(String, Oid)],
        old: &[Chain],
    ) -> Result<()> {
        let known: HashMap<u64, bool> = old
            .iter()
            .filter(|chain| chain.probe != 0)
            .map(|chain| (chain.probe, chain.is_held))
            .collect();
        let (mut names, mut questions) = (Vec::new(), Vec::new());
        for (at, chain) in chains
            .iter_mut()
            .enumerate()
            .filter(|(_, chain)| chain.status == Status::Reverted)
        {
            let Some(revert) = chain.last(Role::Reverted) else {
                continue;
            };
            let (oid, mut pairs) = (self.records.summary(revert).oid, Vec::new());
            let mut changes = inverse_diffs::changes(self.records, self.lineages, revert);
            changes.retain(|(_, change)| change.removed.mass() > 0 && !change.path.contains('\n'));
            changes.sort_by_key(|(_, change)| {
                std::cmp::Reverse((change.class.is_core(), change.removed.mass()))
            });
            let has_core = changes
                .first()
                .is_some_and(|(_, change)| change.class.is_core());
            for (lineage, change) in changes
                .into_iter()
                .take(MAX_FILES)
                .filter(|(_, change)| change.class.is_core() == has_core)
            {
                // A file that was split lives on under two of its names.
                for now in self
                    .lineages
                    .get(lineage)
                    .names()
                    .filter_map(|name| blob_of(at_head, name))
                {
                    pairs.push((
                        [format!("{oid}:{}", change.path), now.to_string()],
                        change.removed,
                    ));
                }
            }
            chain.probe = crate::text::fast_hash(format!(
                "{:?} {}",
                pairs.iter().map(|(names, _)| names).collect::<Vec<_>>(),
                parallel.contains_key(&at)
            ));
            match known.get(&chain.probe) {
                Some(&is_held) => chain.is_held = is_held,
                None => pairs.into_iter().for_each(|(pair, lines)| {
                    names.extend(pair);
                    questions.push((at, lines));
                }),
            }
        }
        // The lines that each revert left its files without, and whether HEAD has them.
        let (mut lines_of, mut absent) = (
            BTreeMap::<usize, HashMap<Weighted, bool>>::new(),
            Vec::<Weighted>::new(),
        );
        repository.objects(&names, MAX_FILE, &mut |n, object| {
            let (at, lines) = questions[n / 2];
            let text = if let Object::Found(bytes) = object {
                decode::lossy(bytes)
            } else {
                "".into()
            };
            let keys = text
                .lines()
                .map(|line| Weighted::new(facts::line_hash(line).0, 1).key());
            let present: HashSet<u32> = keys.filter(|&key| lines.weight_of(key) > 0).collect();
            if n % 2 == 0 {
                absent = lines
                    .iter()
                    .filter(|line| !present.contains(&line.key()))
                    .collect();
                return;
            }
            for line in &absent {
                *lines_of.entry(at).or_default().entry(*line).or_default() |=
                    present.contains(&line.key());
            }
        })?;
        for (at, lines) in lines_of {
            let (all, held) = lines.iter().fold((0, 0), |(all, held), (line, is_held)| {
                (
                    all + line.weight(),
                    held + line.weight() * u32::from(*is_held),
                )
            });
            chains[at].is_held = if parallel.contains_key(&at) {
                share(held, all) >= 50
            } else {
                share(held, all) >= 80 && held >= 8
            };
        }
        for (at, chain) in chains
            .iter_mut()
            .enumerate()
            .filter(|(_, chain)| chain.is_held)
        {
            chain.status = Status::Relanded;
            chain.steps.extend(parallel.get(&at).map(|&pos| Step {
                pos,
                role: Role::Relanded,
                undoes: Vec::new(),
            }));
        }
        Ok(())
    }
}
