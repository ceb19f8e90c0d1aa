//! The *backlog*: the lines that no fold has counted yet, as a shard is read from the top down.
//!
//! Invariant: where a fold does not tell which of several entries it counted, all of them stay.
//! Showing an entry once too often does less harm than hiding it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::record::{Coverage, FoldCounts, FoldRecord, Mark, OlderEntries};
use crate::store::lines::Position;
use crate::text::time::Timestamp;

/// An agent that a fold names, or `None` for all the others.
type Group = Option<Rc<str>>;

#[derive(Default)]
pub struct Backlog {
    entries: Vec<OpenEntry>,
    folds: Vec<OpenFold>,
    /// Where the last fold stands.
    last_fold_offset: u64,
    /// How many of each group's entries earlier folds counted, without telling which.
    credit: HashMap<Group, u64>,
    /// Each agent's name is held once, since there may be a million entries.
    names: HashSet<Rc<str>>,
}

struct OpenEntry {
    position: Position,
    mark: Mark,
    time: Timestamp,
    agent: Rc<str>,
}

struct OpenFold {
    position: Position,
    mark: Mark,
}

/// How one group's entries in the backlog compare with what a fold counted.
#[derive(Default)]
struct GroupTally {
    /// How many the fold counted.
    counted: u64,
    /// How many earlier folds counted, of those that are still here.
    credit: u64,
    total: u64,
    since_last_fold: u64,
    /// How many are not dated after the fold.
    in_time: u64,
}

/// Which of a group's entries a fold counted.
#[derive(Clone, Copy, PartialEq)]
enum Counted {
    All,
    SinceLastFold,
    InTime,
    Unknown,
}

impl GroupTally {
    fn judge(&self) -> Counted {
        let explained = self.counted.saturating_add(self.credit);
        if self.total <= explained {
            Counted::All
        } else if self.since_last_fold == self.counted {
            Counted::SinceLastFold
        } else if self.in_time <= explained {
            Counted::InTime
        } else {
            Counted::Unknown
        }
    }
}

impl Backlog {
    pub fn add_entry(&mut self, position: Position, mark: Mark, time: Timestamp, agent: &str) {
        let agent = match self.names.get(agent) {
            Some(known) => Rc::clone(known),
            None => {
                let new: Rc<str> = agent.into();
                self.names.insert(Rc::clone(&new));
                new
            }
        };
        self.entries.push(OpenEntry {
            position,
            mark,
            time,
            agent,
        });
    }

    /// Takes out what the fold counted. The fold itself stays until a later one takes its place.
    pub fn add_fold(&mut self, position: Position, mark: Mark, fold: FoldRecord) {
        match &fold.coverage {
            Some(coverage) => self.remove_covered(coverage, fold.counts),
            None => {
                self.folds.clear();
                self.remove_by_counts(&fold.counts, fold.time);
            }
        }
        self.folds.push(OpenFold { position, mark });
        self.last_fold_offset = position.offset;
    }

    /// Where its lines stand, from the top down.
    pub fn into_positions(self) -> Vec<Position> {
        let mut positions: Vec<Position> = self.entries.iter().map(|open| open.position).collect();
        positions.extend(self.folds.iter().map(|open| open.position));
        positions.sort_by_key(|position| position.offset);
        positions
    }

    fn remove_covered(&mut self, coverage: &Coverage, mut counts: FoldCounts) {
        self.credit.clear();
        self.folds
            .retain(|open| !coverage.folds.contains(&open.mark));
        self.remove_newest(coverage, &mut counts);
        let Some(older) = coverage.older else {
            return;
        };

        let mut later: Vec<OpenEntry> = self
            .entries
            .extract_if(.., |open| open.time > older.until)
            .collect();
        match find_surplus(&self.entries, older) {
            Some(surplus) => self.entries = self.entries.drain(surplus).collect(),
            None => self.remove_by_counts(&counts, older.until),
        }
        self.entries.append(&mut later);
        self.entries.sort_by_key(|open| open.position.offset);
    }

    /// Takes the entries that a fold names one by one out of the backlog, and out of `counts`.
    fn remove_newest(&mut self, coverage: &Coverage, counts: &mut FoldCounts) {
        let mut wanted: Vec<Mark> = coverage.newest.iter().copied().collect();
        let mut passed = Vec::new();
        // They are nearly always the last ones, so the search starts at the end.
        while !wanted.is_empty()
            && let Some(open) = self.entries.pop()
        {
            let Some(index) = wanted.iter().rposition(|&mark| mark == open.mark) else {
                passed.push(open);
                continue;
            };
            wanted.remove(index);
            counts.entries = counts.entries.saturating_sub(1);
            if let Some(count) = counts.agents.get_mut(&*open.agent) {
                *count = count.saturating_sub(1);
            }
        }
        self.entries.extend(passed.into_iter().rev());
    }

    /// Goes by the number of each agent's entries, and by the time `until` which they were written.
    fn remove_by_counts(&mut self, counts: &FoldCounts, until: Timestamp) {
        let tallies = self.tally(counts, until);
        let last_fold_offset = self.last_fold_offset;
        self.entries
            .retain(|open| match tallies[&group_of(open, counts)].judge() {
                Counted::All => false,
                Counted::SinceLastFold => open.position.offset < last_fold_offset,
                Counted::InTime => open.time > until,
                Counted::Unknown => true,
            });

        self.credit.clear();
        for (group, tally) in tallies {
            let credit = match tally.judge() {
                Counted::All | Counted::InTime => continue,
                Counted::SinceLastFold => tally.credit,
                Counted::Unknown => tally.credit + tally.counted,
            };
            self.credit.insert(group, credit);
        }
    }

    fn tally(&self, counts: &FoldCounts, until: Timestamp) -> HashMap<Group, GroupTally> {
        let mut tallies: HashMap<Group, GroupTally> = HashMap::new();
        for open in &self.entries {
            let tally = tallies.entry(group_of(open, counts)).or_default();
            tally.total += 1;
            if open.position.offset >= self.last_fold_offset {
                tally.since_last_fold += 1;
            }
            if open.time <= until {
                tally.in_time += 1;
            }
        }
        for (group, tally) in &mut tallies {
            tally.counted = match group {
                Some(agent) => counts.agents[&**agent],
                None => counts.others(),
            };
            tally.credit = self.credit.get(group).copied().unwrap_or(0);
        }
        tallies
    }
}

fn group_of(open: &OpenEntry, counts: &FoldCounts) -> Group {
    if counts.agents.contains_key(&*open.agent) {
        Some(Rc::clone(&open.agent))
    } else {
        None
    }
}

/// The neighbouring entries without which `entries` are exactly `older`, if there are such. What
/// one sync or one merge brings in stands together.
fn find_surplus(entries: &[OpenEntry], older: OlderEntries) -> Option<Range<usize>> {
    let length = entries.len().checked_sub(older.entries)?;
    let wanted = sum_of(entries).wrapping_sub(older.sum);
    let mut sum = sum_of(&entries[..length]);
    let mut start = 0;
    while sum != wanted {
        let entering = entries.get(start + length)?;
        sum = sum.wrapping_add(entering.mark.0);
        sum = sum.wrapping_sub(entries[start].mark.0);
        start += 1;
    }
    Some(start..start + length)
}

fn sum_of(entries: &[OpenEntry]) -> u32 {
    let marks = entries.iter().map(|open| open.mark.0);
    marks.fold(0, u32::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time of every fold, and of every entry but those whose words end in `!`.
    const NOW: Timestamp = Timestamp(5);

    /// An entry is a word, whose first letter is its agent. `a1-3` is short for `a1 a2 a3`.
    fn expand(words: &str) -> Vec<String> {
        let mut expanded = Vec::new();
        for word in words.split([' ', ',']).filter(|word| !word.is_empty()) {
            let Some((first, last)) = word[1..].split_once('-') else {
                expanded.push(word.to_owned());
                continue;
            };
            for number in first.parse::<u32>().unwrap()..=last.parse().unwrap() {
                expanded.push(format!("{}{number}", &word[..1]));
            }
        }
        expanded
    }

    /// `new:a1,a2` is a fold that counted those entries, and `old:a1,a2` is one of release 0.1.0.
    fn fold(kind: &str, counted: &str) -> FoldRecord {
        let mut record = FoldRecord {
            time: NOW,
            counts: FoldCounts::default(),
            coverage: None,
        };
        let mut coverage = Coverage::default();
        for word in expand(counted) {
            record.counts.add(&word[..1]);
            coverage.add_entry(Mark::of(word.as_bytes()), NOW);
        }
        if kind == "new" {
            record.coverage = Some(coverage);
        }
        record
    }

    /// The entries that are left at the end of a shard.
    fn left_of(shard: &str) -> Vec<String> {
        let mut backlog = Backlog::default();
        let mut lines = Vec::new();
        for part in shard.split(' ') {
            if let Some((kind, counted)) = part.split_once(':') {
                let position = Position::uncounted(lines.len() as u64);
                backlog.add_fold(position, Mark::default(), fold(kind, counted));
                lines.push(part.to_owned());
                continue;
            }
            for word in expand(part) {
                let position = Position::uncounted(lines.len() as u64);
                let time = Timestamp(NOW.0 + i64::from(word.ends_with('!')));
                backlog.add_entry(position, Mark::of(word.as_bytes()), time, &word[..1]);
                lines.push(word);
            }
        }
        let positions = backlog.entries.iter().map(|open| open.position);
        positions
            .map(|position| lines[position.offset as usize].clone())
            .collect()
    }

    #[test]
    fn a_fold_takes_out_what_it_counted() {
        let cases = [
            ("a1 a2 new:a2,a1", ""),
            ("a1 a3 a2 new:a1,a2", "a3"),
            ("a1 a3 new:a1,a2", "a3"),
            ("a1 a1 new:a1", "a1"),
            ("a1 a2 new:a1 a3 new:a3", "a2"),
            ("a1 a2 new:a1 new:a2", ""),
            ("a1 a2 new:a1,a2 a3 a4 new:a1,a3", "a4"),
            ("a101-200 a1-100 new:a1-200", ""),
            ("a1-20 a900-905 a21-200 new:a1-200", "a900-905"),
            ("a2-200 new:a1-200", ""),
            ("a2-200 a900! new:a1-200", "a900!"),
            ("b1 a2-99 b2 a100-200 new:a1-200", "b1 b2"),
            ("a900 a1-9 a901 a10-60 new:a1-60", "a900 a1-9 a901 a10"),
        ];
        for (shard, expected) in cases {
            assert_eq!(left_of(shard), expand(expected), "{shard}");
        }
    }

    #[test]
    fn a_fold_of_the_first_release_goes_by_its_counts() {
        let cases = [
            ("a1 a2 old:a1,a2", ""),
            ("a1! old:a1,a2", ""),
            ("a1 b1 old:a1", "b1"),
            ("a1 a2! old:a1", "a2!"),
            ("a1 a2 old:a1", "a1 a2"),
            ("a1 a2 old:a1 old:a2", ""),
            ("a1 old: a2 old:a2", "a1"),
            ("a1 a2 old:a1 new:a1,a2 a3 a4 old:a3", "a3 a4"),
        ];
        for (shard, expected) in cases {
            assert_eq!(left_of(shard), expand(expected), "{shard}");
        }
    }
}
