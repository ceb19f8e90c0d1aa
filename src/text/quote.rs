//! Showing text that someone else wrote, such as a commit's subject, without its secrets.
//!
//! Redacting comes before cutting: half a secret no longer looks like one, and would be shown.

use std::borrow::Cow;

use super::redact::{self, redact};
use super::{budget, safe};

/// A secret that begins in the part that is shown is taken to end within this many more bytes.
/// The limit keeps the cost of quoting apart from the size of the text.
const SECRET_BYTES: usize = 4 << 10;

const ELLIPSIS: &str = "…";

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

/// About the first `max` bytes of a text that is redacted later, if at all.
///
/// Only a secret at the cut is redacted, so the cost does not grow with `max`.
pub fn cut(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    let end = text.floor_char_boundary(max.saturating_sub(ELLIPSIS.len()));
    Cow::Owned(redact::before_cut(text, end) + ELLIPSIS)
}

/// Like [`cut`], but keeps the end.
pub fn cut_start(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return Cow::Borrowed(text);
    }
    let start = text.ceil_char_boundary(text.len() - max + ELLIPSIS.len());
    Cow::Owned(format!("{ELLIPSIS}{}", redact::after_cut(text, start)))
}

/// Like [`cut`], but keeps half of `max` from each end.
pub fn cut_middle(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let start = redact::before_cut(text, text.floor_char_boundary(max / 2));
    start + &cut_start(text, max / 2)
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
    fn a_text_that_is_redacted_after_its_cut_shows_no_part_of_a_secret() {
        let key_lines = "zq4Fzq4Fzq4Fzq4Fzq4Fzq4Fzq4Fzq4F\n".repeat(60);
        let secrets = [
            "postgres://app:zq4zq4zq4@db.example.test".to_owned(),
            "the password for the staging database is zq4zq4zq4".to_owned(),
            "echo zq4zq4zq4 | docker login --password-stdin".to_owned(),
            format!("eyJhbGciOiJ.eyJ{}.zq4", "zq4".repeat(500)),
            format!("-----BEGIN PRIVATE KEY-----\n{key_lines}-----END PRIVATE KEY-----"),
        ];
        for secret in secrets {
            let text = format!("A first line.\n{secret}\nA last line.");
            for max in (0..text.len()).step_by(1 + text.len() / 100) {
                let middle = cut_middle(&text, max);
                for kept in [cut(&text, max), cut_start(&text, max), middle.into()] {
                    assert!(!redact(&kept).contains("zq"), "{kept}");
                }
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
