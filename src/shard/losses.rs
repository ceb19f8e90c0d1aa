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
                time: Some(entry.ts),
            });
        }
    }
    Ok(pieces)
}

impl Shard<'_> {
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
