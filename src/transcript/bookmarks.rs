//! Keeping a bookmark for each large transcript that a host may still be writing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::hosts::common::bookmark::Bookmark;
use crate::store::{Local, cache};
use crate::{paths, text};

/// A smaller file is read about as fast as a bookmark is written.
const MIN_BYTES: u64 = 1 << 20;
/// A session that has been quiet for longer has most likely ended.
const MAX_QUIET: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Bookmarks<'a> {
    local: &'a Local,
    folder: PathBuf,
    version: &'static str,
}

impl<'a> Bookmarks<'a> {
    pub fn new(local: &'a Local, version: &'static str) -> Option<Self> {
        let folder = local.path("cache/session-bookmarks").ok()?;
        Some(Self {
            local,
            folder,
            version,
        })
    }

    /// The transcript's bookmark, which may not be set yet, or `None` if it is not worth one.
    pub fn load(&self, transcript: &Path) -> Option<Bookmark> {
        let metadata = transcript.metadata().ok()?;
        if metadata.len() < MIN_BYTES || is_quiet(&metadata) {
            return None;
        }
        Some(cache::read(&self.file_of(transcript), self.version).unwrap_or_default())
    }

    pub fn save(&self, transcript: &Path, bookmark: &Bookmark) {
        if bookmark.is_set() {
            cache::write(
                self.local,
                &self.file_of(transcript),
                self.version,
                bookmark,
            );
        }
    }

    pub fn remove(&self, transcript: &Path) {
        // It is only a cache, and most transcripts have none.
        let _ = fs::remove_file(self.file_of(transcript));
    }

    pub fn remove_old(&self) {
        for entry in paths::entries(&self.folder).unwrap_or_default() {
            if entry.metadata().is_ok_and(|metadata| is_quiet(&metadata)) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn file_of(&self, transcript: &Path) -> PathBuf {
        let hash = text::fast_hash(transcript.as_os_str().as_encoded_bytes());
        self.folder.join(format!("{hash:016x}"))
    }
}

fn is_quiet(metadata: &fs::Metadata) -> bool {
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > MAX_QUIET)
}
