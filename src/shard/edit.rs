//! Rewrites: update, delete and repair. Lines that are not edited keep their bytes.

use std::io::Write;
use std::num::NonZeroU64;
use std::ops::Range;
use std::path::PathBuf;
use std::thread;

use super::{Entry, EntryId, Shard};
use crate::error::{Error, Result};
use crate::store::lines::{Lines, Position};
use crate::store::lock::{Durability, WriteLock};
use crate::store::replace::Replacement;
use crate::store::snapshot::Snapshot;
use crate::text::budget;
use crate::text::decode::BOM;
use crate::text::time::Timestamp;

/// The line that an edit is meant for.
#[derive(Clone, Copy, Debug)]
pub enum EntrySelector {
    Line(NonZeroU64),
    Id(EntryId),
    /// That line, if it still has that id.
    LineWithId(NonZeroU64, EntryId),
}

/// What a repair moved, and where to.
pub struct Repair {
    pub lines: u64,
    pub side_file: PathBuf,
}

/// The line that a target names.
struct Located {
    number: u64,
    span: Range<u64>,
    text: Option<Vec<u8>>,
    ending: &'static [u8],
}

impl Shard<'_> {
    /// Gives an entry a new message and time, and returns its line number and new id.
    pub fn update(
        &self,
        target: EntrySelector,
        msg: &str,
        now: Timestamp,
    ) -> Result<(u64, EntryId)> {
        crate::store::check_size("message", msg.len())?;
        let lock = self.lock_for_rewrite()?;
        let Located {
            number,
            span,
            text,
            ending,
        } = self.locate(lock.contents(), target)?;
        let blank = text
            .as_ref()
            .is_some_and(|text| text.trim_ascii().is_empty());
        let old = Entry::parse(text.as_deref()).map_err(|damage| {
            let why = if blank {
                "the line is blank".to_owned()
            } else {
                damage.to_string()
            };
            Error::new(format!("parse line {number}: {why}")).with_hint(format!(
                "`{}` removes it",
                self.command("delete", &format!("-line={number}"))
            ))
        })?;
        let line = super::encode(&Entry {
            ts: now,
            msg: msg.into(),
            ..old
        })?;
        let ending = if ending.starts_with(b"\r") {
            "\r\n"
        } else {
            "\n"
        };
        self.record_edit(lock.contents(), span.start, text.as_deref(), Some(&line))?;
        splice(&lock, span, &[&line, ending.as_bytes()].concat())?;
        Ok((number, EntryId::of(&line)))
    }

    /// Removes a line, damaged or not, and returns its number.
    pub fn delete(&self, target: EntrySelector) -> Result<u64> {
        let lock = self.lock_for_rewrite()?;
        let Located {
            number, span, text, ..
        } = self.locate(lock.contents(), target)?;
        self.record_edit(lock.contents(), span.start, text.as_deref(), None)?;
        splice(&lock, span, b"")?;
        Ok(number)
    }

    /// Moves every damaged line to the end of a side file, or returns `None` if there is none.
    ///
    /// The side file is synced first, so a kill leaves a line in both files, never in neither.
    pub fn repair(&self) -> Result<Option<Repair>> {
        let lock = self.lock_for_rewrite()?;
        let contents = lock.contents();
        if next_damaged(&mut Lines::new(contents))?.is_none() {
            return Ok(None);
        }
        let mut side_file = self.path.clone().into_os_string();
        side_file.push(".damaged");
        let side_file = PathBuf::from(side_file);
        let mut side = WriteLock::create(&side_file, self.store.lock_timeout())?;
        let before = side.contents().len();
        let moved = move_damaged(&lock, &mut side).inspect_err(|_| side.roll_back(before))?;
        Ok(Some(Repair {
            lines: moved,
            side_file,
        }))
    }

    fn lock_for_rewrite(&self) -> Result<WriteLock> {
        let lock =
            WriteLock::existing(&self.path, self.store.lock_timeout())?.ok_or_else(|| {
                Error::new(format!(
                    "open shard: open {}: no such file or directory",
                    self.path.display()
                ))
            })?;
        lock.contents().require_utf8()?;
        Ok(lock)
    }

    fn locate(&self, contents: &Snapshot, target: EntrySelector) -> Result<Located> {
        let stale = |what: String| {
            let read = self.command("read", "--json");
            Error::new(what).with_hint(format!(
                "it was changed or removed; `{read}` prints the ids as they are now"
            ))
        };
        let (number, id, start) = match target {
            EntrySelector::Line(number) => (number.get(), None, Position::default()),
            EntrySelector::LineWithId(number, id) => (number.get(), Some(id), Position::default()),
            EntrySelector::Id(id) => match lines_with_id(contents, id)?.as_slice() {
                [] => return Err(stale(format!("no entry of {} has the id {id}", self.label))),
                [start] => (start.lines_before + 1, None, *start),
                twins => {
                    let numbers: Vec<u64> =
                        twins.iter().map(|start| start.lines_before + 1).collect();
                    let all = budget::number_ranges(&numbers, 100);
                    return Err(Error::new(format!(
                        "the id {id} is ambiguous: lines {all} are identical"
                    ))
                    .with_hint(format!("choose one with -line={} --id {id}", numbers[0])));
                }
            },
        };
        let mut lines = Lines::starting_at(contents, start);
        lines.skip_lines(number - 1)?;
        let count = lines.position().lines_before;
        let Some((_, line)) = lines.next()? else {
            return Err(Error::new(format!(
                "line {number} out of range (1-{count})"
            )));
        };
        if let Some(id) = id.filter(|&id| line.text().map(EntryId::of) != Some(id)) {
            return Err(stale(format!(
                "line {number} of {} does not have the id {id}",
                self.label
            )));
        }
        Ok(Located {
            number,
            text: line.text().map(<[u8]>::to_vec),
            ending: line.ending(),
            span: line.span,
        })
    }
}

/// The lines that have `id`: all of them, or enough to show that it is ambiguous.
///
/// Every line has to be hashed while writers wait, so a large shard is split among the cores.
fn lines_with_id(contents: &Snapshot, id: EntryId) -> Result<Vec<Position>> {
    const SMALLEST_PART: u64 = 4 << 20;
    let cores = thread::available_parallelism().map_or(1, |cores| cores.get().min(4)) as u64;
    let part = contents.len().div_ceil(cores).max(SMALLEST_PART);
    let parts = thread::scope(|scope| {
        let search =
            |start| scope.spawn(move || lines_with_id_in(contents, start..start + part, id));
        let threads: Vec<_> = (0..contents.len())
            .step_by(part as usize)
            .map(search)
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("the search does not panic"))
            .collect::<Result<Vec<_>>>()
    })?;
    let (mut all, mut before) = (Vec::new(), 0);
    for (count, found) in parts {
        all.extend(found.iter().map(|at| Position {
            lines_before: before + at.lines_before,
            ..*at
        }));
        before += count;
    }
    Ok(all)
}

/// Counts the lines that start in `range`, and finds those with `id`, numbered from the first of them.
fn lines_with_id_in(
    contents: &Snapshot,
    range: Range<u64>,
    id: EntryId,
) -> Result<(u64, Vec<Position>)> {
    let (mut lines, mut count, mut found) = (
        Lines::from_offset(contents, range.start.saturating_sub(1)),
        0,
        Vec::new(),
    );
    if range.start > 0 {
        lines.next()?;
    }
    while let Some((_, line)) = lines
        .next()?
        .filter(|(_, line)| line.span.start < range.end)
    {
        if found.len() < 1000 && line.text().is_some_and(|text| EntryId::of(text) == id) {
            found.push(Position {
                offset: line.span.start,
                lines_before: count,
            });
        }
        count += 1;
    }
    Ok((count, found))
}

/// Replaces the locked file with one in which `span` reads `new`. A byte order mark stays.
fn splice(lock: &WriteLock, span: Range<u64>, new: &[u8]) -> Result<()> {
    let contents = lock.contents();
    let start = if span.start == 0 && contents.bytes(0..3)? == BOM {
        3
    } else {
        span.start
    };
    let mut replacement = Replacement::of(lock)?;
    replacement.write_with(|file| {
        contents.copy_to(0..start, file)?;
        file.write_all(new)?;
        contents.copy_to(span.end..contents.len(), file)
    })?;
    replacement.commit(Durability::Synced)
}

fn next_damaged(lines: &mut Lines<'_>) -> Result<Option<Range<u64>>> {
    while let Some((_, line)) = lines.next()? {
        if !line.is_blank() && Entry::parse(line.text()).is_err() {
            return Ok(Some(line.span));
        }
    }
    Ok(None)
}

fn move_damaged(lock: &WriteLock, side: &mut WriteLock) -> Result<u64> {
    let contents = lock.contents();
    let mut replacement = Replacement::of(lock)?;
    let (mut lines, mut copied_to, mut moved) = (Lines::new(contents), 0, 0);
    while let Some(span) = next_damaged(&mut lines)? {
        side.append_from(contents, span.clone())?;
        replacement.write_with(|file| contents.copy_to(copied_to..span.start, file))?;
        (copied_to, moved) = (span.end, moved + 1);
    }
    side.append(b"", Durability::Synced)?;
    replacement.write_with(|file| contents.copy_to(copied_to..contents.len(), file))?;
    replacement.commit(Durability::Synced)?;
    Ok(moved)
}
