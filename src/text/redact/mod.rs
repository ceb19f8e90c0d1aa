//! Hiding secrets by their shape.
//!
//! This is one pass over the words of a text, with no patterns to compile, because hooks run it on every tool call.

mod names;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

pub const MARK: &str = "[REDACTED]";

/// `text` with every secret replaced by [`MARK`]. It is borrowed if there is none.
pub fn redact(text: &str) -> Cow<'_, str> {
    let (mut out, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(word) = next_word(text, at) {
        at = word.end;
        if let Some(secret) = secret_at(text, &word) {
            out.extend([&text[copied..secret.start], MARK]);
            (copied, at) = (secret.end, secret.end);
        }
    }
    if copied == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(out + &text[copied..])
    }
}

pub fn has_secret(text: &str) -> bool {
    matches!(redact(text), Cow::Owned(_))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// The letter of an escape such as `\n` is not part of the word that follows it.
fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let start = from + bytes[from..].iter().position(|&byte| is_word_byte(byte))?;
    let is_escape =
        start > 0 && bytes[start - 1] == b'\\' && matches!(bytes[start], b'n' | b'r' | b't');
    Some(
        start..if is_escape {
            start + 1
        } else {
            run(text, start, is_word_byte)
        },
    )
}

/// Where the run of bytes that begins at `start` ends.
fn run(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start
        + text.as_bytes()[start..]
            .iter()
            .take_while(|&&byte| belongs(byte))
            .count()
}

/// The secret that `word` is, or introduces.
fn secret_at(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    // Judging each word by all that follows it would be quadratic in text with no breaks.
    const JUDGED_BYTES: usize = 256;
    let near = &text[..text.ceil_char_boundary((word.end + JUDGED_BYTES).min(text.len()))];
    let find = |within: &str| {
        tokens::token(within, word)
            .or_else(|| private_key(within, word))
            .or_else(|| url_password(text, word))
            .or_else(|| data_source_password(within, word))
            .or_else(|| names::value_after(within, word))
            .filter(|secret| !is_placeholder(&text[secret.clone()]))
    };
    // It may go on past what was judged. A token's end leaves out trailing dots.
    let secret = find(near)?;
    let may_go_on = secret.end >= near.trim_end_matches('.').len();
    may_go_on.then(|| find(text)).flatten().or(Some(secret))
}

/// A reference to a secret, or what already stands for one.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    is_variable
        || value.starts_with(&MARK[..MARK.len() - 1])
        || value.starts_with("{{")
        || (value.starts_with('<') && value.ends_with('>'))
        || value.bytes().all(|byte| matches!(byte, b'*' | b'.'))
}

/// A PEM block, to its end or to the end of the text.
fn private_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    const DASHES: &str = "-----";
    if !text[word.clone()].ends_with("-----BEGIN") {
        return None;
    }
    let label_end = run(text, word.end, |byte| {
        byte.is_ascii_uppercase() || byte == b' '
    });
    text[word.end..label_end]
        .contains("PRIVATE KEY")
        .then_some(())?;
    let footer = text[label_end..]
        .find("-----END")
        .map(|at| label_end + at + DASHES.len());
    let end = footer.and_then(|at| Some(at + text[at..].find(DASHES)? + DASHES.len()));
    Some(word.start..end.unwrap_or(text.len()))
}

/// The password of `scheme://user:password@host`, or a token that stands alone before the `@`.
fn url_password(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    const LONGEST: usize = 4096;
    let start = text[word.end..]
        .starts_with("://")
        .then_some(word.end + 3)?;
    let rest = &text[start..text.ceil_char_boundary((start + LONGEST).min(text.len()))];
    let rest = &rest[..rest
        .find(|c: char| c.is_whitespace() || "\"'`<>".contains(c))
        .unwrap_or(rest.len())];
    let authority = &rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())];
    let Some((user, after)) = authority.split_once(':') else {
        let (user, _) = authority.rsplit_once('@')?;
        return (user.len() >= 20 && tokens::looks_random(user)).then(|| start..start + user.len());
    };
    // People paste passwords with `/`, `?` and `#` unescaped. Only a port number tells that there is none.
    let is_port = after.bytes().all(|byte| byte.is_ascii_digit()) || user.starts_with('[');
    let is_host = |&at: &usize| {
        authority[at..].contains(['.', ':']) || !rest[authority.len()..].contains('@')
    };
    let at = authority
        .rfind('@')
        .filter(is_host)
        .or_else(|| rest.rfind('@').filter(|_| !is_port))?;
    (at > user.len()).then(|| start + user.len() + 1..start + at)
}

/// The password of Go's `user:password@tcp(host)/db`.
fn data_source_password(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let start = text[word.end..].starts_with(':').then_some(word.end + 1)?;
    Some(
        start
            ..start
                + text[start..run(text, start, |byte| !byte.is_ascii_whitespace())]
                    .find("@tcp(")?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each case, what stands between « and » is the secret.
    #[test]
    fn secrets_go_and_the_rest_stays() {
        for case in [
            "mongodb+srv://app:«examplepass»@db.example.test/x redis://:«p@ss»@h postgres://u:«a/b#c»@h/d",
            "git clone https://«0123456789abcdef0123456789»@example.test/a.git",
            "curl -H 'Authorization: Bearer «abc.def-1»' -H \"X-Api-Key: «hunter»\" https://example.test",
            "curl -H \"authorization: «opaque»\" -H 'Cookie: «a=1; b=2»' -u admin:«pw» x",
            "send Bearer «abcdef0123456789abcdef» along",
            "DB_SECRET=«x» PGPASSWORD='«a b»' export OPENAI_KEY=\"«é»\"; SECRET_KEY_BASE=«1a» run",
            "aws configure set aws_secret_access_key «wJalrXUtnFEMI/K7MDENG+example»",
            "login --password «pw» --token=«t1» --api-key '«k 1»' -v",
            "mysql -uroot -p«pw» db; sshpass -p «pw» ssh h; docker login -u me -p «pw»",
            "https://example.test/?a=1&access_token=«abc»&b=2",
            r#"{"apiKey": "«abc»", "client_secret":"«d\"e»"} {\"password\": \"«pw»\"}"#,
            "password: «hunter22»\ndb.password = '«pw»' //registry.example.test/:_authToken=«abc»",
            "a «-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----» b",
            "«-----BEGIN PRIVATE KEY-----\\nMIIB»",
            "x\\n«eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln»",
            r"A_SECRET=$'«a b»' B_SECRET=«a\ b» c postgres://app:«p@ss/w0rd»@db.test/x app:«pw»@tcp(db:3306)/x",
            "redis-cli -a «pw» ping; npm config set //r.test/:_authToken «pw»; curl -b '«session=1»' x",
            "https://hooks.slack.com/services/«T000/B000/XXXX»",
        ] {
            let text = case.replace(['«', '»'], "");
            let parts = case.split(['«', '»']).enumerate();
            let expected: String = parts
                .map(|(n, part)| if n % 2 == 1 { MARK } else { part })
                .collect();
            assert_eq!(redact(&text), expected);
            assert!(matches!(redact(&expected), Cow::Borrowed(_)), "{expected}");
        }
    }

    #[test]
    fn a_long_secret_goes_whole() {
        for length in 240..280 {
            let long = "a1".repeat(length).split_at(length).0.to_owned();
            assert_eq!(
                redact(&format!("A_SECRET='{long} b' c")),
                "A_SECRET='[REDACTED]' c"
            );
            assert_eq!(
                redact(&format!("eyJhbGciOiJ.eyJ{long}.{long} c")),
                "[REDACTED] c"
            );
            assert_eq!(
                redact(&format!(
                    "-----BEGIN PRIVATE KEY-----\n{long}\n-----END PRIVATE KEY----- c"
                )),
                "[REDACTED] c"
            );
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in [
            "git checkout 0123456789abcdef0123456789abcdef01234567 && mkdir -p a/b && sort --key=2",
            "the token: expired; password: required; let token = lexer.next(); if token == 1",
            "max_tokens=100 TOKEN_FILE=/a/b PWD=/tmp AUTH=false pass=3 key=value --password-stdin",
            "API_KEY=$API_KEY TOKEN=\"${T}\" -H \"Authorization: Bearer $TOKEN\" --token <yours> --password --next",
            "http://localhost:8080/@scope/a ssh://git@example.test:22/a http://[::1]:80/@b",
            "task-0123456789abcdefghijklmnop sk-learn-is-a-long-name-with-words hf_hub_download npm_config_cache",
            "the bearer of bad news; Token::Name; docker run -u 1000:1000 -p 80:80; psql -p 5432",
            "-----BEGIN CERTIFICATE----- é😀 \\ = : \" ://",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn no_prefix_of_a_text_panics() {
        let text = "é a://é:é@é password=\"é\\é\" --token é Authorization: é -----BEGIN PRIVATE KEY-----é-----END \\né";
        for (at, _) in text.char_indices() {
            assert!(redact(&text[..at]).len() < 2 * text.len());
        }
    }
}
