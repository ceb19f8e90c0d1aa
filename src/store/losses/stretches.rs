//! A file that is put together from the lines of several others.

use std::io::{self, Write};
use std::ops::Range;

use crate::error::Result;
use crate::store::replace::Replacement;
use crate::store::snapshot::Snapshot;

/// Some whole lines of one file.
struct Stretch<'a> {
    file: &'a Snapshot,
    range: Range<u64>,
}

#[derive(Default)]
pub struct Stretches<'a>(Vec<Stretch<'a>>);

impl<'a> Stretches<'a> {
    /// Lines that follow each other in one file are joined, so that they are copied in one go.
    pub fn add(&mut self, file: &'a Snapshot, range: Range<u64>) {
        if let Some(last) = self.0.last_mut()
            && last.file.id() == file.id()
            && last.range.end == range.start
        {
            last.range.end = range.end;
        } else if !range.is_empty() {
            self.0.push(Stretch { file, range });
        }
    }

    pub fn write(&self, replacement: &mut Replacement) -> Result<()> {
        replacement.write_with(|out| {
            for Stretch { file, range } in &self.0 {
                file.copy_to(range.clone(), out)?;
                // A file's last line may have no ending, and must not run into the next one.
                let last_byte = file.bytes(range.end - 1..range.end);
                if last_byte.map_err(io::Error::other)? != b"\n" {
                    out.write_all(b"\n")?;
                }
            }
            Ok(())
        })
    }
}
