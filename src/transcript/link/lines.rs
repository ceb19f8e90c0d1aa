//! Linking by content: the lines that a session wrote are those that a commit changes.

use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::git::{BinaryFiles, Commit, Repository};
use crate::hosts::common::turn::Detail;
use crate::hosts::common::written_lines::{LineKey, WrittenLines};
use crate::paths::file_kind::FileKind;
use crate::text::time::Timestamp;
use crate::transcript::session::Session;

/// A commit that adds fewer lines is judged by those that it removes too.
const MIN_ADDED_LINES: usize = 5;

/// The lines that a commit changes, without those that it only moves or formats anew.
pub struct CommitLines(WrittenLines);

impl CommitLines {
    pub fn read(repository: &Repository, commit: &Commit) -> Result<Self> {
        let mut lines = WrittenLines::default();
        let ids = [commit.oid.as_str()];
        repository.patches(
            &ids,
            BinaryFiles::WithoutLines,
            is_written_by_hand,
            &mut |patch| {
                for file in &patch.files {
                    lines.added.extend(file.added().filter_map(LineKey::of));
                    lines.removed.extend(file.removed().filter_map(LineKey::of));
                }
            },
        )?;
        lines.drop_unchanged();
        if lines.added.len() >= MIN_ADDED_LINES {
            lines.removed.clear();
        }
        Ok(Self(lines))
    }

    /// How many of them the edits made that lie in a span of time.
    pub fn share_of(&self, edits: &[TimedLines], from: Timestamp, until: Timestamp) -> Share {
        let mut added: FxHashSet<&LineKey> = FxHashSet::default();
        let mut removed: FxHashSet<&LineKey> = FxHashSet::default();
        let mut share = Share {
            total: self.0.added.len() + self.0.removed.len(),
            ..Share::default()
        };
        for edit in edits
            .iter()
            .filter(|edit| (from..=until).contains(&edit.time))
        {
            added.extend(edit.lines.added.intersection(&self.0.added));
            removed.extend(edit.lines.removed.intersection(&self.0.removed));
            if added.len() + removed.len() > share.written {
                share.written = added.len() + removed.len();
                share.first_edit.get_or_insert(edit.time);
                share.last_edit = Some(edit.time);
            }
        }
        share
    }
}

fn is_written_by_hand(path: &str) -> bool {
    FileKind::of(path) != FileKind::Gen
}

/// What one call wrote, and when.
pub struct TimedLines {
    time: Timestamp,
    lines: Box<WrittenLines>,
}

impl TimedLines {
    /// Reads the session's transcripts. One that can no longer be read has written nothing.
    pub fn all_of(session: &Session<'_>) -> Vec<Self> {
        let turns = session.turns(Detail::Edits).unwrap_or_default();
        let mut all = Vec::new();
        for call in turns.into_iter().flat_map(|turn| turn.tools) {
            if call.has_taken_effect()
                && let Some(time) = call.time
                && let Some(lines) = call.lines
            {
                all.push(Self { time, lines });
            }
        }
        all
    }
}

/// How much of a commit a session wrote.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub written: usize,
    pub total: usize,
    pub first_edit: Option<Timestamp>,
    pub last_edit: Option<Timestamp>,
}

impl Share {
    pub fn fraction(self) -> f64 {
        self.written as f64 / self.total.max(1) as f64
    }

    /// Whether it is enough to call the session the commit's author.
    pub fn is_authors(self) -> bool {
        self.written > 0 && 3 * self.written >= self.total
    }

    pub fn is_nearly_all(self) -> bool {
        10 * self.written >= 9 * self.total
    }

    /// Whether it is too much to be chance, as a few common lines such as imports would be.
    pub fn is_telling(self) -> bool {
        const FEW_LINES: usize = 2;
        const MANY_LINES: usize = 20;
        (self.is_authors() && self.written > FEW_LINES)
            || (self.written >= MANY_LINES && 10 * self.written >= self.total)
    }
}
