//! Secrets in HTTP headers, as they stand in a `curl` command, a log or source code.

use std::ops::Range;

use super::words::{is_one_of, leading_quote, looks_random, run_end, value_at};

const AUTHORIZATION_HEADERS: &[&str] = &["authorization", "proxy-authorization"];
const COOKIE_HEADERS: &[&str] = &["cookie", "set-cookie"];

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
        let start = value_start + leading_quote(&text[value_start..]).len();
        let scheme_end = run_end(text, start, |byte| byte.is_ascii_alphabetic());
        if is_one_of(&text[start..scheme_end], SCHEMES) && text[scheme_end..].starts_with(' ') {
            return value_at(text, scheme_end + 1);
        }
        match self {
            Self::Authorization => {
                // In prose, an ordinary word after `authorization:` is followed by more words.
                let value = value_at(text, start)?;
                let stands_alone = !text[value.end..].starts_with(' ');
                (stands_alone || looks_random(&text[value.clone()])).then_some(value)
            }
            Self::Cookie => {
                // Any of the pairs could be the login, so all go, up to the end of the header.
                let end = run_end(text, start, |byte| !b"\"'\\\r\n".contains(&byte));
                text[start..end].contains('=').then_some(start..end)
            }
        }
    }
}

/// The token of `Bearer TOKEN` outside a header, which begins at `start`.
pub fn bearer_token(text: &str, start: usize) -> Option<Range<usize>> {
    let token = value_at(text, start)?;
    let is_likely = token.len() >= MIN_BEARER_BYTES && looks_random(&text[token.clone()]);
    is_likely.then_some(token)
}
