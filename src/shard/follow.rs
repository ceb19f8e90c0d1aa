//! Watching a shard: `--follow` and `wait`. Both poll, and both survive a rewrite.

use std::collections::HashSet;
use std::collections::hash_map::{Entry as Slot, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::ops::ControlFlow;
use std::time::Duration;

use super::read::start_of;
use super::{EntryFilter, LineRange, Shard, ShardLine, Visitor};
use crate::error::{ErrorKind, Result};
use crate::store::lines::{self, Line, Lines, LinesBack, Position};
use crate::store::lock;
use crate::store::snapshot::Snapshot;

/// How many of the old file's lines are held while it is compared with its replacement. If a rewrite
/// removes more than this at once, entries may be repeated; none is missed.
const COMPARED_LINES: usize = 100_000;

/// How many of the last lines are remembered, to find our place again in a file that was rewritten in place.
const LANDMARKS: usize = 64;

/// Called between looks at the shard. It waits a moment, and says whether to go on.
pub type Tick<'t> = &'t mut dyn FnMut() -> Result<ControlFlow<()>>;

/// A shard as it was at the last look.
struct Seen {
    snapshot: Snapshot,
    /// The start of the first line that had not ended yet.
    resume: Position,
    /// The last bytes, which an append leaves as they are.
    tail: Vec<u8>,
}

impl Seen {
    fn new(snapshot: Snapshot, end: Position) -> Result<Self> {
        let tail = snapshot.bytes(snapshot.len().saturating_sub(256)..snapshot.len())?;
        let mut resume = end;
        if let Some(line) = LinesBack::new(&snapshot, 0)
            .next()?
            .filter(|_| !tail.ends_with(b"\n"))
        {
            resume = Position {
                offset: line.span.start,
                lines_before: end.lines_before.saturating_sub(1),
            };
        }
        Ok(Self {
            snapshot,
            resume,
            tail,
        })
    }

    /// Whether `now` is the same file with nothing but appends since.
    fn continues_in(&self, now: &Snapshot) -> Result<bool> {
        let len = self.snapshot.len();
        Ok(now.id() == self.snapshot.id()
            && now.bytes(len - self.tail.len() as u64..len)? == self.tail)
    }

    /// Where the new lines of a continuation begin. An unended line that has grown counts as new.
    fn start_in(&self, now: &Snapshot) -> Result<Position> {
        let len = self.snapshot.len();
        let mut lines = Lines::starting_at(now, self.resume);
        if self.resume.offset < len && matches!(now.bytes(len..len + 1)?[..], [] | [b'\r' | b'\n'])
        {
            lines.next()?;
        }
        Ok(lines.position())
    }
}

enum Look {
    /// A writer holds the lock. It is no failure to someone who waits anyway.
    Busy,
    Missing,
    Present(Box<Snapshot>),
}

impl Shard<'_> {
    /// Reads `window`, then visits each entry that is added or changed until `tick` says to stop.
    pub fn follow(
        &self,
        window: LineRange,
        filter: &EntryFilter,
        visit: Visitor<'_>,
        tick: Tick<'_>,
    ) -> Result<()> {
        let (mut seen, mut landmarks) = (None, HashSet::new());
        if let Some(snapshot) = self.snapshot()? {
            let end = self.scan(
                &snapshot,
                start_of(&snapshot, window, filter)?,
                filter,
                visit,
            )?;
            landmarks = last_lines(&snapshot)?;
            seen = Some(Seen::new(snapshot, end)?);
        }
        while tick()?.is_continue() {
            let now = match self.look(Duration::ZERO)? {
                Look::Busy => continue,
                Look::Missing => None,
                Look::Present(snapshot) => Some(*snapshot),
            };
            let end = match (seen.take(), &now) {
                (None, None) => None,
                (None, Some(now)) => Some(self.scan(now, Position::default(), filter, visit)?),
                (Some(old), Some(now)) if old.snapshot.id() == now.id() => {
                    let continues = old.continues_in(now)?;
                    if continues && now.len() == old.snapshot.len() {
                        seen = Some(old);
                        continue;
                    }
                    let start = if continues {
                        old.start_in(now)?
                    } else {
                        after_landmark(now, &landmarks)?
                    };
                    Some(self.scan(now, start, filter, visit)?)
                }
                (Some(old), now) => {
                    // What was appended just before the rewrite is still in the file that we hold open.
                    let last = old.snapshot.reopened()?;
                    self.scan(&last, old.start_in(&last)?, filter, visit)?;
                    now.as_ref()
                        .map(|now| self.scan_differences(&last, now, filter, visit))
                        .transpose()?
                }
            };
            if let (Some(now), Some(end)) = (now, end) {
                landmarks = last_lines(&now)?;
                seen = Some(Seen::new(now, end)?);
            }
        }
        Ok(())
    }

    /// Waits until the shard holds `count` entries that pass `filter` after line `after`, or `tick` gives up.
    ///
    /// Then visits the first `count` of them, and returns how many that were.
    pub fn wait(
        &self,
        count: u64,
        after: u64,
        filter: &EntryFilter,
        visit: Visitor<'_>,
        tick: Tick<'_>,
    ) -> Result<u64> {
        let window = LineRange { after, last: None };
        let (mut seen, mut found) = (None::<Seen>, 0);
        // The first look is the only one when the timeout is zero, so it waits out a write in progress.
        let mut patience = Duration::from_millis(250);
        loop {
            match self.look(std::mem::take(&mut patience))? {
                Look::Busy => {}
                Look::Missing => (seen, found) = (None, 0),
                Look::Present(now) => {
                    let start = match &seen {
                        Some(old) if old.continues_in(&now)? => old.start_in(&now)?,
                        _ => {
                            found = 0;
                            start_of(&now, window, filter)?
                        }
                    };
                    let end = self.scan(&now, start, filter, &mut |item| {
                        found += u64::from(
                            matches!(item, ShardLine::Entry(entry) if entry.line > after),
                        );
                        Ok(())
                    })?;
                    seen = Some(Seen::new(*now, end)?);
                }
            }
            if found >= count || tick()?.is_break() {
                break;
            }
        }
        let Some(Seen { snapshot, .. }) = seen else {
            return Ok(0);
        };
        let mut shown = 0;
        self.scan(
            &snapshot,
            start_of(&snapshot, window, filter)?,
            filter,
            &mut |item| {
                if shown == count {
                    return Ok(());
                }
                shown += u64::from(matches!(item, ShardLine::Entry(_)));
                visit(item)
            },
        )?;
        Ok(shown)
    }

    fn look(&self, patience: Duration) -> Result<Look> {
        match lock::snapshot(&self.path, patience) {
            Ok(Some(snapshot)) => snapshot
                .require_utf8()
                .map(|()| Look::Present(Box::new(snapshot))),
            Ok(None) => Ok(Look::Missing),
            Err(error) if error.kind() == ErrorKind::Busy => Ok(Look::Busy),
            Err(error) => Err(error),
        }
    }

    /// Visits the lines of `new` that `old` lacks.
    fn scan_differences(
        &self,
        old: &Snapshot,
        new: &Snapshot,
        filter: &EntryFilter,
        visit: Visitor<'_>,
    ) -> Result<Position> {
        let (mut old_lines, mut new_lines) = (Lines::new(old), Lines::new(new));
        let mut unmatched: HashMap<u64, u32> = HashMap::new();
        while let Some((number, line)) = new_lines.next()? {
            while unmatched.len() < COMPARED_LINES {
                let Some((_, line)) = old_lines.next()? else {
                    break;
                };
                *unmatched.entry(hash(&line)).or_default() += 1;
            }
            match unmatched.entry(hash(&line)) {
                Slot::Occupied(slot) if *slot.get() == 1 => drop(slot.remove()),
                Slot::Occupied(mut slot) => *slot.get_mut() -= 1,
                Slot::Vacant(_) => self
                    .item(number, &line, filter)
                    .map_or(Ok(()), &mut *visit)?,
            }
        }
        Ok(new_lines.position())
    }
}

fn hash(line: &Line<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(line.text().unwrap_or_default());
    hasher.finish()
}

fn last_lines(snapshot: &Snapshot) -> Result<HashSet<u64>> {
    let (mut back, mut hashes) = (LinesBack::new(snapshot, 0), HashSet::new());
    for _ in 0..LANDMARKS {
        let Some(line) = back.next()? else { break };
        hashes.extend((!line.is_blank()).then(|| hash(&line)));
    }
    Ok(hashes)
}

/// The position after the last line that is a landmark, or the start if there is none.
fn after_landmark(snapshot: &Snapshot, landmarks: &HashSet<u64>) -> Result<Position> {
    let mut back = LinesBack::new(snapshot, 0);
    while let Some(line) = back.next()? {
        if landmarks.contains(&hash(&line)) {
            let mut lines =
                Lines::starting_at(snapshot, lines::position_at(snapshot, line.span.start)?);
            lines.next()?;
            return Ok(lines.position());
        }
    }
    Ok(Position::default())
}
