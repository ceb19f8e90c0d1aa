//! What looks like a secret soon after one was spoken of, or where a program is given a value.
//!
//! The other rules know forms, and there are more forms than any list holds. A random text alone
//! is mostly an id, but a few words after `login` or `secret` it mostly is not.

use std::ops::Range;

use super::assignments::Assignment;
use super::names::{self, Named};
use super::values;
use super::words::{self, is_among, is_one_of, pieces, run_end};

/// A hint holds for this many words.
const HINT_WORDS: usize = 12;

/// A flag's value, or the last argument of its command, comes within this many words.
const ARGUMENT_WORDS: usize = 3;

/// With no name before it, a shorter text is never taken for a secret.
const MIN_BYTES: usize = 6;

/// With no hint before it, a longer text is taken for encoded data.
const MAX_UNHINTED_BYTES: usize = 64;

/// A random text with only a hint before it must be this long.
const MIN_RANDOM_BYTES: usize = 12;

/// A name that has one of these among its pieces speaks of logging in.
const HINTS: &str = "auth authenticate authorization password passwords passwd pass secret \
    secrets token tokens credential credentials creds";

/// So do these words. The mark is among them because a key's id is followed by its secret.
const PLAIN_HINTS: &[&str] = &[
    "login",
    "logon",
    "log",
    "user",
    "username",
    "admin",
    "root",
    "connect",
    "getConnection",
    "wifi",
    "community",
    "unlock",
    "decrypt",
    "encrypt",
    "sign",
    "account",
    "setuser",
    "http-basic",
    "REDACTED",
];

/// These hold the value of a setting whose name was given before, as in `name: DB_PASSWORD`.
const VALUE_NAMES: &[&str] = &[
    "value",
    "--value",
    "--body",
    "ParameterValue",
    "default",
    "--data",
];

/// What follows a word that ends in one of these is public, however random it looks.
const PUBLIC: &[&str] = &[
    "id",
    "ids",
    "sha",
    "hash",
    "digest",
    "checksum",
    "fingerprint",
    "integrity",
    "public",
    "pub",
    "rsa",
    "ed",
    "nistp",
    "nonce",
    "etag",
    "cursor",
    "request",
    "trace",
    "h",
    "uid",
    "slug",
];

/// Such a word holds for a few more, as in `the public key is …`.
const PUBLIC_WORDS: usize = 3;

/// The ids of well-known services begin with these and an underscore.
const ID_PREFIXES: &str = "req msg toolu call cus pi ch sub evt price prod acct org user usr pk";

/// What the last few words have spoken of. Each field counts the words for which that still holds.
#[derive(Default)]
pub struct Hints {
    secret: usize,
    /// The name of a secret, and not only a word on the subject.
    name: usize,
    public: usize,
    /// A flag or a variable, which a value may follow.
    argument: usize,
}

impl Hints {
    pub fn pass_word(&mut self, word: &str) {
        self.secret = self.secret.saturating_sub(1);
        self.name = self.name.saturating_sub(1);
        self.public = self.public.saturating_sub(1);
        self.argument = self.argument.saturating_sub(1);
        if takes_value(word) {
            self.argument = ARGUMENT_WORDS;
        }
        if is_one_of(word, PLAIN_HINTS) {
            self.secret = HINT_WORDS;
        } else if names::may_be_name(word) {
            let named = names::named(word);
            if named.is_none() && pieces(word).any(names::is_harmless_kind) {
                self.public = PUBLIC_WORDS;
            } else if named.is_some() || pieces(word).any(|piece| is_among(piece, HINTS)) {
                self.secret = HINT_WORDS;
            }
            if matches!(named, Some(Named::Password | Named::Secret)) {
                self.name = HINT_WORDS / 2;
                self.public = 0;
            }
        }
        if is_public(word) {
            self.public = PUBLIC_WORDS;
        }
    }

    pub fn pass_secret(&mut self) {
        self.secret = HINT_WORDS;
        self.public = 0;
    }

    /// The secret that begins at `word`, or that `word` is given as a value.
    pub fn secret_at(&self, text: &str, word: &Range<usize>) -> Option<Range<usize>> {
        let name = &text[word.clone()];
        if self.name > 0 && is_one_of(name, VALUE_NAMES) {
            let value = Assignment::after(text, word)?.value;
            return values::is_password_like(&text[value.clone()]).then_some(value);
        }
        let before = &text[..word.start];
        let begins_value = before.ends_with([' ', '\t', '\n', '"', '\'', '`', '=', ':', ',', '>'])
            || before.ends_with(" admin/")
            || before.ends_with(" root/");
        if !begins_value || self.public > 0 || name.starts_with('-') {
            return None;
        }
        let end = run_end(text, word.start, |byte| !ends_value(byte));
        let range = words::without_closing_marks(text, word.start..end);
        let value = &text[range.clone()];
        // Nearly every word leaves here.
        if value.len() < MIN_BYTES || (!values::has_digit(value) && self.name == 0) {
            return None;
        }
        let is_likely = self.is_secret_unhinted(before, value)
            || (self.secret > 0 && self.is_secret_after_hint(before, value, &text[end..]));
        (is_likely && stands_alone(value) && !text[end..].starts_with('(')).then_some(range)
    }

    /// Ids are as random as keys, but they have no symbols, and are seldom typed in both cases.
    fn is_secret_unhinted(&self, before: &str, value: &str) -> bool {
        let is_given = self.argument > 0 || before.ends_with(['"', '\'']);
        let has_symbol = value.contains(['!', '$']);
        let is_random = is_given && value.len() >= MIN_RANDOM_BYTES && values::is_random(value);
        (has_symbol || is_random)
            && value.len() <= MAX_UNHINTED_BYTES
            && !value.contains(['/', '.', '{', '[', ']', ')', '|'])
            && !value.ends_with('=')
            && values::is_plainly_password(value)
    }

    fn is_secret_after_hint(&self, before: &str, value: &str, after: &str) -> bool {
        let is_argument = before
            .strip_suffix(['"', '\''])
            .is_some_and(|call| call.ends_with(", ") || (self.name > 0 && call.ends_with('(')));
        let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_last_argument = is_argument && after.get(1..2) == Some(")");
        (value.len() >= MIN_RANDOM_BYTES && values::is_mixed_random(value))
            || values::is_plainly_password(value)
            || (values::is_key_like(value) && !could_be_id(value) && (self.name > 0 || !is_hex))
            || (is_last_argument && values::is_password_like(value) && !value.contains('/'))
    }
}

fn ends_value(byte: u8) -> bool {
    byte.is_ascii_whitespace()
        || matches!(
            byte,
            b'"' | b'\'' | b'`' | b',' | b';' | b'<' | b'(' | b'\\'
        )
}

fn is_public(word: &str) -> bool {
    let last = pieces(word)
        .filter(|piece| !values::is_number(piece))
        .last();
    last.is_some_and(|last| is_one_of(last, PUBLIC)) && !word.starts_with("-h")
}

/// A flag, or a variable of the environment.
fn takes_value(word: &str) -> bool {
    let is_flag = word.starts_with('-') && !word.ends_with('-');
    is_flag || (word.contains('_') && !word.contains(char::is_lowercase))
}

/// Whether `value` has parts as a UUID does, the capitals of a ULID, or a commit id's length.
fn could_be_id(value: &str) -> bool {
    value.contains(['-', '_', '/', '.', '@'])
        || !value.contains(char::is_lowercase)
        || matches!(value.len(), 40 | 64)
}

/// Whether `value` is neither an id nor a name with its own value, which is judged in its turn.
fn stands_alone(value: &str) -> bool {
    let prefix = value.split_once(['_', '-']).map_or("", |(start, _)| start);
    !value.trim_end_matches('=').contains(['=', ':'])
        && !values::is_location(value)
        && !is_among(prefix, ID_PREFIXES)
        && !prefix.starts_with("sha")
}
