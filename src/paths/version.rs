//! Telling that a file has changed without reading it.

use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileVersion {
    pub size: u64,
    modified_nanos: u128,
}

impl FileVersion {
    /// A file that is missing has none.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(Self {
            size: metadata.len(),
            modified_nanos: modified.as_nanos(),
        })
    }
}
