//! Secrets in HTTP headers, as they stand in a `curl` command, a log or source code.

use std::ops::Range;

use super::values;
use super::words::{self, is_one_of, leading_quote, looks_random, run_end, value_at};

const AUTHORIZATION_HEADERS: &[&str] = &["authorization", "proxy-authorization"];
const COOKIE_HEADERS: &[&str] = &["cookie", "set-cookie"];
const COOKIE_ATTRIBUTES: &[&str] = &["path", "domain", "max-age", "expires", "samesite"];

/// A value may begin with one of these, which is no secret and helps whoever reads the command.
const SCHEMES: &[&str] = &["bearer", "basic", "token", "digest", "bot", "apikey"];

/// With no header before it, `bearer` may be prose, so what follows must be as long as a token.
const MIN_BEARER_BYTES: usize = 16;

/// A header whose value is a secret.
#[derive(Clone, Copy)]
pub enum SecretHeader {
    Authorization,
    Cookie,
}

impl SecretHeader {
    pub fn named(name: &str) -> Option<Self> {
        if is_one_of(name, AUTHORIZATION_HEADERS) {
            Some(Self::Authorization)
        } else if is_one_of(name, COOKIE_HEADERS) {
            Some(Self::Cookie)
        } else {
            None
        }
    }

    /// The secret in this header's value, which begins at `value_start`.
    pub fn secret(self, text: &str, value_start: usize) -> Option<Range<usize>> {
        let quote_start = value_start + words::string_prefix_len(&text[value_start..]);
        let start = quote_start + leading_quote(&text[quote_start..]).len();
        let scheme_end = run_end(text, start, |byte| byte.is_ascii_alphabetic());
        if text[scheme_end..].starts_with(' ') {
            let value = value_at(text, scheme_end + 1)?;
            if is_one_of(&text[start..scheme_end], SCHEMES) {
                return (!is_prose(text, &value)).then_some(value);
            }
            // Vendors have schemes of their own.
            return values::is_key_like(&text[value.clone()]).then_some(value);
        }
        match self {
            Self::Authorization => {
                let value = value_at(text, start)?;
                (!is_prose(text, &value)).then_some(value)
            }
            Self::Cookie => {
                // Any of the pairs could be the login, so all go, up to the end of the header.
                let end = run_end(text, start, |byte| !b"\"'\\\r\n".contains(&byte));
                text[start..end]
                    .split(';')
                    .any(could_be_login)
                    .then_some(start..end)
            }
        }
    }
}

/// Whether the value is code, a setting, or an ordinary word that more words follow.
fn is_prose(text: &str, value: &Range<usize>) -> bool {
    let word = &text[value.clone()];
    if looks_random(word) && !word.contains(['(', '[']) {
        return false;
    }
    text[value.end..].starts_with(' ')
        || values::is_expression(word)
        || values::is_setting(word)
        || word.eq_ignore_ascii_case("token")
}

fn could_be_login(pair: &str) -> bool {
    let Some((name, value)) = pair.trim().split_once('=') else {
        return false;
    };
    let is_preference = values::is_made_of_words(value) && !values::has_digit(value);
    !is_one_of(name, COOKIE_ATTRIBUTES) && !values::is_placeholder(value) && !is_preference
}

/// The token of `Bearer TOKEN` outside a header.
pub fn bearer_token(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    if !text[word.clone()].eq_ignore_ascii_case("bearer") || !text[word.end..].starts_with(' ') {
        return None;
    }
    let token = value_at(text, word.end + " ".len())?;
    let is_likely = token.len() >= MIN_BEARER_BYTES && values::is_key_like(&text[token.clone()]);
    is_likely.then_some(token)
}
