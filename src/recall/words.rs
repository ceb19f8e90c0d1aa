//! The terms by which recall knows a text.
//!
//! This adds to `text::terms` what prose in any language needs: one normal form, letters without
//! their accents, and the characters and pairs of scripts that have no spaces. It also keeps words
//! such as "commit" and "plan", which say nothing in a diff and much in a question.

use std::borrow::Cow;
use std::cell::RefCell;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::text::{self, terms};

/// 32 bits keep the index small. Two words that share them only cost a rare wrong match.
pub type Term = u32;

/// In ascending order.
const STOP_WORDS: &[&str] = &[
    "about", "after", "again", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be",
    "because", "been", "being", "but", "by", "can", "could", "did", "didn", "do", "does", "doesn",
    "don", "for", "from", "get", "got", "had", "has", "have", "he", "her", "here", "his", "how",
    "if", "in", "into", "is", "isn", "it", "its", "just", "let", "ll", "me", "my", "no", "not",
    "now", "of", "on", "or", "our", "re", "she", "should", "so", "some", "than", "that", "the",
    "their", "them", "then", "there", "these", "they", "this", "those", "to", "up", "us", "ve",
    "was", "wasn", "we", "were", "what", "when", "where", "which", "while", "who", "why", "will",
    "with", "would", "you", "your",
];

/// The forms that the stemmer does not know for those of another word.
const IRREGULAR_FORMS: &[(&str, &str)] = &[
    ("broke", "break"),
    ("broken", "break"),
    ("built", "build"),
    ("chose", "choose"),
    ("chosen", "choose"),
    ("decision", "decide"),
    ("decisions", "decide"),
    ("failure", "fail"),
    ("failures", "fail"),
    ("found", "find"),
    ("froze", "freeze"),
    ("frozen", "freeze"),
    ("hid", "hide"),
    ("hidden", "hide"),
    ("hung", "hang"),
    ("indices", "index"),
    ("kept", "keep"),
    ("lost", "lose"),
    ("made", "make"),
    ("ran", "run"),
    ("sent", "send"),
    ("shown", "show"),
    ("threw", "throw"),
    ("thrown", "throw"),
    ("took", "take"),
    ("written", "write"),
    ("wrote", "write"),
];

/// What follows this much of an identifier is data, such as a hash.
const MAX_IDENTIFIER_BYTES: usize = 80;
const MAX_REMEMBERED: usize = 100_000;

thread_local! {
    /// The terms of each identifier, by its hash. Most come again and again.
    static REMEMBERED: RefCell<FxHashMap<u64, Box<[Term]>>> = RefCell::default();
}

/// The text in one normal form, without the accents of Latin, Greek and Cyrillic letters.
pub fn folded(text: &str) -> Cow<'_, str> {
    // Most text that is not ASCII only has dashes, arrows and the like.
    if text.is_ascii() || !text.chars().any(may_fold) {
        return Cow::Borrowed(text);
    }
    let letters = text.nfkd().filter(|letter| !is_accent(*letter));
    Cow::Owned(letters.nfc().collect())
}

fn may_fold(letter: char) -> bool {
    !letter.is_ascii() && (letter.is_alphanumeric() || is_accent(letter) || is_voicing_mark(letter))
}

pub fn is_accent(letter: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&letter)
}

fn is_voicing_mark(letter: char) -> bool {
    ('\u{3099}'..='\u{309a}').contains(&letter)
}

pub fn add_terms(text: &str, all: &mut Vec<Term>) {
    REMEMBERED.with_borrow_mut(|remembered| {
        if remembered.len() > MAX_REMEMBERED {
            remembered.clear();
        }
        for identifier in terms::identifiers(&folded(text)) {
            if identifier.len() > MAX_IDENTIFIER_BYTES {
                all.extend(terms_of(identifier));
                continue;
            }
            let known = remembered.entry(text::fast_hash(identifier));
            all.extend_from_slice(known.or_insert_with(|| terms_of(identifier).into()));
        }
    });
}

pub fn terms_in(text: &str) -> Vec<Term> {
    let mut all = Vec::new();
    add_terms(text, &mut all);
    all
}

fn terms_of(identifier: &str) -> Vec<Term> {
    let words = words_of(identifier);
    words.iter().map(|word| term(&word.text)).collect()
}

/// A word in lower case.
pub struct Word {
    pub text: String,
    /// How much of a typed word it stands for. Each part of `parseHeader` is half of one.
    pub share: f32,
}

/// The words of an identifier in a text that has been [`folded`].
pub fn words_of(identifier: &str) -> Vec<Word> {
    let mut words = Vec::new();
    let letters: Vec<char> = identifier.chars().collect();
    for run in letters.chunk_by(|letter, next| is_unspaced(*letter) == is_unspaced(*next)) {
        if is_unspaced(run[0]) {
            add_unspaced(run, &mut words);
        } else {
            add_spaced(&String::from_iter(run), &mut words);
        }
    }
    words
}

/// Chinese and Japanese have no spaces, and Korean joins its endings to the word.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{2e80}'..='\u{d7af}' | '\u{20000}'..='\u{3ffff}')
}

/// Without a dictionary, each pair of characters is the best guess at a word. One ideograph may be
/// a word too.
fn add_unspaced(run: &[char], words: &mut Vec<Word>) {
    for pair in run.windows(2) {
        // Pairs of hiragana are mostly grammar.
        let is_grammar = pair
            .iter()
            .any(|letter| ('\u{3041}'..='\u{309f}').contains(letter));
        let share = if is_grammar { 0.15 } else { 0.5 };
        let text = String::from_iter(pair);
        words.push(Word { text, share });
    }
    for &letter in run {
        if run.len() == 1 || ('\u{3400}'..='\u{9fff}').contains(&letter) {
            let share = if run.len() == 1 { 1.0 } else { 0.2 };
            let text = letter.to_string();
            words.push(Word { text, share });
        }
    }
}

fn add_spaced(identifier: &str, words: &mut Vec<Word>) {
    let parts = terms::parts(identifier);
    let share = 1.0 / parts.len() as f32;
    for part in &parts {
        let text = part.to_lowercase();
        if text.len() > 1 && !is_stop_word(&text) {
            words.push(Word { text, share });
        }
    }
    if parts.len() > 1 {
        let text = parts.concat().to_lowercase();
        words.push(Word { text, share: 0.8 });
    }
}

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.binary_search(&word).is_ok()
}

pub fn term(word: &str) -> Term {
    let regular = match IRREGULAR_FORMS.binary_search_by_key(&word, |(form, _)| form) {
        Ok(index) => IRREGULAR_FORMS[index].1,
        Err(_) => word,
    };
    terms::term(&in_american_spelling(regular)) as Term
}

fn in_american_spelling(word: &str) -> Cow<'_, str> {
    /// A shorter word, such as "raise" or "hour", has no other spelling.
    const MIN_BYTES: usize = 6;
    let endings = [
        ("ise", "ize"),
        ("ised", "ized"),
        ("ises", "izes"),
        ("ising", "izing"),
        ("isation", "ization"),
        ("yse", "yze"),
        ("ysed", "yzed"),
        ("ysing", "yzing"),
        ("ysis", "yze"),
        ("our", "or"),
        ("ours", "ors"),
    ];
    for (british, american) in endings {
        if let Some(start) = word.strip_suffix(british)
            && start.len() + "ise".len() >= MIN_BYTES
        {
            return Cow::Owned(format!("{start}{american}"));
        }
    }
    Cow::Borrowed(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_all_terms(text: &str, query: &str) -> bool {
        let terms = terms_in(text);
        let wanted = terms_in(query);
        !wanted.is_empty() && wanted.iter().all(|term| terms.contains(term))
    }

    #[test]
    fn the_tables_are_sorted() {
        assert!(STOP_WORDS.is_sorted());
        assert!(IRREGULAR_FORMS.is_sorted());
    }

    #[test]
    fn words_match_in_any_form() {
        for (text, query) in [
            ("we dropped structuredClone", "drop structured clone"),
            ("we dropped structuredClone", "STRUCTUREDCLONE"),
            ("see src/auth/token_cache.rs", "tokenCache auth"),
            ("the analysis of colors", "analyse colour"),
            ("the build was broken", "builds break"),
            ("cafe\u{301} menu", "Café"),
            ("Übergröße", "ubergröße"),
            ("改用pnpm安装依赖", "pnpm 依赖"),
            ("数据库迁移", "库"),
            ("テ\u{3099}ータベース接続", "ﾃﾞｰﾀ"),
            ("데이터베이스를 바꿨다", "데이터베이스"),
        ] {
            assert!(has_all_terms(text, query), "{query} in {text}");
        }
    }
}
