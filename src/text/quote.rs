//! Showing text that someone else wrote, such as a commit's subject, without its secrets.
//!
//! Redacting comes before cutting: half a secret no longer looks like one, and would be shown.

use super::redact::redact;
use super::{budget, safe};

/// A secret that begins in the part that is shown is taken to end within this many more bytes.
/// The limit keeps the cost of quoting apart from the size of the text.
const SECRET_BYTES: usize = 4 << 10;

/// At most `max` bytes of `text`, with its secrets redacted and any cut marked.
pub fn excerpt(text: &str, max: usize) -> String {
    let needed = max.saturating_add(SECRET_BYTES);
    let start = &text[..text.floor_char_boundary(needed.saturating_add(SECRET_BYTES))];
    let mut redacted = redact(start);
    // Long secrets shrink to a mark, which can pull the end of `start`, and with it half of a
    // later secret, into view.
    if start.len() < text.len() && redacted.len() < needed {
        redacted = redact(text);
    }
    budget::cut(&redacted, max).into_owned()
}

/// An [`excerpt`] on one line, in quotation marks that it cannot close.
pub fn quoted(text: &str, max: usize) -> String {
    safe::quoted(&excerpt(text, max), max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_shows_part_of_a_secret() {
        let text = "use postgres://app:zq4fakepass@db.example.test now";
        for max in 0..=text.len() {
            for shown in [excerpt(text, max), quoted(text, max)] {
                assert!(!shown.contains("zq"), "{shown}");
            }
        }
    }

    #[test]
    fn what_follows_a_long_secret_is_redacted_and_shown() {
        for length in (8000..8500).step_by(7) {
            let body = "A".repeat(length);
            let key = format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----");
            let text = format!("{key} postgres://app:zq4fakepass@db.example.test");
            let expected = "[REDACTED] postgres://app:[REDACTED]@db.example.test";
            assert_eq!(excerpt(&text, 100), expected);
        }
    }

    #[test]
    fn a_quote_stays_on_its_line_and_in_its_marks() {
        assert_eq!(quoted("a\"b\nc", 20), r#""a\"b\nc""#);
    }
}
