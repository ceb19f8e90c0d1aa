//! Showing text that someone else wrote, such as a commit's subject, without its secrets.
//!
//! Redacting comes before cutting: half a secret no longer looks like one, and would be shown.

use std::borrow::Cow;

use super::redact::redact;
use super::{budget, safe};

/// A secret that begins in the part that is kept is taken to end within this many more bytes.
/// The limit keeps the cost of quoting apart from the size of the text.
const SECRET_BYTES: usize = 8 << 10;

/// At most `max` bytes of `text`, with its secrets redacted and any cut marked.
pub fn excerpt(text: &str, max: usize) -> String {
    let start = budget::cut(text, max.saturating_add(SECRET_BYTES));
    let redacted: Cow<'_, str> = redact(&start);
    budget::cut(&redacted, max).into_owned()
}

/// An [`excerpt`] on one line, in quotation marks that it cannot close.
pub fn quoted(text: &str, max: usize) -> String {
    safe::quoted(&excerpt(text, max), max)
}

/// An [`excerpt`] as a Markdown code span on one line.
pub fn code(text: &str, max: usize) -> String {
    safe::code(&excerpt(text, max), max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_shows_part_of_a_secret() {
        let text = "use postgres://app:zq4fakepass@db.example.test now";
        for max in 0..=text.len() {
            for shown in [excerpt(text, max), quoted(text, max), code(text, max)] {
                assert!(!shown.contains("zq"), "{shown}");
            }
        }
    }

    #[test]
    fn a_quote_stays_on_its_line_and_in_its_marks() {
        assert_eq!(quoted("a\"b\nc", 20), r#""a\"b\nc""#);
        assert_eq!(code("a`b", 20), "`a'b`");
    }
}
