//! Unicode's normal forms, so that `é` is found whether it was saved as one character or as two.

use std::borrow::Cow;

use unicode_normalization::char::{canonical_combining_class, decompose_canonical};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.nfc().collect())
}

pub fn decomposed(text: &str) -> String {
    text.nfd().collect()
}

/// The longest stretch of a composed text that is spelled alike in both forms.
pub fn longest_stable_part(text: &str) -> &str {
    let parts = text.split(|letter| !is_stable(letter));
    parts.max_by_key(|part| part.len()).unwrap_or_default()
}

fn is_stable(letter: char) -> bool {
    let mut is_itself = true;
    decompose_canonical(letter, |part| is_itself &= part == letter);
    is_itself && canonical_combining_class(letter) == 0
}
