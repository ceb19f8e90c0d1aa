//! An open file and the length up to which it is known to be whole.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::platform::{self, FileId};
use crate::text::{decode, safe};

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
            return Err(
                Error::new(format!("{} is not a regular file", path.display()))
                    .with_hint("move it away"),
            );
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
        let file = platform::plain_file_options()
            .read(true)
            .open(path)
            .optional("open", path)?;
        file.map(|file| Self::new(file, path)).transpose()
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

    /// As of when the file was opened.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn set_len(&mut self, len: u64) {
        self.len = len;
    }

    /// The same file up to its present end. Only one that was replaced or removed is known to be whole there.
    pub fn reopened(&self) -> Result<Self> {
        Self::new(
            self.file.try_clone().context("read", &self.path)?,
            &self.path,
        )
    }

    /// Refuses UTF-16 and UTF-32, in which our lines could be neither found nor added.
    pub fn require_utf8(&self) -> Result<()> {
        let Some(encoding) = decode::wide_encoding(&self.bytes(0..4)?) else {
            return Ok(());
        };
        let path = self.path.to_string_lossy();
        let word = safe::shell_word(&path);
        Err(Error::new(format!("{path} is {encoding} text, and was left untouched")).with_hint(format!(
            "save it as UTF-8: iconv -f {encoding} -t UTF-8 {word} > {word}.new && mv {word}.new {word}"
        )))
    }

    /// Fills as much of `buffer` as the snapshot has from `offset` on.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        let wanted = self.len.saturating_sub(offset).min(buffer.len() as u64) as usize;
        let mut filled = 0;
        while filled < wanted {
            match platform::read_at(
                &self.file,
                &mut buffer[filled..wanted],
                offset + filled as u64,
            ) {
                // An editor or Go ctxlog has shortened the file in place.
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(Error::io("read", &self.path, cause)),
            }
        }
        Ok(filled)
    }

    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; range.end.min(self.len).saturating_sub(range.start) as usize];
        let filled = self.read_at(&mut bytes, range.start)?;
        bytes.truncate(filled);
        Ok(bytes)
    }

    /// Copies a range, inside the kernel where it can.
    pub fn copy_to(&self, range: Range<u64>, out: &mut impl Write) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(range.start))?;
        let wanted = range.end - range.start;
        if io::copy(&mut file.take(wanted), out)? == wanted {
            Ok(())
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }
}
