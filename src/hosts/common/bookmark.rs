//! Reading on in a transcript from where the last reading ended.
//!
//! A host only appends to the file of a session that is running, and that may be hundreds of
//! megabytes. A bookmark has the parser as it was at some offset, and a hash of the file's start
//! and of the bytes just before that offset, by which a file that was rewritten is told.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::records;
use crate::error::{IoContext, Result};
use crate::text;

/// So much is compared at each end of what was read.
const CHECKED_BYTES: u64 = 4 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Bookmark {
    offset: u64,
    hash: u64,
    bad_records: u32,
    parser: Vec<u8>,
    #[serde(skip)]
    is_only_the_place: bool,
    #[serde(skip)]
    has_gone_on: bool,
}

impl Bookmark {
    pub fn is_set(&self) -> bool {
        self.offset > 0
    }

    /// Has the next reading go on with a new parser, which then knows only of what was added.
    pub fn keep_only_the_place(&mut self) {
        self.is_only_the_place = true;
    }

    /// Whether the last reading began at the bookmark, and not at the file's start.
    pub fn has_gone_on(&self) -> bool {
        self.has_gone_on
    }
}

/// A parser of JSON Lines whose state can be saved.
pub trait LineParser: Serialize + DeserializeOwned {
    /// Says whether the line was a record.
    fn read_line(&mut self, line: &[u8]) -> bool;

    /// Whether it may be written to a cache now, which it may not while it holds a user's words.
    fn may_be_saved(&self) -> bool;
}

/// Has `parser` read the file, and returns the number of bad records.
///
/// With a bookmark that fits the file, the parser is replaced by the one in it and goes on from
/// there. The bookmark is then moved to the file's end.
pub fn read<P: LineParser>(
    path: &Path,
    parser: &mut P,
    bookmark: Option<&mut Bookmark>,
) -> Result<u32> {
    let mut input = records::open(path)?;
    if let Some(bookmark) = bookmark
        && !records::is_compressed(path)
    {
        return read_on(path, parser, bookmark).context("read", path);
    }
    Ok(records::read_lines(&mut input, |line| {
        parser.read_line(line)
    }))
}

fn read_on<P: LineParser>(path: &Path, parser: &mut P, bookmark: &mut Bookmark) -> io::Result<u32> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut start = 0;
    let mut bad_records = 0;
    // A file that has changed without growing was rewritten.
    let has_only_grown = bookmark.offset < length
        && text::fast_hash(ends_of(&mut file, bookmark.offset)?) == bookmark.hash;
    let is_only_the_place = bookmark.is_only_the_place;
    if has_only_grown && is_only_the_place {
        start = bookmark.offset;
    } else if has_only_grown && let Ok(saved) = postcard::from_bytes(&bookmark.parser) {
        *parser = saved;
        start = bookmark.offset;
        bad_records = bookmark.bad_records;
    } else {
        *bookmark = Bookmark::default();
    }

    let ends = ends_of(&mut file, length)?;
    file.seek(SeekFrom::Start(start))?;
    let mut input = records::buffered(file.take(length - start));
    bad_records += records::read_lines(&mut input, |line| parser.read_line(line));
    // A last line that is still being written has to be read again.
    if ends.ends_with(b"\n") && (is_only_the_place || parser.may_be_saved()) {
        bookmark.offset = length;
        bookmark.hash = text::fast_hash(ends);
        bookmark.bad_records = bad_records;
        if !is_only_the_place {
            bookmark.parser = postcard::to_allocvec(parser).expect("a parser serializes");
        }
    } else if is_only_the_place {
        // Going on from the old place would give these lines a second time.
        *bookmark = Bookmark::default();
    }
    bookmark.has_gone_on = start > 0;
    Ok(bad_records)
}

/// The start and the end of the file's first `length` bytes.
fn ends_of(file: &mut File, length: u64) -> io::Result<Vec<u8>> {
    let size = length.min(CHECKED_BYTES);
    let mut bytes = Vec::new();
    for start in [0, length - size] {
        file.seek(SeekFrom::Start(start))?;
        file.take(size).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
