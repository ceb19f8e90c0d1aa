//! Comparing a file with its former versions.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::align::{Added, Alignment, Place, Sequence, align};
use super::committed::{Tally, count_committed};
use super::piece::{Piece, Split};
use crate::error::Result;
use crate::store::Store;
use crate::store::lock::WriteLock;
use crate::store::safety_copy::{FormerVersion, KeptFile, Start, VersionKind};
use crate::store::snapshot::Snapshot;
use crate::text::decode;

/// A writer that had locked a file just before git removed it is done well within this.
const LAST_WRITER_WAIT: Duration = Duration::from_millis(200);

/// Which former versions to look at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// The latest ones that were removed whole. One that was replaced may have been edited by a
    /// person, so what it lacks must not come back unasked.
    RemovedFiles,
}

/// A former version, opened.
pub(super) struct OpenVersion {
    pub version: FormerVersion,
    pub contents: Snapshot,
    /// While we hold this, nobody is adding to the version, so that it may be dropped.
    pub lock: Option<WriteLock>,
}

/// A file and its former versions, merged. Versions are numbered from the oldest, and the file in
/// the store is the last.
pub struct Comparison<'a> {
    pub(super) kept: &'a KeptFile,
    current: Option<&'a Snapshot>,
    pub(super) former: Vec<OpenVersion>,
    sequences: Vec<Sequence>,
    pub(super) alignment: Alignment,
    /// By the item's number. An item that the store lacks is not lost if git has it.
    pub(super) is_lost: Vec<bool>,
}

impl Store {
    /// Compares a file with its former versions. The caller holds its lock, if the file exists.
    pub fn compare<'a>(
        &self,
        kept: &'a KeptFile,
        current: Option<&'a Snapshot>,
        split: Split,
        scope: Scope,
    ) -> Result<Comparison<'a>> {
        let mut former = Vec::new();
        if !self.has_unfinished_removal(kept)? {
            former = open_versions(kept, current)?;
        }
        let current_start = current.and_then(|file| kept.former().start(file));
        let was_removed = current.is_none_or(|file| file.len() == 0) || began_empty(current_start);
        if scope == Scope::RemovedFiles {
            keep_removed_ones(&mut former, was_removed);
        }

        let mut sequences = Vec::new();
        for open in &former {
            sequences.push(Sequence {
                pieces: split(&open.contents)?,
                added: added_from(open.version.start(&open.contents)),
                comes_last: open.version.kind == VersionKind::Spare,
            });
        }
        let mut current_sequence = Sequence::default();
        if let Some(file) = current {
            current_sequence.pieces = split(file)?;
            current_sequence.added = added_from(current_start);
        }
        sequences.push(current_sequence);

        let mut comparison = Comparison {
            kept,
            current,
            former,
            alignment: align(&sequences),
            sequences,
            is_lost: Vec::new(),
        };
        comparison.find_lost(self, split, was_removed);
        Ok(comparison)
    }
}

fn open_versions(kept: &KeptFile, current: Option<&Snapshot>) -> Result<Vec<OpenVersion>> {
    // The copy may be read-only, and is then compared as it stands.
    if let Some(file) = current {
        let _ = kept.former().review_spare(file);
    } else if kept.is_only_in_copy() {
        let _ = kept.retire_link();
    }
    let mut versions = kept.former().list()?;
    if kept.was_replaced() {
        versions.push(FormerVersion::not_yet_retired(kept.link()));
    }

    let mut opened: Vec<OpenVersion> = Vec::new();
    for version in versions {
        let Some(file) = Snapshot::unlocked(&version.path)? else {
            continue;
        };
        // A file that was moved away and back has two links, and must not be taken for two files.
        let is_current = current.is_some_and(|current| current.id() == file.id());
        let is_repeat = opened.iter().any(|open| open.contents.id() == file.id());
        if is_repeat || (is_current && kept.is_linked_to(file.id())) {
            let _ = version.remove();
        } else if !is_current {
            let lock = WriteLock::existing(&version.path, LAST_WRITER_WAIT).unwrap_or(None);
            opened.push(OpenVersion {
                contents: file.reopened()?,
                version,
                lock,
            });
        }
    }
    Ok(opened)
}

/// Keeps the latest versions of which each was followed by a file that began empty.
fn keep_removed_ones(former: &mut Vec<OpenVersion>, current_began_empty: bool) {
    let mut first = former.len();
    let mut was_removed = current_began_empty;
    while first > 0 && was_removed {
        first -= 1;
        let open = &former[first];
        was_removed = began_empty(open.version.start(&open.contents));
    }
    former.drain(..first);
}

fn began_empty(start: Option<Start>) -> bool {
    start.is_some_and(|start| start.len == 0)
}

fn added_from(start: Option<Start>) -> Option<Added> {
    start.map(|start| Added {
        offset: start.len,
        time: start.time,
    })
}

impl Comparison<'_> {
    fn find_lost(&mut self, store: &Store, split: Split, was_removed: bool) {
        let mut tallies: FxHashMap<u64, Tally> = FxHashMap::default();
        for item in self.absent_items() {
            tallies.entry(self.piece(item).hash).or_default();
        }
        for &item in &self.alignment.order {
            if let Some(tally) = tallies.get_mut(&self.piece(item).hash) {
                tally.total += 1;
                if self.is_in_store(item) {
                    tally.in_store += 1;
                }
            }
        }
        if !tallies.is_empty()
            && let Some(repository) = store.safety_copy().and_then(|copy| copy.repository())
        {
            // If git cannot say what it has, a needless warning is better than a silent loss.
            let _ = count_committed(&repository, self.kept, split, was_removed, &mut tallies);
        }

        // Of identical pieces, the later ones are those that were never committed.
        let mut marked: FxHashMap<u64, usize> = FxHashMap::default();
        let mut is_lost = vec![false; self.alignment.places.len()];
        for item in self.absent_items().rev() {
            let hash = self.piece(item).hash;
            let count = marked.entry(hash).or_default();
            if *count < tallies[&hash].lost() {
                *count += 1;
                is_lost[item] = true;
            }
        }
        self.is_lost = is_lost;
    }

    pub(super) fn absent_items(&self) -> impl DoubleEndedIterator<Item = usize> {
        let items = self.alignment.order.iter().copied();
        items.filter(|&item| !self.is_in_store(item))
    }

    fn is_in_store(&self, item: usize) -> bool {
        self.place(item).version == self.current_version()
    }

    pub(super) fn lost_items(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.absent_items().filter(|&item| self.is_lost[item])
    }

    pub fn lost_count(&self) -> u64 {
        self.is_lost.iter().filter(|&&is_lost| is_lost).count() as u64
    }

    /// The items that the file should have, in their order: its own, and the lost ones.
    pub fn merged_items(&self) -> impl Iterator<Item = usize> {
        let items = self.alignment.order.iter().copied();
        items.filter(|&item| self.is_lost[item] || self.is_in_store(item))
    }

    /// The number of the file in the store among the versions.
    pub fn current_version(&self) -> usize {
        self.former.len()
    }

    pub fn place(&self, item: usize) -> Place {
        self.alignment.places[item]
    }

    pub fn piece(&self, item: usize) -> &Piece {
        self.alignment.piece(&self.sequences, item)
    }

    /// The text of an item that is a line, without its ending.
    pub fn text_of(&self, item: usize) -> Result<String> {
        let place = self.place(item);
        self.text_at(place.version, place.piece)
    }

    /// Like [`Self::text_of`], for a piece as one version has it.
    pub fn text_at(&self, version: usize, piece: usize) -> Result<String> {
        let file = self.contents(version).expect("a piece has a file");
        let bytes = file.bytes(self.sequences[version].pieces[piece].span.clone())?;
        let line = decode::lossy(decode::strip_bom(&bytes));
        Ok(line.trim_end_matches(['\r', '\n']).to_owned())
    }

    /// The item that each piece of a version is.
    pub fn items_of(&self, version: usize) -> &[usize] {
        &self.alignment.items_by_version[version]
    }

    /// A version's file. The one in the store may be missing.
    pub fn contents(&self, version: usize) -> Option<&Snapshot> {
        match self.former.get(version) {
            Some(open) => Some(&open.contents),
            None => self.current,
        }
    }

    pub fn former_version(&self, version: usize) -> Option<&FormerVersion> {
        self.former.get(version).map(|open| &open.version)
    }

    /// The one former version, if it is all that is lost and the store has nothing of the file.
    pub fn only_lost_file(&self) -> Option<&Snapshot> {
        let [only] = self.former.as_slice() else {
            return None;
        };
        let is_empty = self.current.is_none_or(|file| file.len() == 0);
        let is_all_lost = self.is_lost.iter().all(|&is_lost| is_lost);
        (is_empty && is_all_lost).then_some(&only.contents)
    }
}
