//! Secrets inside an address.

use std::ops::Range;

use super::values;
use super::words::{is_among, looks_random};

/// No more of a URL than this is looked at, which bounds the cost in text with no spaces.
const MAX_URL_BYTES: usize = 4096;

/// A user with no password is taken for a token from this length on. Names such as `git` stay.
const MIN_USER_TOKEN_BYTES: usize = 20;

/// They are the port, the database, the user and the password.
const PGPASS_FIELDS_AFTER_HOST: usize = 4;

/// The password of `scheme://user:password@host`, or a token that stands alone before the `@`.
pub fn url_secret(text: &str, scheme: &Range<usize>) -> Option<Range<usize>> {
    if !text[scheme.end..].starts_with("://") {
        return None;
    }
    let start = scheme.end + "://".len();
    let limit = text.ceil_char_boundary((start + MAX_URL_BYTES).min(text.len()));
    // Stopping at the next URL keeps a text of nothing but schemes from being read many times.
    let rest = &text[start..limit];
    let rest = &rest[..rest.find("://").unwrap_or(rest.len())];
    let address = up_to(rest, ends_url);
    let secret = secret_in_address(address)?;
    if is_among(&address[secret.clone()], "password pass passwd pwd token") {
        return None;
    }
    Some(start + secret.start..start + secret.end)
}

/// Where the secret lies in the part of a URL that follows `://`.
fn secret_in_address(address: &str) -> Option<Range<usize>> {
    let authority = up_to(address, |character| matches!(character, '/' | '?' | '#'));
    let Some((user, after_colon)) = authority.split_once(':') else {
        let (user, _) = authority.rsplit_once('@')?;
        let is_token = (user.len() >= MIN_USER_TOKEN_BYTES && looks_random(user))
            || values::is_mixed_random(user);
        return is_token.then_some(0..user.len());
    };
    // People paste passwords with `/`, `?`, `#` and `@` unescaped, so the `@` that ends one may lie
    // beyond what looks like the authority. A port number or an IPv6 address says that it does not.
    let is_host_and_port =
        after_colon.bytes().all(|byte| byte.is_ascii_digit()) || user.starts_with('[');
    let password_end = match at_sign_before_host(address, authority) {
        Some(at_sign) => at_sign,
        None if is_host_and_port => return None,
        None => address.rfind('@')?,
    };
    let password_start = user.len() + ":".len();
    (password_end >= password_start).then_some(password_start..password_end)
}

/// The last `@` of the authority, if a host name seems to follow it or no later `@` could serve.
fn at_sign_before_host(address: &str, authority: &str) -> Option<usize> {
    let at_sign = authority.rfind('@')?;
    let host_follows = authority[at_sign..].contains(['.', ':']);
    if host_follows || !address[authority.len()..].contains('@') {
        Some(at_sign)
    } else {
        None
    }
}

fn ends_url(character: char) -> bool {
    character.is_whitespace() || "\"'`<>".contains(character)
}

/// `text` up to the first character that `is_end` accepts, or all of it.
fn up_to(text: &str, is_end: impl Fn(char) -> bool) -> &str {
    &text[..text.find(is_end).unwrap_or(text.len())]
}

/// The password in an address without a scheme: `user:password@host`, Go's
/// `user:password@tcp(host)/db`, or a line of `.pgpass`.
pub fn bare_address_password(text: &str, user: &Range<usize>) -> Option<Range<usize>> {
    if !text[user.end..].starts_with(':') || text[user.end..].starts_with("://") {
        return None;
    }
    let start = user.end + ":".len();
    let rest = up_to(&text[start..], ends_url);
    if let Some((password, host)) = rest.rsplit_once('@') {
        // An image's `name:tag@sha256:…` has the same form.
        let is_likely = host.starts_with("tcp(")
            || (values::is_password_like(password)
                && !password.contains(['/', '.'])
                && host.contains(['.', ':', '/'])
                && !host.starts_with("sha"));
        if is_likely {
            return Some(start..start + password.len());
        }
    }
    let fields: Vec<&str> = rest.splitn(PGPASS_FIELDS_AFTER_HOST + 1, ':').collect();
    let [port, _database, _user, password] = fields[..] else {
        return None;
    };
    let is_likely =
        port.len() == "5432".len() && values::is_number(port) && values::is_password_like(password);
    is_likely.then_some(start + rest.len() - password.len()..start + rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_ends_at_the_sign_before_the_host() {
        let cases = [
            ("app:pw@db.test/x", Some("pw")),
            ("app:pw@db.test/@x", Some("pw")),
            ("app:p@ss@db/x", Some("p@ss")),
            ("app:p@ss/word@db.test/x", Some("p@ss/word")),
            (
                "0123456789abcdef0123@host.test",
                Some("0123456789abcdef0123"),
            ),
            ("git@host.test:22/a", None),
            ("localhost:8080/@scope/a", None),
            ("[::1]:80/@b", None),
        ];
        for (address, expected) in cases {
            let secret = secret_in_address(address).map(|secret| &address[secret]);
            assert_eq!(secret, expected, "{address}");
        }
    }
}
