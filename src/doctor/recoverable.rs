//! What `doctor --recover` could bring back, piece by piece.

use std::ops::Range;

use crate::error::Result;
use crate::job::{action_pieces, pin_pieces};
use crate::shard::{Entry, entry_pieces};
use crate::store::Store;
use crate::store::losses::Split;
use crate::store::safety_copy::{KeptFile, Role};
use crate::text::time::Timestamp;
use crate::worklog::{record_pieces, record_text};

/// How the files of one role are read, and what their pieces are called.
pub(super) struct Format {
    pub split: Split,
    pub noun: &'static str,
    /// A piece as a person would read it, if that is not as it is stored.
    readable: fn(&str) -> Option<String>,
}

/// A file that lacks pieces which the safety copy has.
pub struct Recoverable {
    /// Its path, as messages name it.
    pub label: String,
    /// What one of its pieces is called.
    pub noun: &'static str,
    pub count: u64,
    /// The pieces that were asked for, the newest first.
    pub texts: Vec<String>,
}

pub(super) fn format_of(role: Role) -> Option<Format> {
    match role {
        Role::Shard => Some(Format {
            split: entry_pieces,
            noun: "entry",
            readable: entry_text,
        }),
        Role::Pins => Some(Format {
            split: pin_pieces,
            noun: "pin",
            readable: |_| None,
        }),
        Role::Journal => Some(Format {
            split: action_pieces,
            noun: "action",
            readable: |_| None,
        }),
        Role::Worklog => Some(Format {
            split: record_pieces,
            noun: "record",
            readable: record_text,
        }),
        Role::State => None,
    }
}

fn entry_text(line: &str) -> Option<String> {
    let entry = Entry::parse(Some(line.as_bytes())).ok()?;
    if entry.agent.is_empty() {
        return Some(entry.msg.into_owned());
    }
    Some(format!("{}: {}", entry.agent, entry.msg))
}

impl Recoverable {
    /// Returns `None` if the file lacks nothing. `wanted` counts its lost pieces from the newest.
    pub fn of(
        store: &Store,
        file: &KeptFile,
        wanted: Range<usize>,
        now: Timestamp,
    ) -> Result<Option<Self>> {
        let Some(format) = format_of(file.role()) else {
            return Ok(None);
        };
        let lost = store.lost_pieces(file, format.split, wanted, now)?;
        if lost.count == 0 {
            return Ok(None);
        }
        let mut texts = Vec::new();
        for stored in lost.texts {
            texts.push((format.readable)(&stored).unwrap_or(stored));
        }
        Ok(Some(Self {
            label: store.label_of(file.path()).to_string(),
            noun: format.noun,
            count: lost.count,
            texts,
        }))
    }
}
