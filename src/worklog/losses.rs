//! The worklog's records, as the safety copy counts them and brings them back.
//!
//! Lost records go back before the later ones. Of those with one id the last counts, so an item
//! that has changed since keeps its present state.

use super::record::{self, Unreadable};
use crate::error::Result;
use crate::store::lines::Lines;
use crate::store::losses::{Piece, line_hash};
use crate::store::snapshot::Snapshot;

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
                time: None,
            });
        }
    }
    Ok(pieces)
}
