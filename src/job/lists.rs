//! A job's named lists: sets of text that keep the order in which it was added.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::action::{ListChange, ListOp};
use super::fold::FoldedList;
use crate::text;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lists {
    by_name: HashMap<Box<str>, List>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct List {
    rank: usize,
    /// Whether an action has changed it. Until then, folds that were written by hand say what it holds.
    computed: bool,
    items: Items,
    /// The sorted hashes of older items whose text was set aside. They still count.
    #[serde(skip)]
    older: Vec<u64>,
}

/// A list as it is shown.
pub struct ListView<'a> {
    pub name: &'a str,
    /// Oldest first. Fewer than `count` only if the lists were abridged.
    pub items: Vec<&'a str>,
    pub count: usize,
}

#[derive(Debug, Default)]
struct Items {
    ranks: HashMap<Box<str>, usize>,
    added: usize,
}

impl Lists {
    pub fn apply(&mut self, change: &ListChange<'_>) {
        if change.op == ListOp::Remove && !self.by_name.contains_key(&*change.list) {
            return;
        }
        let list = self.named(&change.list);
        list.computed = true;
        let hash = (!list.older.is_empty()).then(|| text::short_hash(change.item.as_bytes()));
        match (
            change.op,
            hash.and_then(|hash| list.older.binary_search(&hash).ok()),
        ) {
            (ListOp::Add, Some(_)) => {}
            (ListOp::Add, None) => list.items.add(&change.item),
            (ListOp::Remove, Some(at)) => drop(list.older.remove(at)),
            (ListOp::Remove, None) => drop(list.items.ranks.remove(&*change.item)),
        }
    }

    /// Takes a list from a fold that was written by hand, if it leaves no item out.
    pub fn adopt(&mut self, folded: &FoldedList) {
        if folded.items.len() as u64 == folded.count && !self.named(&folded.name).computed {
            let list = self.named(&folded.name);
            (list.items, list.older) = (folded.items.iter().collect(), Vec::new());
        }
    }

    /// Every list, oldest first.
    pub fn all(&self) -> Vec<ListView<'_>> {
        let mut lists: Vec<_> = self.by_name.iter().collect();
        lists.sort_unstable_by_key(|(_, list)| list.rank);
        let views = lists.into_iter().map(|(name, list)| ListView {
            name,
            items: list.items.in_order(),
            count: list.items.ranks.len() + list.older.len(),
        });
        views.collect()
    }

    /// Keeps the text of each list's newest `bytes`, and returns what [`Self::restore`] needs to count the rest.
    pub fn abridge(&mut self, bytes: usize) -> Vec<u8> {
        let mut numbers = Vec::new();
        for list in self.by_name.values_mut() {
            let (items, mut kept) = (list.items.in_order(), 0);
            let is_older = |item: &&str| {
                let before = kept;
                kept += item.len() + 2;
                before > bytes
            };
            let (older, newer) =
                items.split_at(items.iter().rposition(is_older).map_or(0, |at| at + 1));
            let mut hashes: Vec<u64> = older
                .iter()
                .map(|item| text::short_hash(item.as_bytes()))
                .collect();
            hashes.sort_unstable();
            if !hashes.is_empty() {
                numbers.extend(
                    [list.rank as u64, hashes.len() as u64]
                        .into_iter()
                        .chain(hashes),
                );
                list.items = newer.iter().collect();
            }
        }
        numbers.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    pub fn restore(&mut self, abridged: &[u8]) -> Option<()> {
        let mut rest = abridged.as_chunks::<8>().0;
        while let [rank, count, tail @ ..] = rest {
            let hashes;
            (hashes, rest) =
                tail.split_at_checked(usize::try_from(u64::from_le_bytes(*count)).ok()?)?;
            let list = self
                .by_name
                .values_mut()
                .find(|list| list.rank as u64 == u64::from_le_bytes(*rank))?;
            list.older = hashes.iter().copied().map(u64::from_le_bytes).collect();
        }
        Some(())
    }

    fn named(&mut self, name: &str) -> &mut List {
        if !self.by_name.contains_key(name) {
            self.by_name.insert(
                name.into(),
                List {
                    rank: self.by_name.len(),
                    ..List::default()
                },
            );
        }
        self.by_name
            .get_mut(name)
            .expect("the list was just inserted")
    }
}

impl Items {
    fn add(&mut self, item: &str) {
        if !self.ranks.contains_key(item) {
            self.ranks.insert(item.into(), self.added);
            self.added += 1;
        }
    }

    fn in_order(&self) -> Vec<&str> {
        let mut items: Vec<_> = self.ranks.iter().collect();
        items.sort_unstable_by_key(|(_, rank)| **rank);
        items.into_iter().map(|(item, _)| &**item).collect()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Items {
    fn from_iter<I: IntoIterator<Item = S>>(source: I) -> Self {
        let mut items = Self::default();
        source.into_iter().for_each(|item| items.add(item.as_ref()));
        items
    }
}

impl Serialize for Items {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.in_order())
    }
}

impl<'de> Deserialize<'de> for Items {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = Vec::<Box<str>>::deserialize(deserializer)?;
        Ok(Self {
            added: items.len(),
            ranks: items.into_iter().zip(0..).collect(),
        })
    }
}
