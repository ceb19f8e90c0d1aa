//! A job's named lists: sets of text that keep the order in which it was added.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::action::{ListChange, ListOp};
use crate::text;

/// What an item takes where items are joined by commas.
pub fn bytes_in_list(item: &str) -> usize {
    item.len() + ", ".len()
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lists {
    by_name: HashMap<Box<str>, List>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct List {
    /// How many lists there were before it.
    position: usize,
    /// Whether an action has changed it. Until then, folds that were written by hand say what it
    /// holds.
    is_computed: bool,
    items: OrderedSet,
    /// The sorted hashes of older items whose text was set aside. They still count.
    #[serde(skip)]
    older_hashes: Vec<u64>,
}

/// A list as it is shown.
pub struct ListView<'a> {
    pub name: &'a str,
    /// The oldest first. There are fewer than `count` only if the lists were abridged.
    pub items: Vec<&'a str>,
    pub count: usize,
}

impl Lists {
    pub fn apply(&mut self, change: &ListChange<'_>) {
        match change.op {
            ListOp::Add => self.get_or_create(&change.list).add(&change.item),
            ListOp::Remove => {
                if let Some(list) = self.by_name.get_mut(&*change.list) {
                    list.remove(&change.item);
                }
            }
        }
    }

    /// Believes a fold about what a list holds, unless actions have said so.
    pub fn adopt(&mut self, name: &str, items: &[String]) {
        let list = self.get_or_create(name);
        if !list.is_computed {
            list.items = items.iter().collect();
            list.older_hashes.clear();
        }
    }

    /// Every list, the oldest first.
    pub fn all(&self) -> Vec<ListView<'_>> {
        let mut lists = Vec::from_iter(&self.by_name);
        lists.sort_unstable_by_key(|(_, list)| list.position);
        let views = lists.into_iter().map(|(name, list)| ListView {
            name,
            items: list.items.in_order(),
            count: list.items.positions.len() + list.older_hashes.len(),
        });
        views.collect()
    }

    /// Keeps the text of each list's newest `bytes`, and returns what [`Self::restore`] needs to
    /// count the rest.
    ///
    /// That is, for each list that was shortened, its position, a count, and so many hashes. They
    /// are raw 64-bit words, because a long list has too many to parse on every wake-up.
    pub fn abridge(&mut self, bytes: usize) -> Vec<u8> {
        let mut words = Vec::new();
        for list in self.by_name.values_mut() {
            let hashes = list.drop_older_items(bytes);
            if !hashes.is_empty() {
                words.push(list.position as u64);
                words.push(hashes.len() as u64);
                words.extend(hashes);
            }
        }
        words.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    /// Takes back what [`Self::abridge`] returned. It is `None` if that belongs to other lists.
    pub fn restore(mut self, abridged: &[u8]) -> Option<Self> {
        let (mut words, _) = abridged.as_chunks();
        while let [position, count, rest @ ..] = words {
            let position = usize::try_from(u64::from_le_bytes(*position)).ok()?;
            let count = usize::try_from(u64::from_le_bytes(*count)).ok()?;
            let (hashes, following) = rest.split_at_checked(count)?;
            let mut lists = self.by_name.values_mut();
            let list = lists.find(|list| list.position == position)?;
            list.older_hashes = hashes.iter().copied().map(u64::from_le_bytes).collect();
            words = following;
        }
        Some(self)
    }

    pub fn contains(&self, list: &str, item: &str) -> bool {
        self.by_name.get(list).is_some_and(|list| {
            list.items.positions.contains_key(item) || list.find_older(item).is_some()
        })
    }

    /// This avoids `HashMap::entry`, which would copy the name for every action that is replayed.
    fn get_or_create(&mut self, name: &str) -> &mut List {
        if !self.by_name.contains_key(name) {
            let list = List {
                position: self.by_name.len(),
                ..List::default()
            };
            self.by_name.insert(name.into(), list);
        }
        self.by_name.get_mut(name).expect("the list is there")
    }
}

impl List {
    fn add(&mut self, item: &str) {
        self.is_computed = true;
        if self.find_older(item).is_none() {
            self.items.add(item);
        }
    }

    fn remove(&mut self, item: &str) {
        self.is_computed = true;
        if let Some(index) = self.find_older(item) {
            self.older_hashes.remove(index);
        } else {
            self.items.positions.remove(item);
        }
    }

    fn find_older(&self, item: &str) -> Option<usize> {
        // Few lists are abridged, and the others need not pay for a hash.
        if self.older_hashes.is_empty() {
            return None;
        }
        self.older_hashes.binary_search(&hash_item(item)).ok()
    }

    /// Keeps just over `bytes` of the newest items, and returns the sorted hashes of the others.
    fn drop_older_items(&mut self, bytes: usize) -> Vec<u64> {
        let items = self.items.in_order();
        let mut first_kept = items.len();
        let mut kept_bytes = 0;
        while first_kept > 0 && kept_bytes <= bytes {
            first_kept -= 1;
            kept_bytes += bytes_in_list(items[first_kept]);
        }
        let (older, newer) = items.split_at(first_kept);
        let mut hashes: Vec<u64> = older.iter().copied().map(hash_item).collect();
        hashes.sort_unstable();
        if !hashes.is_empty() {
            self.items = newer.iter().collect();
        }
        hashes
    }
}

fn hash_item(item: &str) -> u64 {
    text::short_hash(item.as_bytes())
}

/// A set that remembers the order of adding. It is stored as an array in that order.
#[derive(Debug, Default)]
struct OrderedSet {
    positions: HashMap<Box<str>, usize>,
    next_position: usize,
}

impl OrderedSet {
    fn add(&mut self, item: &str) {
        if !self.positions.contains_key(item) {
            self.positions.insert(item.into(), self.next_position);
            self.next_position += 1;
        }
    }

    fn in_order(&self) -> Vec<&str> {
        let mut items = Vec::from_iter(&self.positions);
        items.sort_unstable_by_key(|(_, position)| **position);
        items.into_iter().map(|(item, _)| item.as_ref()).collect()
    }
}

impl<S: AsRef<str>> FromIterator<S> for OrderedSet {
    fn from_iter<I: IntoIterator<Item = S>>(items: I) -> Self {
        let mut set = Self::default();
        for item in items {
            set.add(item.as_ref());
        }
        set
    }
}

impl Serialize for OrderedSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.in_order())
    }
}

impl<'de> Deserialize<'de> for OrderedSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = Vec::<Box<str>>::deserialize(deserializer)?;
        Ok(Self {
            next_position: items.len(),
            positions: items.into_iter().zip(0..).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(lists: &mut Lists, op: ListOp, item: &str) {
        lists.apply(&ListChange::parse(op, &format!("files={item}")).unwrap());
    }

    #[test]
    fn items_whose_text_was_set_aside_still_count_once() {
        let mut lists = Lists::default();
        for item in ["a", "b", "c", "d"] {
            apply(&mut lists, ListOp::Add, item);
        }
        let abridged = lists.abridge(bytes_in_list("d"));
        let mut lists = lists.restore(&abridged).unwrap();
        assert_eq!(lists.all()[0].items, ["c", "d"]);

        let steps = [
            (ListOp::Add, "a", 4),
            (ListOp::Remove, "a", 3),
            (ListOp::Remove, "c", 2),
            (ListOp::Add, "a", 3),
        ];
        for (op, item, count) in steps {
            apply(&mut lists, op, item);
            assert_eq!(lists.all()[0].count, count, "{op:?} {item}");
        }
    }
}
