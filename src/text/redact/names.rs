//! Secrets that are known by what comes before them: a name, a flag or a header.

use std::ops::Range;

use super::run;
use super::tokens::looks_random;

/// A name holds a secret if one of its parts ends in one of these.
const SECRET_ENDINGS: &[&str] = &[
    "secret",
    "token",
    "password",
    "passwd",
    "passphrase",
    "apikey",
];
/// Or if its last part is one of these, unless that is all of it in lower case.
const SECRET_LAST_PARTS: &[&str] = &["pass", "pwd", "auth", "credentials", "pat"];
/// Or if it ends in `key`, and is in capitals or has one of these parts.
const KINDS_OF_KEY: &[&str] = &[
    "api",
    "access",
    "account",
    "private",
    "signing",
    "encryption",
    "license",
    "master",
];
/// But not if its last part says that it is something about the secret.
const ABOUT_A_SECRET: &[&str] = &[
    "file", "path", "dir", "url", "uri", "name", "id", "count", "limit", "budget", "type", "kind",
    "stdin", "length", "size", "ttl", "expiry", "env", "var", "header", "prompt", "field",
];
const HEADERS: &[&str] = &[
    "authorization",
    "proxy-authorization",
    "cookie",
    "set-cookie",
];
const SCHEMES: &[&str] = &["bearer", "basic", "token", "digest", "bot", "apikey"];
/// Commands whose `-p` is a password, and whether its value may be a word of its own.
const PASSWORD_COMMANDS: &[(&str, bool)] = &[
    ("mysql", false),
    ("mariadb", false),
    ("sshpass", true),
    (" login ", true),
];

/// The secret value that `word` names.
pub fn value_after(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    if let Some(value) = after_short_flag(text, word) {
        return Some(value);
    }
    let (separator, start) = separator(text, word.end)?;
    if name.eq_ignore_ascii_case("bearer") && separator == b' ' {
        return value(text, start)
            .filter(|value| value.len() >= 16 && looks_random(&text[value.clone()]));
    }
    if separator != b' '
        && HEADERS
            .iter()
            .any(|header| name.eq_ignore_ascii_case(header))
    {
        return header_value(text, name, start);
    }
    // Most words are followed by a space, and few of them could be a name.
    if (separator == b' ' && !name.contains(['_', '-'])) || !names_secret(name) {
        return None;
    }
    let found = value(text, start)?;
    let (is_quoted, secret) = (found.start > start, &text[found.clone()]);
    let is_random = secret.len() >= 6 && looks_random(secret) && !secret.contains(['(', '<', '[']);
    let is_likely = match separator {
        b' ' if name.starts_with(['_', '-']) => !secret.starts_with(['-', '<']),
        b' ' => is_random && secret.len() >= 20,
        b'=' if start == word.end + 1 => true,
        _ => is_quoted || is_random || (name.contains('-') && separator == b':'),
    };
    (is_likely
        && !["true", "false", "null", "none"]
            .iter()
            .any(|word| secret.eq_ignore_ascii_case(word)))
    .then_some(found)
}

fn names_secret(name: &str) -> bool {
    let mut spaced = String::with_capacity(name.len() + 4);
    for (at, c) in name.char_indices() {
        let is_hump =
            c.is_ascii_uppercase() && at > 0 && name.as_bytes()[at - 1].is_ascii_lowercase();
        spaced.extend(
            is_hump
                .then_some('_')
                .into_iter()
                .chain([c.to_ascii_lowercase()]),
        );
    }
    let parts: Vec<&str> = spaced
        .split(['_', '-'])
        .filter(|part| !part.is_empty())
        .collect();
    let Some((last, others)) = parts.split_last() else {
        return false;
    };
    let in_capitals = !name.contains(|c: char| c.is_ascii_lowercase());
    let is_key = *last == "key"
        && !others.is_empty()
        && (in_capitals || others.iter().any(|part| KINDS_OF_KEY.contains(part)));
    let is_set_apart = !others.is_empty() || (in_capitals && *last != "pwd");
    !ABOUT_A_SECRET.contains(last)
        && (is_key
            || (is_set_apart && SECRET_LAST_PARTS.contains(last))
            || parts
                .iter()
                .any(|part| SECRET_ENDINGS.iter().any(|ending| part.ends_with(ending))))
}

/// What follows a name (`=`, `:` or a space), and where its value begins.
fn separator(text: &str, name_end: usize) -> Option<(u8, usize)> {
    let spaces = |at| run(text, at, |byte| byte == b' ' || byte == b'\t');
    let at = spaces(name_end + quote(&text[name_end..]).len());
    match text.as_bytes()[at..] {
        [b'=', b'=', ..] | [b':', b':', ..] => None,
        [b'=', b' ', ..] if at == name_end => None,
        [b'=', b'>', ..] | [b':', b'=', ..] => Some((b':', spaces(at + 2))),
        [sign @ (b'=' | b':'), ..] => Some((sign, spaces(at + 1))),
        [_, ..] if text[name_end..].starts_with(' ') => Some((b' ', at)),
        _ => None,
    }
}

/// The quotation mark that `text` begins with, which may itself be escaped.
fn quote(text: &str) -> &'static str {
    ["\"", "'", "\\\""]
        .into_iter()
        .find(|quote| text.starts_with(quote))
        .unwrap_or("")
}

/// What a quotation holds, or else one word.
fn value(text: &str, start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(text[start..].starts_with("$'"));
    let quote = quote(&text[start..]);
    let start = start + quote.len();
    let end = if quote.is_empty() {
        let word_end = |from| {
            run(text, from, |byte| {
                !byte.is_ascii_whitespace() && !b"\"'`;&|".contains(&byte)
            })
        };
        let mut end = word_end(start);
        while text[start..end].ends_with('\\') && text[end..].starts_with(' ') {
            end = word_end(end + 1);
        }
        end
    } else {
        let bytes = text.as_bytes();
        let closes =
            |at: usize| bytes[at..].starts_with(quote.as_bytes()) && bytes[at - 1] != b'\\';
        (start..text.len())
            .find(|&at| bytes[at] == b'\n' || closes(at))
            .unwrap_or(text.len())
    };
    (end > start).then_some(start..end)
}

fn header_value(text: &str, name: &str, start: usize) -> Option<Range<usize>> {
    let start = start + quote(&text[start..]).len();
    let first_end = run(text, start, |byte| byte.is_ascii_alphabetic());
    let has_scheme = SCHEMES
        .iter()
        .any(|scheme| text[start..first_end].eq_ignore_ascii_case(scheme));
    if has_scheme && text[first_end..].starts_with(' ') {
        return value(text, first_end + 1);
    }
    if !name.to_ascii_lowercase().ends_with("cookie") {
        // In prose, a word after `authorization:` is followed by more words.
        let is_alone = |value: &Range<usize>| {
            !text[value.end..].starts_with(' ') || looks_random(&text[value.clone()])
        };
        return value(text, start).filter(is_alone);
    }
    let end = run(text, start, |byte| !b"\"'\\\r\n".contains(&byte));
    text[start..end].contains('=').then_some(start..end)
}

/// The password of `curl -u user:password` or `mysql -ppassword`.
fn after_short_flag(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let flag = &text[word.clone()];
    if !["-p", "-u", "--user", "-a", "-b", "--cookie"]
        .iter()
        .any(|start| flag.starts_with(start))
    {
        return None;
    }
    let before = &text[text.floor_char_boundary(word.start.saturating_sub(300))..word.start];
    let command = before
        .rsplit([';', '|', '&', '\n'])
        .next()
        .filter(|command| command.ends_with(' '))?;
    let is_curl = before.contains("curl ") && !command.contains("docker ");
    let next_word = || {
        value(
            text,
            text[word.end..]
                .starts_with([' ', '='])
                .then_some(word.end + 1)?,
        )
    };
    if flag.starts_with("-p") {
        let (_, may_be_apart) = PASSWORD_COMMANDS
            .iter()
            .find(|(name, _)| command.contains(name))?;
        return value(text, word.start + 2).or_else(|| next_word().filter(|_| *may_be_apart));
    }
    if matches!(flag, "-b" | "--cookie") && is_curl {
        return next_word().filter(|cookie| text[cookie.clone()].contains('='));
    }
    if flag == "-a" && command.contains("redis-cli") {
        return next_word();
    }
    let pair = next_word().filter(|_| matches!(flag, "-u" | "--user") && is_curl)?;
    Some(pair.start + text[pair.clone()].find(':')? + 1..pair.end)
}
