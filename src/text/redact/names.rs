//! Secrets that are known by the name before them, as in `DB_PASSWORD=x` or `--token x`.
//!
//! Two things must hold: the name says that it holds a secret, and what follows is written like a
//! value. Without the second, `the token: expired` and `token = lexer.next()` would lose words.

use std::ops::Range;

use super::headers::{SecretHeader, bearer_token};
use super::words::{is_one_of, leading_quote, looks_random, run_end, value_at};

/// A name holds a secret if any of its parts ends in one of these, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &[
    "secret",
    "token",
    "password",
    "passwd",
    "passphrase",
    "apikey",
];

/// These have harmless meanings too, so they count only as the last part of a name.
const SECRET_LAST_PARTS: &[&str] = &["pass", "pwd", "auth", "credentials", "pat"];

/// Most keys are keys of a table. One of these parts makes a name that ends in `key` a secret's.
const SECRET_KEY_KINDS: &[&str] = &[
    "api",
    "access",
    "account",
    "private",
    "signing",
    "encryption",
    "license",
    "master",
];

/// A name that ends in one of these holds something about a secret, as `TOKEN_FILE` does.
const ABOUT_A_SECRET: &[&str] = &[
    "file", "path", "dir", "url", "uri", "name", "id", "count", "limit", "budget", "type", "kind",
    "stdin", "length", "size", "ttl", "expiry", "env", "var", "header", "prompt", "field",
];

/// These switch a setting on or off, as in `AUTH=false`.
const SWITCH_VALUES: &[&str] = &["true", "false", "null", "none"];

/// These follow a flag that a sentence only mentions, as in `Add --token flag to CLI`.
const PROSE_AFTER_FLAG: &[&str] = &[
    "flag",
    "flags",
    "option",
    "options",
    "argument",
    "arguments",
    "arg",
    "args",
    "parameter",
    "parameters",
    "param",
    "switch",
    "support",
    "handling",
    "to",
    "and",
    "or",
    "for",
    "in",
    "is",
    "are",
    "from",
    "when",
    "with",
    "without",
    "on",
    "as",
    "if",
    "of",
    "by",
    "instead",
];

/// A shorter value with a digit in it is more likely a number or a variable than a password.
const MIN_RANDOM_BYTES: usize = 6;

/// With only a space before it, a value must be this long to be told from the next word of prose.
const MIN_BARE_VALUE_BYTES: usize = 20;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `=` with nothing around it, as in a shell, a flag or a URL.
    TightEquals,
    /// `=` with spaces or a quotation mark, as in source code and settings.
    LooseEquals,
    /// `:`, `:=` or `=>`.
    Colon,
    Space,
}

/// What follows a name.
struct Assignment {
    separator: Separator,
    value_start: usize,
}

/// The secret that `word` is the name of.
pub fn secret_after_name(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let assignment = assignment_after(text, word.end)?;
    if assignment.separator == Separator::Space {
        if name.eq_ignore_ascii_case("bearer") {
            return bearer_token(text, assignment.value_start);
        }
        // Most words are followed by a space, so plain ones leave before the costly test below.
        if !name.contains(['_', '-']) {
            return None;
        }
    } else if let Some(header) = SecretHeader::named(name) {
        return header.secret(text, assignment.value_start);
    }
    if !is_name_of_secret(name) {
        return None;
    }
    let value = value_at(text, assignment.value_start)?;
    let is_quoted = value.start > assignment.value_start;
    let value_text = &text[value.clone()];
    let is_likely = match assignment.separator {
        Separator::TightEquals => true,
        // A name with a dash before a colon is a header, such as `X-Api-Key`.
        Separator::Colon if name.contains('-') => true,
        Separator::Colon | Separator::LooseEquals => is_quoted || is_random_literal(value_text),
        // A flag, or npm's `_authToken`, takes the next word unless that is a flag, a `<hint>` or
        // the rest of a sentence.
        Separator::Space if name.starts_with(['_', '-']) => {
            !value_text.starts_with(['-', '<']) && (is_quoted || !is_prose_after_flag(value_text))
        }
        Separator::Space => value.len() >= MIN_BARE_VALUE_BYTES && is_random_literal(value_text),
    };
    (is_likely && !is_one_of(value_text, SWITCH_VALUES)).then_some(value)
}

fn assignment_after(text: &str, name_end: usize) -> Option<Assignment> {
    // The name may be a quoted key, as in JSON.
    let key_end = name_end + leading_quote(&text[name_end..]).len();
    let sign_start = skip_blanks(text, key_end);
    let (mut separator, sign) = match text.as_bytes()[sign_start..] {
        // These are a comparison and a path in source code.
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        // `TOKEN= command` sets the variable to nothing.
        [b'=', b' ', ..] if sign_start == name_end => return None,
        [b'=', b'>', ..] => (Separator::Colon, "=>"),
        [b':', b'=', ..] => (Separator::Colon, ":="),
        [b':', ..] => (Separator::Colon, ":"),
        [b'=', ..] => (Separator::LooseEquals, "="),
        [_, ..] if text[name_end..].starts_with(' ') => (Separator::Space, ""),
        _ => return None,
    };
    let value_start = skip_blanks(text, sign_start + sign.len());
    if separator == Separator::LooseEquals && value_start == name_end + "=".len() {
        separator = Separator::TightEquals;
    }
    Some(Assignment {
        separator,
        value_start,
    })
}

fn skip_blanks(text: &str, start: usize) -> usize {
    run_end(text, start, |byte| byte == b' ' || byte == b'\t')
}

fn is_prose_after_flag(word: &str) -> bool {
    is_one_of(
        word.trim_end_matches(['.', ',', ':', ')']),
        PROSE_AFTER_FLAG,
    )
}

/// Brackets show an expression or a type, such as `sha256(x)` or `Vec<u8>`.
fn is_random_literal(value: &str) -> bool {
    value.len() >= MIN_RANDOM_BYTES && looks_random(value) && !value.contains(['(', '<', '['])
}

fn is_name_of_secret(name: &str) -> bool {
    let snake_case = to_snake_case(name);
    let parts: Vec<&str> = snake_case
        .split(['_', '-'])
        .filter(|part| !part.is_empty())
        .collect();
    let Some((&last, earlier)) = parts.split_last() else {
        return false;
    };
    if ABOUT_A_SECRET.contains(&last) {
        return false;
    }
    if parts.iter().any(|part| has_secret_ending(part)) {
        return true;
    }
    // A name in capitals is an environment variable, which is where secrets are kept.
    let is_in_capitals = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    if earlier.is_empty() {
        // Alone, `pass` and `auth` are ordinary words, and `PWD` is the current folder.
        return is_in_capitals && last != "pwd" && SECRET_LAST_PARTS.contains(&last);
    }
    if last == "key" {
        return is_in_capitals || earlier.iter().any(|part| SECRET_KEY_KINDS.contains(part));
    }
    SECRET_LAST_PARTS.contains(&last)
}

fn has_secret_ending(part: &str) -> bool {
    SECRET_ENDINGS.iter().any(|ending| part.ends_with(ending))
}

/// `apiKey` and `API_KEY` both become `api_key`.
fn to_snake_case(name: &str) -> String {
    // The extra room is for the underscores of a usual name, so that the string need not grow.
    let mut snake_case = String::with_capacity(name.len() + 4);
    let mut follows_lowercase = false;
    for character in name.chars() {
        if follows_lowercase && character.is_ascii_uppercase() {
            snake_case.push('_');
        }
        snake_case.push(character.to_ascii_lowercase());
        follows_lowercase = character.is_ascii_lowercase();
    }
    snake_case
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_whether_it_holds_a_secret() {
        let cases = [
            ("PGPASSWORD", true),
            ("SECRET_KEY_BASE", true),
            ("--token", true),
            ("apiKey", true),
            ("OPENAI_KEY", true),
            ("db_pass", true),
            ("PASS", true),
            ("MYSQL_PWD", true),
            ("TOKEN_FILE", false),
            ("max_tokens", false),
            ("sort_key", false),
            ("KEY", false),
            ("pass", false),
            ("PWD", false),
            ("--", false),
        ];
        for (name, expected) in cases {
            assert_eq!(is_name_of_secret(name), expected, "{name}");
        }
    }
}
