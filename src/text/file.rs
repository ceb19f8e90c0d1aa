//! Reading a whole text file as people save it. Files that may be large are streamed by `store`.

use std::fs;
use std::path::Path;

use super::decode;
use crate::error::{IoContext, Result};

/// A file's text without its byte order mark, or `None` if there is no such file.
///
/// A stray invalid byte becomes U+FFFD, so this is for text that is read and not written back.
pub fn read(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path)? else {
        return Ok(None);
    };
    Ok(Some(decode::text(&bytes).into_owned()))
}

/// A file's text exactly as it is, with any byte order mark, for a caller that writes it back.
pub fn read_exact(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = read_bytes(path)? else {
        return Ok(None);
    };
    match String::from_utf8(bytes) {
        Ok(text) => Ok(Some(text)),
        Err(cause) => Err(decode::not_utf8(path.display(), "not UTF-8").with_source(cause)),
    }
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = fs::read(path).optional("read", path)?;
    if let Some(bytes) = &bytes {
        decode::refuse_wide(path.display(), bytes)?;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.txt");
        assert_eq!(read(&path).unwrap(), None);

        fs::write(&path, "\u{feff}a\r\n").unwrap();
        assert_eq!(read(&path).unwrap().unwrap(), "a\r\n");
        assert_eq!(read_exact(&path).unwrap().unwrap(), "\u{feff}a\r\n");

        fs::write(&path, b"a\xFFb").unwrap();
        assert_eq!(read(&path).unwrap().unwrap(), "a\u{fffd}b");
        assert!(read_exact(&path).is_err());

        fs::write(&path, b"\xFF\xFEa\0").unwrap();
        let error = read(&path).unwrap_err();
        assert!(error.to_string().ends_with("a.txt is UTF-16 text"));
        assert_eq!(error.hint(), Some("save it as UTF-8"));
    }
}
