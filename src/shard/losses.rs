//! A shard's entries, as the safety copy counts them and brings them back.

use std::collections::HashSet;

use super::{Entry, Shard};
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::losses::{Piece, line_hash};
use crate::store::snapshot::Snapshot;

/// The entries of one version of a shard.
pub fn entry_pieces(file: &Snapshot) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut lines = Lines::new(file);
    while let Some((_, line)) = lines.next()? {
        if let Some(text) = line.text()
            && let Ok(entry) = Entry::parse(Some(text))
        {
            pieces.push(Piece {
                hash: line_hash(text),
                span: line.span,
                time: Some(entry.time()),
            });
        }
    }
    Ok(pieces)
}

impl Shard<'_> {
    /// Whether the line was written after the shard's last loss. Lost lines that read the same are
    /// then other entries, and must outlive its removal.
    pub(super) fn is_in_no_former_version(
        &self,
        file: &Snapshot,
        offset: u64,
        line: Option<&[u8]>,
    ) -> bool {
        let Some(kept) = self.store.kept_file(&self.path) else {
            return false;
        };
        // If a checkout has overwritten some appends, this finds that the start no longer holds.
        let _ = kept.former().review_spare(file);
        let Some(start) = kept.former().start(file) else {
            return false;
        };
        // Where the copy cannot be written, its link keeps this version, and with it the line.
        let is_new = Entry::parse(line).is_ok_and(|entry| entry.ts >= start.time);
        is_new && offset >= start.len && kept.former().is_writable()
    }

    /// Takes a line that has just been removed on purpose out of the safety copy.
    ///
    /// `None` stands for a line too long to hold, which is no entry and never comes back.
    pub(super) fn forget_line(&self, line: Option<&[u8]>) -> Result<()> {
        let Some(line) = line else {
            return Ok(());
        };
        self.store
            .forget_lines(&self.path, || HashSet::from([line_hash(line)]))
    }
}
