//! The unit in which losses are counted and brought back.

use std::ops::Range;

use crate::error::Result;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, decode};

/// An entry, a pin, an action or a record, as it lies in one version of a file.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Equal for the same piece in any version, whatever its number or line ending there.
    pub hash: u64,
    pub span: Range<u64>,
    /// When it was written, if it says.
    pub time: Option<Timestamp>,
}

/// Finds the pieces of a file, in their order. What is damaged is no piece.
pub type Split = fn(&Snapshot) -> Result<Vec<Piece>>;

/// The hash of a line, without what editors and line endings add around it.
pub fn line_hash(line: &[u8]) -> u64 {
    text::fast_hash(decode::strip_bom(line).trim_ascii())
}
