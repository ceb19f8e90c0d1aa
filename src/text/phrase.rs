//! Finding a typed text, as it is and in any letter case and normal form, inside another.
//!
//! This is the rule of the literal filters, such as `knowledge --query` and `history query --grep`.
//! Ranked searches use `terms` instead.

use super::normal;

#[derive(Clone, Debug)]
pub struct Phrase {
    lowercase: String,
}

impl Phrase {
    pub fn new(typed: &str) -> Self {
        Self {
            lowercase: normal::composed(typed).to_lowercase(),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        normal::composed(text)
            .to_lowercase()
            .contains(&self.lowercase)
    }
}

/// What a text must have, in any order, to match what was typed into a search box: each word, and
/// each phrase that stands in quotation marks.
pub fn parts_of_search(typed: &str) -> Vec<&str> {
    /// More words than these are a paste, which is looked for as it is.
    const MAX_PARTS: usize = 24;

    let mut parts = Vec::new();
    let stretches: Vec<&str> = typed.split(['"', '“', '”']).collect();
    for (index, stretch) in stretches.iter().enumerate() {
        let is_quoted = index % 2 == 1 && index + 1 < stretches.len();
        if is_quoted && !stretch.trim().is_empty() {
            parts.push(*stretch);
        } else {
            parts.extend(stretch.split_whitespace());
        }
    }
    if (parts.is_empty() || parts.len() > MAX_PARTS) && !typed.trim().is_empty() {
        return vec![typed.trim()];
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_is_its_words_and_its_quoted_phrases() {
        let paste = "word ".repeat(30);
        let cases = [
            ("  ", vec![]),
            ("webhook\u{a0} retry", vec!["webhook", "retry"]),
            ("a \"b c\" d", vec!["a", "b c", "d"]),
            ("“b c”", vec!["b c"]),
            ("a \"b c", vec!["a", "b", "c"]),
            ("\"\"", vec!["\"\""]),
            (&paste, vec![paste.trim()]),
        ];
        for (typed, expected) in cases {
            assert_eq!(parts_of_search(typed), expected, "{typed}");
        }
    }

    #[test]
    fn case_does_not_matter_but_order_does() {
        let phrase = Phrase::new("Été cache");
        assert!(phrase.is_in("the ÉTÉ CACHES"));
        assert!(!phrase.is_in("cache été"));
    }
}
