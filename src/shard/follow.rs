//! Watching a shard: `--follow` and `wait`. Both poll, and both survive a rewrite.
//!
//! Between two polls a shard may have been appended to, replaced by one of our edits, rewritten in
//! place by an editor or Go ctxlog, or removed.

use std::collections::HashSet;
use std::collections::hash_map::{self, HashMap};
use std::hash::{DefaultHasher, Hasher};
use std::ops::ControlFlow;
use std::time::Duration;

use super::{EntryFilter, LineRange, Shard, ShardLine, Visitor};
use crate::error::{ErrorKind, Result};
use crate::store::lines::{self, Line, Lines, LinesBack, Position};
use crate::store::lock;
use crate::store::snapshot::Snapshot;

/// How many of the old file's lines are held while it is compared with its replacement. If a
/// rewrite removes more than this at once, entries may be repeated; none is missed.
const MAX_UNMATCHED_LINES: usize = 100_000;

/// How many of the last lines are remembered, to find our way in a file rewritten in place.
const LANDMARK_LINES: usize = 64;

/// How many of the last bytes are remembered, to tell an append from a rewrite in place.
const TAIL_BYTES: u64 = 256;

/// The first poll of `wait` is the only one if its timeout is zero, so it waits out a write.
const FIRST_LOCK_TIMEOUT: Duration = Duration::from_millis(250);

/// Called between polls. It waits a moment, and says whether to go on.
pub type Tick<'t> = &'t mut dyn FnMut() -> Result<ControlFlow<()>>;

enum PollOutcome {
    /// A writer holds the lock, which is no failure to someone who waits anyway.
    Busy,
    Missing,
    Present(Box<Snapshot>),
}

/// A shard as it was when we last read it to its end.
struct ScannedShard {
    snapshot: Snapshot,
    /// The start of the first line that had not ended yet.
    resume: Position,
    /// The last bytes, which an append leaves as they are.
    tail: Vec<u8>,
}

impl ScannedShard {
    fn new(snapshot: Snapshot, end: Position) -> Result<Self> {
        let len = snapshot.len();
        let tail = snapshot.bytes(len.saturating_sub(TAIL_BYTES)..len)?;
        let mut resume = end;
        if !tail.ends_with(b"\n")
            && let Some(unended) = LinesBack::new(&snapshot, 0).next()?
        {
            resume = Position {
                offset: unended.span.start,
                lines_before: end.lines_before.saturating_sub(1),
            };
        }
        Ok(Self {
            snapshot,
            resume,
            tail,
        })
    }

    /// Whether `current` is the same file with nothing but appends since.
    fn continues_in(&self, current: &Snapshot) -> Result<bool> {
        if current.id() != self.snapshot.id() {
            return Ok(false);
        }
        let len = self.snapshot.len();
        let tail_start = len - self.tail.len() as u64;
        Ok(current.bytes(tail_start..len)? == self.tail)
    }

    /// Where the new lines begin in a file that continues this one.
    fn first_new_line_in(&self, current: &Snapshot) -> Result<Position> {
        let len = self.snapshot.len();
        let mut lines = Lines::starting_at(current, self.resume);
        if self.resume.offset < len {
            // We have visited the unended line. It is new only if it has gained more than an end.
            let next_byte = current.bytes(len..len + 1)?;
            if matches!(next_byte[..], [] | [b'\r' | b'\n']) {
                lines.next()?;
            }
        }
        Ok(lines.position())
    }
}

/// What `follow` remembers between polls.
struct FollowedShard {
    scanned: ScannedShard,
    /// The hashes of the last lines. After a rewrite in place, the old bytes are gone.
    landmarks: HashSet<u64>,
}

impl FollowedShard {
    fn new(snapshot: Snapshot, end: Position) -> Result<Self> {
        Ok(Self {
            landmarks: landmarks_of(&snapshot)?,
            scanned: ScannedShard::new(snapshot, end)?,
        })
    }
}

impl Shard<'_> {
    /// Reads `range`, then visits each entry that is added or changed until `tick` says to stop.
    pub fn follow(
        &self,
        range: LineRange,
        filter: &EntryFilter,
        visit: Visitor<'_>,
        tick: Tick<'_>,
    ) -> Result<()> {
        let mut followed = None;
        if let Some(numbered) = self.indexed()? {
            let start = range.start_in(&numbered, filter)?;
            let end = self.scan(&numbered.file, start, filter, visit)?;
            followed = Some(FollowedShard::new(numbered.file, end)?);
        }
        while tick()?.is_continue() {
            match self.poll(Duration::ZERO)? {
                PollOutcome::Busy => {}
                PollOutcome::Missing => {
                    if let Some(removed) = followed.take() {
                        self.finish_unlinked(&removed.scanned, filter, visit)?;
                    }
                }
                PollOutcome::Present(current) => {
                    followed = Some(self.catch_up(followed, *current, filter, visit)?);
                }
            }
        }
        Ok(())
    }

    /// Visits what is new in `current` since `previous`.
    fn catch_up(
        &self,
        previous: Option<FollowedShard>,
        current: Snapshot,
        filter: &EntryFilter,
        visit: Visitor<'_>,
    ) -> Result<FollowedShard> {
        let Some(previous) = previous else {
            let end = self.scan(&current, Position::default(), filter, visit)?;
            return FollowedShard::new(current, end);
        };
        let scanned = &previous.scanned;
        if current.id() != scanned.snapshot.id() {
            let replaced = self.finish_unlinked(scanned, filter, visit)?;
            let end = self.scan_differences(&replaced, &current, filter, visit)?;
            return FollowedShard::new(current, end);
        }
        let start = if scanned.continues_in(&current)? {
            if current.len() == scanned.snapshot.len() {
                return Ok(previous);
            }
            scanned.first_new_line_in(&current)?
        } else {
            after_last_landmark(&current, &previous.landmarks)?
        };
        let end = self.scan(&current, start, filter, visit)?;
        FollowedShard::new(current, end)
    }

    /// Visits the rest of a file that was replaced or removed, and returns the whole of that file.
    ///
    /// What was appended just before it lost its name is still there, because we hold it open.
    fn finish_unlinked(
        &self,
        scanned: &ScannedShard,
        filter: &EntryFilter,
        visit: Visitor<'_>,
    ) -> Result<Snapshot> {
        let whole = scanned.snapshot.reopened()?;
        self.scan(&whole, scanned.first_new_line_in(&whole)?, filter, visit)?;
        Ok(whole)
    }

    /// Visits the lines of `new` that `old` lacks, and returns where `new` ends.
    fn scan_differences(
        &self,
        old: &Snapshot,
        new: &Snapshot,
        filter: &EntryFilter,
        visit: Visitor<'_>,
    ) -> Result<Position> {
        let mut old_lines = Lines::new(old);
        let mut new_lines = Lines::new(new);
        // Old lines that have not been seen in the new file yet, counted by hash.
        let mut unmatched: HashMap<u64, u32> = HashMap::new();
        while let Some((number, line)) = new_lines.next()? {
            while unmatched.len() < MAX_UNMATCHED_LINES
                && let Some((_, old_line)) = old_lines.next()?
            {
                *unmatched.entry(hash(&old_line)).or_default() += 1;
            }
            if let hash_map::Entry::Occupied(mut copies) = unmatched.entry(hash(&line)) {
                *copies.get_mut() -= 1;
                if *copies.get() == 0 {
                    copies.remove();
                }
            } else if let Some(decoded) = self.decode_line(number, &line, filter) {
                visit(decoded)?;
            }
        }
        Ok(new_lines.position())
    }

    /// Waits until `count` entries after line `after` pass `filter`, or until `tick` gives up.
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
        let Some(snapshot) = self.poll_until(count, after, filter, tick)? else {
            return Ok(0);
        };
        let start = position_after(&snapshot, after)?;
        let mut shown = 0;
        self.scan(&snapshot, start, filter, &mut |line| {
            if shown == count {
                return Ok(());
            }
            if matches!(line, ShardLine::Entry(_)) {
                shown += 1;
            }
            visit(line)
        })?;
        Ok(shown)
    }

    /// Polls until `count` entries follow line `after`, or `tick` gives up. Returns the shard then.
    fn poll_until(
        &self,
        count: u64,
        after: u64,
        filter: &EntryFilter,
        tick: Tick<'_>,
    ) -> Result<Option<Snapshot>> {
        let mut scanned: Option<ScannedShard> = None;
        let mut found = 0;
        let mut lock_timeout = FIRST_LOCK_TIMEOUT;
        loop {
            match self.poll(lock_timeout)? {
                PollOutcome::Busy => {}
                PollOutcome::Missing => {
                    scanned = None;
                    found = 0;
                }
                PollOutcome::Present(current) => {
                    let start = match &scanned {
                        Some(old) if old.continues_in(&current)? => {
                            old.first_new_line_in(&current)?
                        }
                        // A rewrite may have removed entries that we counted.
                        _ => {
                            found = 0;
                            position_after(&current, after)?
                        }
                    };
                    let end = self.scan(&current, start, filter, &mut |line| {
                        // The shard may have had fewer than `after` lines at the last poll.
                        if matches!(line, ShardLine::Entry(entry) if entry.line > after) {
                            found += 1;
                        }
                        Ok(())
                    })?;
                    scanned = Some(ScannedShard::new(*current, end)?);
                }
            }
            if found >= count || tick()?.is_break() {
                return Ok(scanned.map(|scanned| scanned.snapshot));
            }
            lock_timeout = Duration::ZERO;
        }
    }

    fn poll(&self, lock_timeout: Duration) -> Result<PollOutcome> {
        match lock::snapshot(&self.path, lock_timeout) {
            Ok(Some(snapshot)) => {
                snapshot.require_utf8()?;
                Ok(PollOutcome::Present(Box::new(snapshot)))
            }
            Ok(None) => Ok(PollOutcome::Missing),
            Err(error) if error.kind() == ErrorKind::Busy => Ok(PollOutcome::Busy),
            Err(error) => Err(error),
        }
    }
}

fn hash(line: &Line<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(line.text().unwrap_or_default());
    hasher.finish()
}

fn landmarks_of(snapshot: &Snapshot) -> Result<HashSet<u64>> {
    let mut from_end = LinesBack::new(snapshot, 0);
    let mut landmarks = HashSet::new();
    for _ in 0..LANDMARK_LINES {
        let Some(line) = from_end.next()? else { break };
        // A blank line could be anywhere, and so marks nothing.
        if !line.is_blank() {
            landmarks.insert(hash(&line));
        }
    }
    Ok(landmarks)
}

/// The position after the last line that is a landmark, or the start if there is none.
fn after_last_landmark(snapshot: &Snapshot, landmarks: &HashSet<u64>) -> Result<Position> {
    let mut from_end = LinesBack::new(snapshot, 0);
    while let Some(line) = from_end.next()? {
        if landmarks.contains(&hash(&line)) {
            let landmark = lines::position_at(snapshot, line.span.start)?;
            let mut lines = Lines::starting_at(snapshot, landmark);
            lines.next()?;
            return Ok(lines.position());
        }
    }
    Ok(Position::default())
}

fn position_after(snapshot: &Snapshot, count: u64) -> Result<Position> {
    let mut lines = Lines::new(snapshot);
    lines.skip_lines(count)?;
    Ok(lines.position())
}
