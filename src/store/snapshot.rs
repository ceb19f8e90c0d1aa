//! An open file and the length up to which it is known to be whole.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, IoContext, Result};
use crate::platform::{self, FileId};
use crate::text::{decode, safe};

/// Nothing past `len` is ever read, since another process may be in the middle of writing there.
pub struct Snapshot {
    file: File,
    path: PathBuf,
    metadata: Metadata,
    id: FileId,
    len: u64,
}

impl Snapshot {
    pub(super) fn new(file: File, path: &Path) -> Result<Self> {
        let metadata = file.metadata().context("open", path)?;
        if !metadata.is_file() {
            let message = format!("{} is not a regular file", path.display());
            return Err(Error::new(message).with_hint("move it away"));
        }
        let id = FileId::of(&file, &metadata).context("open", path)?;
        Ok(Self {
            file,
            path: path.to_owned(),
            len: metadata.len(),
            metadata,
            id,
        })
    }

    /// Opens a file without waiting for its lock. Its last line may be half written.
    pub fn unlocked(path: &Path) -> Result<Option<Self>> {
        let opened = platform::plain_file_options().read(true).open(path);
        let Some(file) = opened.optional("open", path)? else {
            return Ok(None);
        };
        Ok(Some(Self::new(file, path)?))
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    /// The metadata as it was when the file was opened.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn present_metadata(&self) -> io::Result<Metadata> {
        self.file.metadata()
    }

    pub fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        self.file.set_modified(time)
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn set_len(&mut self, len: u64) {
        self.len = len;
    }

    /// The same file up to its present end.
    ///
    /// This takes no lock, so only a file that was replaced or removed is known to be whole there.
    pub fn reopened(&self) -> Result<Self> {
        let file = self.file.try_clone().context("read", &self.path)?;
        Self::new(file, &self.path)
    }

    /// Refuses UTF-16 and UTF-32, in which our lines could be neither found nor added.
    pub fn require_utf8(&self) -> Result<()> {
        let head = self.bytes(0..decode::HEAD_BYTES)?;
        let Some(encoding) = decode::wide_encoding(&head) else {
            return Ok(());
        };
        // A file of the store may be too large for an editor, so the hint is a command.
        let path = self.path.to_string_lossy();
        let file = safe::shell_word(&path);
        let message = format!("{path} is {encoding} text, and was left untouched");
        Err(Error::new(message).with_hint(format!(
            "save it as UTF-8: iconv -f {encoding} -t UTF-8 {file} > {file}.new && \
             mv {file}.new {file}"
        )))
    }

    /// Fills as much of `buffer` as the snapshot has from `offset` on, and returns how much.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let available = self.len.saturating_sub(offset);
        let wanted = available.min(buffer.len() as u64) as usize;
        let mut filled = 0;
        while filled < wanted {
            let unfilled = &mut buffer[filled..wanted];
            match platform::read_at(&self.file, unfilled, offset + filled as u64) {
                // An editor or Go ctxlog has shortened the file in place.
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(Error::io("read", &self.path, cause)),
            }
        }
        Ok(filled)
    }

    /// The part of `range` that the snapshot has.
    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let end = range.end.min(self.len);
        let mut bytes = vec![0; end.saturating_sub(range.start) as usize];
        let filled = self.read_at(&mut bytes, range.start)?;
        bytes.truncate(filled);
        Ok(bytes)
    }

    /// Copies a range, inside the kernel where it can.
    pub fn copy_to(&self, range: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(range.start))?;
        let wanted = range.end - range.start;
        let copied = io::copy(&mut file.take(wanted), out)?;
        // A short copy must fail, or a rewrite would commit a file with lines missing.
        if copied != wanted {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}
