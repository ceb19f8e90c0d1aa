//! Reading objects as they are stored, with no filters or replacements.

use std::io::{self, BufRead, Read};

use super::{Oid, Repository};
use crate::error::Result;

/// An object's contents, if they can be had.
pub enum Object<'a> {
    Found(&'a [u8]),
    Missing,
    TooLarge,
}

impl Repository {
    /// A commit's object, as it is stored: its header, a blank line and its message.
    pub fn raw_commit(&self, commit: &Oid) -> Result<Vec<u8>> {
        self.git("cat-file commit").arg(commit).bytes()
    }

    /// Hands each object to `on_object` in turn, with its index in `names`. A name is an id or
    /// `COMMIT:PATH`, and has no line break.
    pub fn objects(
        &self,
        names: &[String],
        max_bytes: u64,
        on_object: &mut dyn FnMut(usize, Object<'_>),
    ) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let git = self
            .bulk_git(&[], "cat-file --batch --buffer")
            .input_lines(names);
        git.stream(|output| {
            let mut buffer = Vec::new();
            for index in 0..names.len() {
                on_object(index, read_object(output, max_bytes, &mut buffer)?);
            }
            Ok(())
        })
    }
}

/// Reads one answer of `cat-file --batch`: the line `NAME missing`, or else the line
/// `ID TYPE SIZE`, the contents and a line break.
fn read_object<'a>(
    output: &mut dyn BufRead,
    max_bytes: u64,
    buffer: &'a mut Vec<u8>,
) -> io::Result<Object<'a>> {
    buffer.clear();
    output.read_until(b'\n', buffer)?;
    let Some(size) = parse_size(buffer) else {
        return Ok(Object::Missing);
    };
    let mut contents = output.take(size + 1);
    if size > max_bytes {
        io::copy(&mut contents, &mut io::sink())?;
        return Ok(Object::TooLarge);
    }
    buffer.clear();
    contents.read_to_end(buffer)?;
    buffer.pop();
    Ok(Object::Found(buffer))
}

fn parse_size(header: &[u8]) -> Option<u64> {
    let header = str::from_utf8(header).ok()?;
    let (_, last_word) = header.trim_end().rsplit_once(' ')?;
    last_word.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_answer_is_read_to_its_end() {
        let mut output = &b"a blob 6\nlonger\nHEAD:x y missing\nb blob 2\nz\n\n"[..];
        let mut buffer = Vec::new();
        let first = read_object(&mut output, 5, &mut buffer).unwrap();
        assert!(matches!(first, Object::TooLarge));
        let second = read_object(&mut output, 5, &mut buffer).unwrap();
        assert!(matches!(second, Object::Missing));
        let third = read_object(&mut output, 5, &mut buffer).unwrap();
        assert!(matches!(third, Object::Found(b"z\n")));
    }
}
