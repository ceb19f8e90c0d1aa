//! Writing a job whose versions are merged, with every number counted anew.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::time::SystemTime;

use super::action::NumberedLine;
use super::fold::FoldLine;
use super::journal::JournalEnd;
use super::pin::{Pin, PinHeading};
use super::pin_file::{CUT_OFF, PinFile};
use crate::error::Result;
use crate::store::losses::Comparison;
use crate::store::replace::Replacement;
use crate::store::snapshot::Snapshot;
use crate::text::decode;
use crate::text::time::Timestamp;

/// A pin's heading lies within this many bytes before its text, unless its fence is very long.
const HEADING_BYTES: u64 = 1024;

/// Where each version's actions stand in the merged journal.
pub struct ActionNumbers {
    /// For each item, the number of the last action up to it, and the folds that followed that.
    ends: HashMap<usize, JournalEnd>,
    versions: Vec<VersionNumbers>,
}

struct VersionNumbers {
    /// When the version was found to be gone. The one in the store has no such time.
    retired: Option<SystemTime>,
    /// Where the merged journal stands before the version's first line.
    before: JournalEnd,
    /// The new number of each action, by its number in the version.
    new_numbers: HashMap<u64, u64>,
}

impl ActionNumbers {
    pub fn of(journal: &Comparison<'_>) -> Result<Self> {
        let mut ends = HashMap::new();
        let mut ends_before = HashMap::new();
        let mut end = JournalEnd::default();
        for item in journal.merged_items() {
            ends_before.insert(item, end);
            let line = journal.text_of(item)?;
            if NumberedLine::parse(&line).is_some() {
                end.last_action += 1;
                end.folds_after = 0;
            } else if FoldLine::parse(&line).is_some() {
                end.folds_after += 1;
            }
            ends.insert(item, end);
        }

        let mut versions = Vec::new();
        for version in 0..=journal.current_version() {
            let items = journal.items_of(version);
            let mut new_numbers = HashMap::new();
            for (index, item) in items.iter().enumerate() {
                if let Some(new) = ends.get(item)
                    && let Some(old) = NumberedLine::parse(&journal.text_at(version, index)?)
                {
                    new_numbers.insert(old.number, new.last_action);
                }
            }
            // A version with no lines is the one in the store, and follows all the others.
            let before = items.iter().find_map(|item| ends_before.get(item));
            versions.push(VersionNumbers {
                retired: journal.former_version(version).map(|former| former.retired),
                before: before.copied().unwrap_or(end),
                new_numbers,
            });
        }
        Ok(Self { ends, versions })
    }

    /// Whether every action keeps the number that it had.
    pub fn are_unchanged(&self) -> bool {
        let mut numbers = self
            .versions
            .iter()
            .flat_map(|version| &version.new_numbers);
        numbers.all(|(old, new)| old == new)
    }

    /// The journal that a pin file, which was found gone at `retired`, was written beside.
    fn beside(&self, retired: Option<SystemTime>) -> &VersionNumbers {
        let current = self.versions.last().expect("the store's version is listed");
        let Some(pins_retired) = retired else {
            return current;
        };
        // One command finds both files gone, and looks at the pins first.
        self.versions
            .iter()
            .find(|version| version.retired.is_some_and(|time| time >= pins_retired))
            .unwrap_or(current)
    }
}

impl VersionNumbers {
    /// Gives a heading the place in the merged journal that `pin` had in this version.
    fn place(&self, pin: &Pin, heading: &mut PinHeading) {
        heading.past_folds = pin.past_folds;
        heading.after = self.new_numbers.get(&pin.after).copied();
        if heading.after.is_none() {
            heading.after = Some(self.before.last_action);
            heading.past_folds += self.before.folds_after;
        }
    }
}

pub fn write_journal(
    journal: &Comparison<'_>,
    numbers: &ActionNumbers,
    replacement: &mut Replacement,
) -> Result<()> {
    let mut text = String::new();
    for item in journal.merged_items() {
        let line = journal.text_of(item)?;
        let number = numbers.ends[&item].last_action;
        if let Some(numbered) = NumberedLine::parse(&line) {
            text += &format!("{number}. {}", numbered.text);
        } else if let Some(fold) = FoldLine::parse(&line) {
            text += &fold.with_number(number);
        } else {
            text += &line;
        }
        text.push('\n');
    }
    replacement.write_with(|file| file.write_all(text.as_bytes()))
}

pub fn write_pins(
    pins: &Comparison<'_>,
    numbers: &ActionNumbers,
    replacement: &mut Replacement,
) -> Result<()> {
    let mut pins_by_version = Vec::new();
    for version in 0..=pins.current_version() {
        pins_by_version.push(match pins.contents(version) {
            Some(file) => PinFile::scan(file)?.pins,
            None => Vec::new(),
        });
    }
    let new_numbers: HashMap<usize, u64> = pins.merged_items().zip(1..).collect();

    let mut blocks = Vec::new();
    for item in pins.merged_items() {
        let place = pins.place(item);
        let file = pins.contents(place.version).expect("a piece has a file");
        let siblings = &pins_by_version[place.version];
        let pin = &siblings[place.piece];
        let mut heading = PinHeading::bare(new_numbers[&item]);
        heading.origin = Some(pin.origin);
        if let Some(replaced) = pin.replaces
            && let Some(index) = siblings.iter().position(|other| other.number == replaced)
        {
            let replaced_item = pins.items_of(place.version)[index];
            heading.replaces = new_numbers.get(&replaced_item).copied();
        }
        let retired = pins
            .former_version(place.version)
            .map(|former| former.retired);
        numbers.beside(retired).place(pin, &mut heading);

        blocks.push(heading.block(&pin.read_text(Some(file))?, time_of(pin, file)?));
        if pin.is_cut_off {
            blocks.push(format!("{CUT_OFF}\n\n"));
        }
    }
    replacement.write_with(|file| {
        let mut out = BufWriter::new(file);
        for block in &blocks {
            out.write_all(block.as_bytes())?;
        }
        out.flush()
    })
}

/// The time in a pin's heading. One that was written by hand has none, and gets that of its file.
fn time_of(pin: &Pin, file: &Snapshot) -> Result<Timestamp> {
    let text_start = pin.span().unwrap_or_default().start;
    let before = file.bytes(text_start.saturating_sub(HEADING_BYTES)..text_start)?;
    let before = decode::lossy(&before);
    // The line just before the text is its fence.
    let heading = before.lines().rev().nth(1).unwrap_or_default();
    if let Some(time) = heading.split(", ").find_map(Timestamp::from_iso) {
        return Ok(time);
    }
    let modified = file.metadata().modified();
    Ok(modified.map(Timestamp::from).unwrap_or_default())
}
