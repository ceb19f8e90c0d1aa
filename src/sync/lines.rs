//! The lines of a file that is held in memory. They keep their endings, so joining them gives the
//! same bytes again.

use std::iter;

/// Each line with its ending, which the last may lack.
pub fn split_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = bytes;
    iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1);
        rest.split_off(..length)
    })
}

/// The ending for new lines, which is that of the file's last line.
pub fn line_ending(file: &[u8]) -> &'static [u8] {
    if file.ends_with(b"\r\n") {
        b"\r\n"
    } else {
        b"\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_endings() {
        let cases: [(&str, &[&str]); 3] = [
            ("", &[]),
            ("a\n", &["a\n"]),
            ("a\r\n\nb", &["a\r\n", "\n", "b"]),
        ];
        for (file, expected) in cases {
            let lines = split_lines(file.as_bytes());
            assert!(
                lines.eq(expected.iter().map(|line| line.as_bytes())),
                "{file:?}"
            );
        }
    }
}
