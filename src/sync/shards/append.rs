//! The quick way to update a shard's file, for when both sides have only appended.
//!
//! The file then is the *prefix* that the last sync left, followed by a *tail* of new lines. The
//! tail is sent, and the entries that arrived are appended, without a look at older changesets.
//!
//! Invariant: this does just what a merge would do. Wherever that is in doubt, it gives up before
//! it has written anything.

use std::collections::HashSet;
use std::hash::Hasher;

use super::file::{MAX_APPEND_BYTES, ShardFile};
use super::outgoing::{Outgoing, ShardUpdate, UnsentLine};
use crate::error::Result;
use crate::shard::trimmed_line;
use crate::sync::changeset::{Changeset, Operation};
use crate::sync::lines::{line_ending, split_lines};
use crate::sync::report::Tally;
use crate::sync::state::{State, SyncedPrefix};
use crate::text::decode;

/// Enough of the prefix's end to show its line ending.
const ENDING_BYTES: u64 = "\r\n".len() as u64;

/// Appends the entries of `arrived`. `None` means that the shard needs a merge.
///
/// `is_committed` says whether git tracks the file. It starts git, so it is asked last.
pub fn try_append(
    mut file: ShardFile,
    prefix: &SyncedPrefix,
    arrived: &[&Changeset],
    state: &State,
    is_committed: impl Fn() -> bool,
) -> Result<Option<ShardUpdate>> {
    if file.was_edited() {
        return Ok(None);
    }
    let Some(incoming) = appended_lines(arrived, state) else {
        return Ok(None);
    };

    // The stamp spares hashing a file that has not changed and is not about to.
    let is_idle = incoming.is_empty() && prefix.stamp.is_some() && prefix.stamp == file.stamp();
    let mut hasher = None;
    if !is_idle {
        hasher = file.verify_prefix(prefix)?;
        if hasher.is_none() {
            return Ok(None);
        }
    }
    let tail = file.read_from(prefix.len)?;
    let prefix_end = file.read(prefix.len.saturating_sub(ENDING_BYTES)..prefix.len)?;
    if continues_last_line(&prefix_end, &tail) {
        return Ok(None);
    }

    let unsent = unsent_lines(&file, prefix, &tail)?;
    // Lines that came by a `git pull` or a copy may be in the log already, and only a merge can
    // tell whether two identical lines are one entry.
    if have_line_in_common(&unsent, &incoming) || (!unsent.is_empty() && is_committed()) {
        return Ok(None);
    }

    let added = append_lines(&mut file, &[&prefix_end[..], &tail].concat(), &incoming)?;
    let mut hash = prefix.hash;
    if let Some(mut hasher) = hasher {
        hasher.write(&tail);
        hasher.write(&added);
        hash = hasher.finish();
    }
    let len = prefix.len + (tail.len() + added.len()) as u64;
    // The stamp dates from when the file was opened, so it does not hold after a write.
    let stamp = if added.is_empty() { file.stamp() } else { None };

    let received = Tally {
        entries: incoming.len(),
        ..Tally::default()
    };
    let outgoing = Outgoing {
        unsent,
        ..Outgoing::default()
    };
    let prefix = SyncedPrefix::new(len, hash, stamp);
    Ok(Some(file.finish(prefix, received, outgoing)))
}

/// The lines that the changesets add, if they only add at the end what the file cannot have yet.
fn appended_lines<'a>(changesets: &[&'a Changeset], state: &State) -> Option<Vec<&'a [u8]>> {
    let mut lines = Vec::new();
    for changeset in changesets {
        for operation in changeset.operations() {
            let Operation::Add { key, anchor, line } = operation else {
                return None;
            };
            // A run that was killed may have written this line, or have sent it from this file.
            let may_be_here =
                changeset.number <= state.maybe_written || state.runs.contains(&key.run);
            if anchor.is_some() || may_be_here {
                return None;
            }
            lines.push(line);
        }
    }
    Some(lines)
}

/// Whether the prefix's last line had no ending and has grown since, which makes it another line.
fn continues_last_line(prefix_end: &[u8], tail: &[u8]) -> bool {
    if prefix_end.is_empty() || prefix_end.ends_with(b"\n") {
        return false;
    }
    let rest_of_line = split_lines(tail).next().unwrap_or_default();
    !trimmed_line(rest_of_line).is_empty()
}

/// The lines that earlier syncs left unsent, and those of the tail.
fn unsent_lines(file: &ShardFile, prefix: &SyncedPrefix, tail: &[u8]) -> Result<Vec<UnsentLine>> {
    let mut unsent = Vec::new();
    for span in &prefix.unsent {
        push_lines(&mut unsent, span.start, &file.read(span.clone())?);
    }
    push_lines(&mut unsent, prefix.len, tail);
    Ok(unsent)
}

/// Adds the lines of `bytes`, which begin at `offset` in the file, other than blank ones.
fn push_lines(unsent: &mut Vec<UnsentLine>, mut offset: u64, bytes: &[u8]) {
    for line in split_lines(bytes) {
        let end = offset + line.len() as u64;
        if !trimmed_line(line).is_empty() {
            unsent.push(UnsentLine {
                span: offset..end,
                line: line.to_vec(),
                anchor: None,
            });
        }
        offset = end;
    }
}

fn have_line_in_common(unsent: &[UnsentLine], incoming: &[&[u8]]) -> bool {
    if incoming.is_empty() {
        return false;
    }
    let ours: HashSet<&[u8]> = unsent.iter().map(|ours| trimmed_line(&ours.line)).collect();
    incoming.iter().any(|line| ours.contains(line))
}

/// Adds `lines` to a file that ends in `file_end`, and returns the bytes by which it has grown.
fn append_lines(file: &mut ShardFile, file_end: &[u8], lines: &[&[u8]]) -> Result<Vec<u8>> {
    let mut added = Vec::new();
    if lines.is_empty() {
        return Ok(added);
    }
    let is_last_line_open = !decode::strip_bom(file_end).is_empty() && !file_end.ends_with(b"\n");
    if is_last_line_open {
        added.push(b'\n');
    }
    let lines_start = added.len();
    let ending = line_ending(file_end);
    for line in lines {
        added.extend_from_slice(line);
        added.extend_from_slice(ending);
    }

    if added.len() <= MAX_APPEND_BYTES {
        // Appending closes an open line by itself.
        file.append(&added[lines_start..])?;
    } else {
        let mut whole = file.read_from(0)?;
        whole.extend_from_slice(&added);
        file.replace(&whole)?;
    }
    Ok(added)
}
