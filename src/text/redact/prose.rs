//! Secrets in a sentence, or in a language that reads like one: `the password for staging is x`,
//! `IDENTIFIED BY 'x'`, `use x as the token`.

use std::ops::Range;

use super::names::{self, Named};
use super::values;
use super::words::{self, is_among, run_end, skip_blanks};

/// The secret is looked for among this many words after its name.
const MAX_WORDS: usize = 8;

/// After one of these comes what was spoken of.
const LINKS: &str = "is was are be to now as by use try reads becomes \
    = : - – — -> => → / | ist";

/// With one of these, more may be said of a secret before its link: `the key for staging is`.
const QUALIFIERS: &str = "for of on in from at i we you they that has should will must";

/// A word after which comes a password, although it is no name of one.
const OPENERS: &str = "login creds credentials";

/// No password that is named before its description is longer, which bounds the look back.
const MAX_EARLIER_BYTES: usize = 100;

/// A password that is a number has at least this many digits.
const MIN_DIGITS: usize = 6;

/// Two words are as likely a remark, such as `read-only`.
const MIN_PHRASE_WORDS: usize = 3;

/// One word of a sentence, without its punctuation, or one quotation.
struct Term {
    range: Range<usize>,
    is_quoted: bool,
    /// Where its punctuation ends.
    end: usize,
}

/// The secret that `word` speaks of.
pub fn secret_in_sentence(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    if matches!(name, "as" | "is") {
        return secret_before(text, word);
    }
    let named = subject(text, word)?;
    // Markdown and quotes may close around the name.
    let mut position = run_end(text, word.end, |byte| b"*`:".contains(&byte));
    if text[position..].starts_with("'s ") {
        position += "'s".len();
    }
    if !text[position..].starts_with([' ', '\t', '\n']) {
        return None;
    }
    if text[..position].ends_with(':') {
        position = run_end(text, position, |byte| byte.is_ascii_whitespace());
    }
    if name.eq_ignore_ascii_case("passphrase")
        && text[word.end..].starts_with(": ")
        && let Some(phrase) = words_to_end_of_line(text, position)
    {
        return Some(phrase);
    }
    secret_after_link(named, text, position)
}

/// A passphrase of several plain words, which have the rest of their line to themselves.
fn words_to_end_of_line(text: &str, start: usize) -> Option<Range<usize>> {
    let end = run_end(text, start, |byte| {
        byte.is_ascii_lowercase() || byte == b' '
    });
    let phrase = &text[start..end];
    let ends_line = end == text.len() || text[end..].starts_with(['\r', '\n']);
    let is_likely =
        ends_line && phrase.split(' ').count() >= MIN_PHRASE_WORDS && !words::is_sentence(phrase);
    is_likely.then_some(start..end)
}

/// The secret among the words from `position` on, which follow its name.
fn secret_after_link(named: Named, text: &str, mut position: usize) -> Option<Range<usize>> {
    let mut is_linked = true;
    let mut is_qualified = false;
    for index in 0..MAX_WORDS {
        let term = term_at(text, position)?;
        let value = &text[term.range.clone()];
        let punctuation = &text[term.range.end..term.end];
        if is_linked && is_secret(named, text, &term, index) {
            return Some(term.range);
        }
        if index == 0 {
            is_qualified = is_among(value, QUALIFIERS) || text[position..].starts_with(" (");
        }
        let is_link = value.is_empty() || is_among(value, LINKS);
        // A user's name may come first, as in `credentials are admin / x`.
        let may_go_on = is_link || is_qualified || text[term.end..].starts_with(" / ");
        if !may_go_on || punctuation.contains(['.', ';']) || values::is_key_like(value) {
            return None;
        }
        is_linked = is_link || punctuation.contains(':');
        position = term.end;
    }
    None
}

/// What kind of secret a sentence with `word` in it is about.
fn subject(text: &str, word: &Range<usize>) -> Option<Named> {
    let name = &text[word.clone()];
    if name.eq_ignore_ascii_case("identified") {
        let is_sql = name == "IDENTIFIED" || text[word.end..].starts_with(" by '");
        return is_sql.then_some(Named::Password);
    }
    if name == "PIN" {
        return Some(Named::Password);
    }
    if !names::may_be_name(name) && !name.eq_ignore_ascii_case("login") {
        return None;
    }
    if is_among(name, OPENERS) {
        return Some(Named::Secret);
    }
    let named = names::named(name)?;
    let kind = words::word_before(text, word.start);
    if named == Named::Password || is_among(name, "pw pwd") {
        Some(Named::Password)
    } else if names::is_harmless_kind(kind) {
        None
    } else if names::is_secret_kind(kind) {
        Some(Named::Secret)
    } else {
        Some(named)
    }
}

fn term_at(text: &str, position: usize) -> Option<Term> {
    let blanks_end = skip_blanks(text, position);
    let start = run_end(text, blanks_end, |byte| b"*`(".contains(&byte));
    if !words::leading_quote(&text[start..]).is_empty() {
        let range = words::value_at(text, start)?;
        let end = run_end(text, range.end, |byte| !byte.is_ascii_whitespace());
        // A mark that is never closed belongs to the command around the sentence.
        return (end > range.end).then_some(Term {
            range,
            is_quoted: true,
            end,
        });
    }
    let end = run_end(text, start, |byte| !byte.is_ascii_whitespace());
    let word = text[start..end].split(['"', '`']).next()?;
    let bare = word.trim_end_matches(['.', ',', ';', ':', ')', '*', '\'', '?', '\\']);
    (end > blanks_end).then_some(Term {
        range: start..start + bare.len(),
        is_quoted: false,
        end,
    })
}

/// `index` counts the words between the name and the term.
fn is_secret(named: Named, text: &str, term: &Term, index: usize) -> bool {
    let value = &text[term.range.clone()];
    match named {
        Named::Password if term.is_quoted => {
            value.contains(char::is_alphanumeric)
                && (!words::is_sentence(value) || text[..term.range.start].ends_with(" is \""))
                && !values::is_setting(value)
                && !names::is_variable_of_secret(value)
        }
        Named::Password if values::is_number(value) => value.len() >= MIN_DIGITS,
        Named::Password => {
            let is_phrase = index > 0 && is_passphrase(value, &text[term.range.end..]);
            is_phrase
                || (values::is_password_like(value)
                    && !value.contains('=')
                    && (index > 0 || !values::is_slug(value)))
        }
        Named::Secret => {
            values::is_key_like(value)
                || (index > 0 && values::is_dressed_up(value))
                || (index > 0
                    && term.is_quoted
                    && is_passphrase(value, "")
                    && values::has_digit(value))
                || (values::is_password_like(value)
                    && !values::is_made_of_words(value)
                    && !is_short_hash(value))
        }
        Named::Doubtful => values::is_key_like(value) && !values::is_uuid(value),
    }
}

/// Several words that end the sentence, with dashes or nothing between them.
fn is_passphrase(value: &str, rest: &str) -> bool {
    /// Hardly any English word is this long.
    const MIN_JOINED_BYTES: usize = 18;

    if value.len() >= MIN_JOINED_BYTES && value.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return true;
    }
    let parts: Vec<&str> = value.split('-').collect();
    parts.len() >= MIN_PHRASE_WORDS
        && values::is_made_of_words(value)
        && value.contains(char::is_alphabetic)
        && (values::has_digit(value) || !parts.iter().any(|part| words::is_common_word(part)))
        && !rest.starts_with(' ')
}

fn is_short_hash(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The secret before `link` in `x as the password` or `x is my API key`.
fn secret_before(text: &str, link: &Range<usize>) -> Option<Range<usize>> {
    let mut following = text[link.end..].strip_prefix(' ')?.split(' ');
    if !is_among(following.next()?, "the my our your") {
        return None;
    }
    let name = following
        .take_while(|word| !word.ends_with(',') || names::may_be_name(word))
        .take(3)
        .find_map(names::named)?;
    let before = text[..link.start].strip_suffix(' ')?;
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_EARLIER_BYTES))..];
    let last = near.rsplit(char::is_whitespace).next()?;
    let unopened = last.trim_start_matches(['"', '\'', '`']);
    let value = unopened.trim_end_matches(['"', '\'', '`']);
    let start = before.len() - unopened.len();
    let is_likely = match name {
        Named::Password => values::is_password_like(value) && !is_short_hash(value),
        Named::Secret => values::is_key_like(value),
        Named::Doubtful => values::is_mixed_random(value),
    };
    is_likely.then_some(start..start + value.len())
}
