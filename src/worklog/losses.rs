//! The worklog's records, as the safety copy counts them and brings them back.
//!
//! Lost records go back before the later ones. Of those with one id the last counts, so an item
//! that has changed since keeps its present state.

use super::Worklog;
use super::record::{self, Unreadable};
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::losses::{self, Piece, Scope, line_hash};
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;

/// The records of one version of a worklog's file, with those that only a newer ctxlog can read.
pub fn record_pieces(file: &Snapshot) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut lines = Lines::new(file);
    while let Some((_, line)) = lines.next()? {
        if let Some(text) = line.text()
            && !matches!(record::parse(text), Err(Unreadable::Damaged))
        {
            pieces.push(Piece {
                hash: line_hash(text),
                span: line.span,
                // With no time of its own, an identical record never counts as a new one.
                time: Some(Timestamp::default()),
            });
        }
    }
    Ok(pieces)
}

/// The title or the text of a record's item.
pub fn record_text(line: &str) -> Option<String> {
    let item = record::parse(line.as_bytes()).ok()?;
    Some(item.text)
}

impl Worklog<'_> {
    /// Brings `live.jsonl` back if it was removed.
    pub fn restore_if_removed(&self) -> Result<()> {
        if let Some(kept) = self.store.kept_file(&self.live_path()?)
            && losses::may_have_been_removed(&kept)?
        {
            self.store
                .recover_lines(&kept, record_pieces, Scope::RemovedFiles)?;
        }
        Ok(())
    }
}
