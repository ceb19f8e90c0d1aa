//! Updating and deleting one line. Each rewrites the shard, and the other lines keep their bytes.

use std::io::Write;
use std::num::NonZeroU64;
use std::ops::Range;
use std::thread;

use super::{Damage, Entry, EntryId, Shard};
use crate::error::{Error, Result};
use crate::store::check_size;
use crate::store::lines::{Lines, Position};
use crate::store::lock::{Durability, WriteLock};
use crate::store::snapshot::Snapshot;
use crate::text::budget;
use crate::text::decode::BOM;
use crate::text::time::Timestamp;

/// The search for an id gives a thread at least this much, so that starting it pays.
const MIN_PART_BYTES: u64 = 4 << 20;
const MAX_SEARCH_THREADS: usize = 4;

/// Two lines with an id make it ambiguous. More are kept only to be named in the error.
const MAX_MATCHES_PER_PART: usize = 1000;

/// About how much of that error is spent on line numbers.
const LINE_LIST_BYTES: usize = 100;

/// The line that an edit is meant for.
#[derive(Clone, Copy, Debug)]
pub enum EntrySelector {
    Line(NonZeroU64),
    Id(EntryId),
    /// That line, if it still has that id.
    LineWithId(NonZeroU64, EntryId),
}

/// The line that a selector names.
struct SelectedLine {
    number: u64,
    span: Range<u64>,
    /// It is `None` if the line is too long to hold.
    text: Option<Vec<u8>>,
    ending: &'static [u8],
}

/// Where an entry is after an update, and the id that its new text has.
#[derive(Debug)]
pub struct UpdatedEntry {
    pub line: u64,
    pub id: EntryId,
}

impl Shard<'_> {
    /// Gives an entry a new message and time.
    pub fn update(
        &self,
        selector: EntrySelector,
        msg: &str,
        now: Timestamp,
    ) -> Result<UpdatedEntry> {
        check_size("message", msg.len())?;
        let lock = self.lock_for_rewrite()?;
        let old = self.select(lock.contents(), selector)?;
        let old_text = old.text.as_deref();
        let mut entry = Entry::parse(old_text).map_err(|damage| self.not_an_entry(&old, damage))?;
        entry.ts = now;
        entry.msg = msg.into();
        let new_text = entry.encode()?;

        // The line keeps its style of ending, and gets a whole one if it had none.
        let ending: &[u8] = if old.ending.starts_with(b"\r") {
            b"\r\n"
        } else {
            b"\n"
        };
        self.record_edit(lock.contents(), old.span.start, old_text, Some(&new_text))?;
        self.replace_line(lock, &old, &[&new_text, ending].concat())?;
        Ok(UpdatedEntry {
            line: old.number,
            id: EntryId::of(&new_text),
        })
    }

    /// Removes a line, damaged or not, and returns its number.
    pub fn delete(&self, selector: EntrySelector) -> Result<u64> {
        let lock = self.lock_for_rewrite()?;
        let old = self.select(lock.contents(), selector)?;
        self.record_edit(lock.contents(), old.span.start, old.text.as_deref(), None)?;
        self.replace_line(lock, &old, b"")?;
        Ok(old.number)
    }

    /// Rewrites the shard, and takes the old line out of the safety copy too.
    fn replace_line(&self, lock: WriteLock, old: &SelectedLine, new: &[u8]) -> Result<()> {
        let old_text = old.text.as_deref();
        let is_only_here = self.is_in_no_former_version(lock.contents(), old.span.start, old_text);
        self.list_removal(old_text.unwrap_or_default())?;
        splice(lock, old.span.clone(), new)?;
        if is_only_here {
            return Ok(());
        }
        self.forget_line(old_text)
    }

    fn select(&self, contents: &Snapshot, selector: EntrySelector) -> Result<SelectedLine> {
        match selector {
            EntrySelector::Line(number) => read_line(Lines::new(contents), number.get()),
            EntrySelector::Id(id) => {
                let start = self.only_line_with_id(contents, id)?;
                read_line(Lines::starting_at(contents, start), start.lines_before + 1)
            }
            EntrySelector::LineWithId(number, id) => {
                let line = read_line(Lines::new(contents), number.get())?;
                if line.text.as_deref().map(EntryId::of) != Some(id) {
                    let label = &self.label;
                    let message = format!("line {number} of {label} does not have the id {id}");
                    return Err(self.stale_id(message));
                }
                Ok(line)
            }
        }
    }

    fn only_line_with_id(&self, contents: &Snapshot, id: EntryId) -> Result<Position> {
        match lines_with_id(contents, id)?.as_slice() {
            [] => Err(self.stale_id(format!("no entry of {} has the id {id}", self.label))),
            [only] => Ok(*only),
            duplicates => Err(ambiguous_id(id, duplicates)),
        }
    }

    fn stale_id(&self, message: String) -> Error {
        let read = self.command("read", "--json");
        Error::not_found(message)
            .with_flag_hint(format!(
                "it was changed or removed; `{read}` prints the ids as they are now"
            ))
            .with_tool_hint(
                "it was changed or removed; the action `read` gives the ids as they are now",
            )
    }

    fn not_an_entry(&self, line: &SelectedLine, damage: Damage) -> Error {
        let reason = match &line.text {
            Some(text) if text.trim_ascii().is_empty() => "the line is blank".to_owned(),
            _ => damage.to_string(),
        };
        let number = line.number;
        let delete = self.command("delete", &format!("-line={number}"));
        Error::invalid(format!("parse line {number}: {reason}"))
            .with_flag_hint(format!("`{delete}` removes it"))
            .with_tool_hint(format!("the action `delete` with line {number} removes it"))
    }
}

fn ambiguous_id(id: EntryId, duplicates: &[Position]) -> Error {
    let numbers: Vec<u64> = duplicates
        .iter()
        .map(|start| start.lines_before + 1)
        .collect();
    let list = budget::number_ranges(&numbers, LINE_LIST_BYTES);
    let first = numbers[0];
    let message = format!("the id {id} is ambiguous: lines {list} are identical");
    Error::invalid(message)
        .with_flag_hint(format!("choose one with -line={first} --id {id}"))
        .with_tool_hint(format!("choose one with line {first} and id {id}"))
}

/// Reads on to the line with this number, counted from 1.
fn read_line(mut lines: Lines<'_>, number: u64) -> Result<SelectedLine> {
    lines.skip_lines(number - 1)?;
    let lines_before = lines.position().lines_before;
    let Some((_, line)) = lines.next()? else {
        let message = format!("line {number} out of range (1-{lines_before})");
        return Err(Error::not_found(message));
    };
    Ok(SelectedLine {
        number,
        text: line.text().map(<[u8]>::to_vec),
        ending: line.ending(),
        span: line.span,
    })
}

/// The lines that have `id`: all of them, or enough to show that it is ambiguous.
fn lines_with_id(contents: &Snapshot, id: EntryId) -> Result<Vec<Position>> {
    // Every line has to be hashed while writers wait, so a large shard is split among the cores.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let thread_count = cores.min(MAX_SEARCH_THREADS) as u64;
    let part_bytes = contents.len().div_ceil(thread_count).max(MIN_PART_BYTES);
    let parts: Result<Vec<SearchedPart>> = thread::scope(|scope| {
        let mut threads = Vec::new();
        for start in (0..contents.len()).step_by(part_bytes as usize) {
            let range = start..start + part_bytes;
            threads.push(scope.spawn(move || search_part(contents, range, id)));
        }
        threads
            .into_iter()
            .map(|thread| thread.join().expect("the search does not panic"))
            .collect()
    });

    let mut matches = Vec::new();
    let mut lines_in_earlier_parts = 0;
    for part in parts? {
        for mut position in part.matches {
            position.lines_before += lines_in_earlier_parts;
            matches.push(position);
        }
        lines_in_earlier_parts += part.line_count;
    }
    Ok(matches)
}

#[derive(Default)]
struct SearchedPart {
    line_count: u64,
    /// The lines that have the id, counted from the part's first line.
    matches: Vec<Position>,
}

/// Searches the lines that start in `range`.
fn search_part(contents: &Snapshot, range: Range<u64>, id: EntryId) -> Result<SearchedPart> {
    // The line that holds the byte before the range belongs to the part before.
    let mut lines = Lines::from_offset(contents, range.start.saturating_sub(1));
    if range.start > 0 {
        lines.next()?;
    }
    let mut part = SearchedPart::default();
    while let Some((_, line)) = lines.next()?
        && line.span.start < range.end
    {
        if part.matches.len() < MAX_MATCHES_PER_PART && line.text().map(EntryId::of) == Some(id) {
            part.matches.push(Position {
                offset: line.span.start,
                lines_before: part.line_count,
            });
        }
        part.line_count += 1;
    }
    Ok(part)
}

/// Replaces the locked file with one in which `span` reads `new`.
fn splice(lock: WriteLock, mut span: Range<u64>, new: &[u8]) -> Result<()> {
    let contents = lock.contents();
    // A byte order mark lies in the first line's span, but belongs to the file and stays.
    let bom_len = BOM.len() as u64;
    if span.start == 0 && contents.bytes(0..bom_len)? == BOM {
        span.start = bom_len;
    }
    let mut replacement = lock.start_replacement()?;
    replacement.write_with(|file| {
        contents.copy_to(0..span.start, file)?;
        file.write_all(new)?;
        contents.copy_to(span.end..contents.len(), file)
    })?;
    lock.commit(replacement, Durability::Synced)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind::{InvalidInput, NotFound};
    use crate::store::Store;

    #[test]
    fn a_refused_edit_names_no_flag_to_a_tool() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        let shard = store.shard("auth").unwrap();
        std::fs::write(shard.path(), "damaged\n{}\n{}\n").unwrap();
        let first_line = NonZeroU64::MIN;
        let duplicate_id = EntryId::of(b"{}");
        let cases = [
            (EntrySelector::Line(first_line), InvalidInput),
            (EntrySelector::Line(NonZeroU64::MAX), NotFound),
            (EntrySelector::Id(duplicate_id), InvalidInput),
            (EntrySelector::Id(EntryId::of(b"absent")), NotFound),
            (
                EntrySelector::LineWithId(first_line, duplicate_id),
                NotFound,
            ),
        ];
        for (selector, kind) in cases {
            let error = shard.update(selector, "new", Timestamp(1)).unwrap_err();
            assert_eq!(error.kind(), kind, "{error}");
            let for_tool = error.in_full_for_tool("; ");
            assert!(!for_tool.contains(" -"), "{for_tool}");
        }
    }
}
