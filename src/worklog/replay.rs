//! Adding up a file's records. Of those with one id, the last one's fields count, and the paths
//! add up.
//!
//! An item whose last record has a value that we do not know is in a state that we cannot judge.
//! It is hidden, and left for the version that wrote it. The value may also be a typo that no
//! version will ever read, so the item goes once it has been expired for the life of the archive.

use std::collections::{HashMap, HashSet};
use std::mem;

use super::item::WorklogItem;
use super::record::{self, Unreadable};
use crate::text::json;
use crate::text::time::Timestamp;

/// Less waste than this is not worth a rewrite.
const MIN_WASTE_BYTES: usize = 16 << 10;

/// Nor is less than one byte of waste for this many that are kept, which is a fifth of the file.
const KEPT_BYTES_PER_WASTED: usize = 4;

pub fn is_worth_tidying(file_bytes: usize, wasted_bytes: usize) -> bool {
    let kept_bytes = file_bytes.saturating_sub(wasted_bytes);
    wasted_bytes > MIN_WASTE_BYTES.max(kept_bytes / KEPT_BYTES_PER_WASTED)
}

/// What a file's records add up to.
#[derive(Default)]
pub struct Loaded {
    /// The items that we understand, in the order of their creation.
    pub items: Vec<WorklogItem>,
    /// The numbers of the lines that hold no record.
    pub damaged: Vec<usize>,
    /// The records that only a newer version can read, in the order of the file.
    newer_records: Vec<NewerRecord>,
    /// The ids whose last record is one of those.
    hidden_ids: HashSet<String>,
    /// What the readable records with those ids add up to.
    hidden_items: Vec<WorklogItem>,
    /// Those of the hidden ids that a rewrite drops, with all their records.
    purged_ids: HashSet<String>,
    /// Whether records were left out of `newer_records` for their age.
    has_purged_records: bool,
    file_bytes: usize,
    /// About how many bytes a rewrite would keep.
    kept_bytes: usize,
}

struct NewerRecord {
    /// The activity or notable that it belongs to. A record of another kind belongs to none.
    item_id: Option<String>,
    line: Vec<u8>,
}

/// An item, as far as its records have been read.
struct ReplayedItem {
    item: WorklogItem,
    /// The length of its record while it has only one, which saves measuring the item.
    record_bytes: Option<usize>,
}

pub fn replay<'a>(lines: impl Iterator<Item = &'a [u8]>, now: Timestamp) -> Loaded {
    let mut loaded = Loaded::default();
    let mut items: Vec<ReplayedItem> = Vec::new();
    let mut index_by_id: HashMap<String, usize> = HashMap::new();
    for (line, number) in lines.zip(1..) {
        if line.trim_ascii().is_empty() {
            continue;
        }
        loaded.file_bytes += line.len();
        let item = match record::parse(line) {
            Ok(item) => item,
            Err(reason) => {
                loaded.add_unreadable(line, number, reason);
                continue;
            }
        };
        loaded.hidden_ids.remove(&item.id);
        if let Some(&index) = index_by_id.get(&item.id) {
            items[index].item.absorb(item);
            items[index].record_bytes = None;
        } else {
            index_by_id.insert(item.id.clone(), items.len());
            let record_bytes = Some(line.len());
            items.push(ReplayedItem { item, record_bytes });
        }
    }
    loaded.purge_newer_records(now);
    loaded.items.reserve_exact(items.len());
    for replayed in items {
        loaded.add_item(replayed, now);
    }
    loaded
}

impl Loaded {
    fn add_unreadable(&mut self, line: &[u8], number: usize, reason: Unreadable) {
        let item_id = match reason {
            Unreadable::Damaged => {
                self.damaged.push(number);
                return;
            }
            Unreadable::UnknownKind => None,
            Unreadable::UnknownValue { id } => {
                self.hidden_ids.insert(id.clone());
                Some(id)
            }
        };
        self.newer_records.push(NewerRecord {
            item_id,
            line: line.to_vec(),
        });
    }

    /// Leaves out the newer version's records that are past keeping.
    ///
    /// An item's records stay or go together, by the last of them. Dropping only that one would
    /// bring back an earlier state, and an earlier one may hold paths that still count.
    fn purge_newer_records(&mut self, now: Timestamp) {
        let mut last_lines: HashMap<&String, &[u8]> = HashMap::new();
        for newer in &self.newer_records {
            if let Some(id) = &newer.item_id {
                last_lines.insert(id, &newer.line);
            }
        }
        for (id, line) in last_lines {
            if self.is_hidden(id) && record::is_purged(line, now) {
                self.purged_ids.insert(id.clone());
            }
        }

        for newer in mem::take(&mut self.newer_records) {
            let is_purged = match &newer.item_id {
                Some(id) => self.purged_ids.contains(id),
                None => record::is_purged(&newer.line, now),
            };
            if is_purged {
                self.has_purged_records = true;
            } else {
                self.kept_bytes += newer.line.len();
                self.newer_records.push(newer);
            }
        }
    }

    fn add_item(&mut self, replayed: ReplayedItem, now: Timestamp) {
        let mut item = replayed.item;
        if self.purged_ids.contains(&item.id) {
            return;
        }
        if replayed.record_bytes.is_none() {
            item.drop_superseded_paths();
        }
        // A hidden item is not aged, since the record that we cannot read may have renewed it.
        let is_hidden = self.is_hidden(&item.id);
        if !is_hidden {
            item.age(now);
        }
        if is_hidden || item.is_live() {
            self.kept_bytes += match replayed.record_bytes {
                Some(bytes) => bytes,
                None => json::to_vec(&item).len(),
            };
        }
        if is_hidden {
            self.hidden_items.push(item);
        } else {
            self.items.push(item);
        }
    }

    /// How many records are kept although this version cannot read them.
    pub fn newer_record_count(&self) -> usize {
        self.newer_records.len()
    }

    pub(super) fn is_hidden(&self, id: &str) -> bool {
        self.hidden_ids.contains(id)
    }

    pub(super) fn needs_tidying(&self, now: Timestamp) -> bool {
        let wasted_bytes = self.file_bytes.saturating_sub(self.kept_bytes);
        is_worth_tidying(self.file_bytes, wasted_bytes)
            || self.has_purged_records
            || self.items.iter().any(|item| item.is_purged(now))
    }

    /// The lines that stand for one of our items in a rewrite.
    ///
    /// An earlier record of it that we cannot read may hold paths that still count. It goes
    /// wherever the item goes, and in front of it, so that it never becomes the last word.
    pub(super) fn lines_of(&self, item: &WorklogItem) -> Vec<u8> {
        let mut lines = Vec::new();
        for newer in &self.newer_records {
            if newer.item_id.as_ref() == Some(&item.id) {
                push_line(&mut lines, &newer.line);
            }
        }
        push_line(&mut lines, &json::to_vec(item));
        lines
    }

    /// The lines that a rewrite keeps besides our items: hidden items, and records of other kinds.
    pub(super) fn other_lines(&self) -> Vec<u8> {
        let mut lines = json::lines(&self.hidden_items);
        for newer in &self.newer_records {
            if newer.item_id.as_ref().is_none_or(|id| self.is_hidden(id)) {
                push_line(&mut lines, &newer.line);
            }
        }
        lines
    }
}

pub fn push_line(lines: &mut Vec<u8>, line: &[u8]) {
    lines.extend_from_slice(line);
    lines.push(b'\n');
}
