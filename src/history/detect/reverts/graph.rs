//! Looking commits up by id, subject or pull request, and asking about ancestry.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::history::detect::message;
use crate::history::index::{Pos, Records};

/// Past this many steps, an earlier commit is taken to be an ancestor. Nearly all are.
const MAX_WALK: usize = 300;

pub struct Graph<'a> {
    records: Records<'a>,
    /// By the start of the id, which compares faster than all of it.
    by_oid: Vec<(u64, &'a str, Pos)>,
    by_subject: OnceCell<FxHashMap<&'a str, Vec<Pos>>>,
    by_request: OnceCell<FxHashMap<u64, Pos>>,
}

fn leading(id: &str) -> u64 {
    id.bytes()
        .chain([0; 8])
        .take(8)
        .fold(0, |number, byte| number << 8 | u64::from(byte))
}

impl<'a> Graph<'a> {
    pub fn new(records: Records<'a>) -> Self {
        let mut by_oid: Vec<_> = records
            .positions()
            .map(|pos| (records.summary(pos).oid, pos))
            .map(|(oid, pos)| (leading(oid), oid, pos))
            .collect();
        by_oid.sort_unstable();
        Self {
            records,
            by_oid,
            by_subject: OnceCell::new(),
            by_request: OnceCell::new(),
        }
    }

    pub fn with_id(&self, start: &str) -> Option<Pos> {
        let key = (leading(start), start);
        let (_, oid, pos) = self.by_oid.get(
            self.by_oid
                .partition_point(|(leading, oid, _)| (*leading, *oid) < key),
        )?;
        oid.starts_with(start).then_some(*pos)
    }

    /// The oldest first.
    pub fn with_subject(&self, subject: &str) -> &[Pos] {
        let by_subject = self.by_subject.get_or_init(|| {
            let mut map: FxHashMap<&str, Vec<Pos>> = FxHashMap::default();
            self.records.positions().for_each(|pos| {
                map.entry(self.records.summary(pos).subject)
                    .or_default()
                    .push(pos)
            });
            map
        });
        by_subject.get(subject).map_or(&[], Vec::as_slice)
    }

    pub fn with_request(&self, number: u64) -> Option<Pos> {
        let numbered = |pos| {
            Some((
                message::own_request(self.records.summary(pos).subject)?,
                pos,
            ))
        };
        self.by_request
            .get_or_init(|| {
                self.records
                    .positions()
                    .rev()
                    .filter_map(numbered)
                    .collect()
            })
            .get(&number)
            .copied()
    }

    fn parents(&self, pos: Pos) -> impl Iterator<Item = Pos> {
        self.records
            .summary(pos)
            .parents
            .split_whitespace()
            .filter_map(|parent| self.with_id(parent))
    }

    pub fn is_ancestor(&self, earlier: Pos, of: Pos) -> bool {
        let mut open = BTreeSet::from([of]);
        for _ in 0..MAX_WALK {
            match open.pop_last() {
                Some(pos) if pos > earlier => open.extend(self.parents(pos)),
                other => return other == Some(earlier) && earlier != of,
            }
        }
        true
    }

    /// Whether `pos` is the commit `named`, or came in with that merge.
    pub fn is_part_of(&self, pos: Pos, named: Pos) -> bool {
        let came_with_it = || {
            self.is_ancestor(pos, named)
                && self
                    .parents(named)
                    .next()
                    .is_none_or(|first| first != pos && !self.is_ancestor(pos, first))
        };
        pos == named || (pos < named && self.records.summary(named).is_merge() && came_with_it())
    }
}
