//! Reading a host's settings. Its errors say that the file was left alone, as users want to know.

use std::path::Path;

use crate::error::{Error, ErrorKind, Result};
use crate::text::file;

pub const BOM: &str = "\u{feff}";

/// A file's text without its byte order mark, if there is such a file.
pub fn read(path: &Path) -> Result<Option<String>> {
    let text = read_exact(path)?;
    Ok(text.map(|text| text.trim_start_matches(BOM).to_owned()))
}

/// A file's text exactly as it is, if there is such a file.
pub fn read_exact(path: &Path) -> Result<Option<String>> {
    file::read_exact(path).map_err(|error| reword_encoding_error(path, error))
}

/// Turns "FILE is UTF-16 text" into "FILE is UTF-16, and was left alone". Others stay as they are.
fn reword_encoding_error(path: &Path, error: Error) -> Error {
    let ErrorKind::WrongEncoding { encoding } = error.kind() else {
        return error;
    };
    let message = format!("{} is {encoding}, and was left alone", path.display());
    wrap(message, error)
}

/// Names the file in an error about its text.
pub fn left_alone(path: &Path, error: Error) -> Error {
    wrap(format!("{} was left alone: {error}", path.display()), error)
}

fn wrap(message: String, cause: Error) -> Error {
    let hint = cause.hint().unwrap_or("fix the file and run this again");
    Error::new(message).with_hint(hint).with_source(cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_another_encoding_is_said_to_be_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        for (bytes, encoding) in [(b"\xFF\xFE{\0", "UTF-16"), (b"{ \xE9}", "not UTF-8")] {
            std::fs::write(&path, bytes).unwrap();
            let error = read(&path).unwrap_err();
            let expected = format!("{} is {encoding}, and was left alone", path.display());
            assert_eq!(error.to_string(), expected);
            assert_eq!(error.hint(), Some("save it as UTF-8"));
        }
    }
}
