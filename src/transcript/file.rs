//! One of a host's files, with its outlines and a stamp that says when it must be read again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::bookmarks::Bookmarks;
use super::outline::Outline;
use crate::env::Env;
use crate::hosts::common::reader::ReadRequest;
use crate::hosts::common::turn::Detail;
use crate::hosts::common::{database, transcript_files};
use crate::hosts::sources::Source;
use crate::paths::FileVersion;
use crate::text;

/// A file that a reader has found, and that has not been read yet.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct DiscoveredFile {
    pub source: Source,
    pub path: PathBuf,
}

/// Lists the files of every source, each once.
pub fn discover(env: &Env) -> Vec<DiscoveredFile> {
    let mut files = Vec::new();
    for &source in Source::all() {
        for path in source.reader.discover(env) {
            files.push(DiscoveredFile { source, path });
        }
    }
    // A variable such as XDG_CONFIG_HOME often names the folder that is searched by default too.
    files.sort();
    files.dedup();
    files
}

#[derive(Serialize, Deserialize)]
pub struct TranscriptFile {
    pub source: Source,
    pub path: String,
    stamp: Stamp,
    pub outlines: Vec<Outline>,
    pub bad_records: u32,
    /// Why it could not be read to its end.
    pub error: Option<String>,
}

impl TranscriptFile {
    pub fn read(file: &DiscoveredFile, detail: Detail, bookmarks: Option<&Bookmarks<'_>>) -> Self {
        // The stamp is taken first, so that a write during the reading shows as a change.
        let stamp = Stamp::of(&file.path);
        let mut outlines = Vec::new();
        let mut bookmark = bookmarks.and_then(|bookmarks| bookmarks.load(&file.path));
        let mut request = ReadRequest {
            detail,
            only_id: None,
            bookmark: bookmark.as_mut(),
            receiver: &mut |session| {
                if let Some(outline) = Outline::of(session) {
                    outlines.push(outline);
                }
            },
        };
        let result = file.source.reader.read(&file.path, &mut request);
        if let Some((bookmarks, bookmark)) = bookmarks.zip(bookmark) {
            bookmarks.save(&file.path, &bookmark);
        }
        Self {
            source: file.source,
            path: file.path.to_string_lossy().into_owned(),
            stamp,
            outlines,
            error: result.as_ref().err().map(ToString::to_string),
            bad_records: result.unwrap_or(0),
        }
    }

    /// Whether reading `file` would give this again. A failure is never taken to last.
    pub fn is_current(&self, file: &DiscoveredFile) -> bool {
        self.source == file.source && self.error.is_none() && self.stamp == Stamp::of(&file.path)
    }

    /// A number for its path and the version of it that was read.
    pub fn stamp_hash(&self) -> u64 {
        let bytes = postcard::to_allocvec(&(&self.path, &self.stamp));
        text::fast_hash(bytes.expect("a stamp serializes"))
    }

    pub fn size(&self) -> u64 {
        self.stamp.file.as_ref().map_or(0, |file| file.size)
    }

    /// A sentence on what is wrong with it, if anything is.
    pub fn problem(&self) -> Option<String> {
        if let Some(error) = &self.error {
            return Some(error.clone());
        }
        if self.bad_records == 0 {
            return None;
        }
        let count = text::count(self.bad_records.into(), "bad record");
        Some(format!("{} has {count}", self.path))
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp {
    file: Option<FileVersion>,
    /// A database may change in its log alone.
    write_ahead_log: Option<FileVersion>,
}

impl Stamp {
    fn of(path: &Path) -> Self {
        let file = FileVersion::of(path);
        // Nearly every file is JSON, and is spared the system call.
        let write_ahead_log = if transcript_files::holds_json(path) {
            None
        } else {
            FileVersion::of(&database::write_ahead_log(path))
        };
        Self {
            file,
            write_ahead_log,
        }
    }
}
