//! Hiding secrets by their shape.
//!
//! Hooks run this on every tool call, so it is one pass over the words of a text, with no patterns
//! to compile. Each rule is asked whether a word is a secret or introduces one:
//!
//! - `tokens` knows vendors' prefixes, web tokens, webhooks and private keys.
//! - `urls` knows passwords inside addresses.
//! - `flags` knows short flags such as `mysql -p`.
//! - `names` knows names such as `API_KEY`, and through `headers` the headers of HTTP.
//!
//! It is a heuristic. A secret with neither a known shape nor a telling name gets through.

mod flags;
mod headers;
mod names;
mod tokens;
mod urls;
mod words;

use std::borrow::Cow;
use std::ops::Range;

pub const MARK: &str = "[REDACTED]";

/// A word is first judged by only this much of what follows it. Judging each by all the rest would
/// take quadratic time in text with no breaks.
const LOOK_AHEAD_BYTES: usize = 256;

/// `text` with every secret replaced by [`MARK`]. It is borrowed if there is none.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut redacted = String::new();
    let mut copied_to = 0;
    let mut position = 0;
    while let Some(word) = words::next_word(text, position) {
        position = word.end;
        if let Some(secret) = whole_secret_at(text, &word) {
            redacted.push_str(&text[copied_to..secret.start]);
            redacted.push_str(MARK);
            copied_to = secret.end;
            position = secret.end;
        }
    }
    if redacted.is_empty() {
        return Cow::Borrowed(text);
    }
    redacted.push_str(&text[copied_to..]);
    Cow::Owned(redacted)
}

pub fn has_secret(text: &str) -> bool {
    matches!(redact(text), Cow::Owned(_))
}

/// The secret that `word` is or introduces, however far it reaches.
fn whole_secret_at(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let near_end = text.ceil_char_boundary((word.end + LOOK_AHEAD_BYTES).min(text.len()));
    let secret = secret_at(text, word, near_end)?;
    // A secret that reaches the limit may go on past it. A token's end leaves out trailing dots.
    let may_go_on = secret.end >= text[..near_end].trim_end_matches('.').len();
    if may_go_on && let Some(whole) = secret_at(text, word, text.len()) {
        return Some(whole);
    }
    Some(secret)
}

/// What the first rule that applies to `word` finds, looking no further than `limit`.
fn secret_at(text: &str, word: &Range<usize>, limit: usize) -> Option<Range<usize>> {
    let near = &text[..limit];
    let secret = tokens::token(near, word)
        .or_else(|| tokens::private_key(near, word))
        // Only the `@` after a URL's password shows that it is one, so this rule has its own limit.
        .or_else(|| urls::url_secret(text, word))
        .or_else(|| urls::data_source_password(near, word))
        .or_else(|| flags::secret_after_flag(near, word))
        .or_else(|| names::secret_after_name(near, word))?;
    if is_placeholder(&text[secret.clone()]) {
        return None;
    }
    Some(secret)
}

/// Whether `value` only refers to a secret or stands for one. That is worth showing.
fn is_placeholder(value: &str) -> bool {
    // The mark counts even without its last character, in case a cut took that.
    let is_redacted = value.starts_with(MARK.trim_end_matches(']'));
    let is_template = value.starts_with("{{") || (value.starts_with('<') && value.ends_with('>'));
    let is_masked_or_empty = value.bytes().all(|byte| matches!(byte, b'*' | b'.'));
    is_redacted || is_template || is_masked_or_empty || is_shell_expansion(value)
}

/// `$NAME`, `${…}` or `$(…)`. With small letters or digits, `$…` may well be a password.
fn is_shell_expansion(value: &str) -> bool {
    let Some(name) = value.strip_prefix('$') else {
        return false;
    };
    let mut bytes = name.bytes();
    name.starts_with(['{', '(']) || bytes.all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In each case, what stands between « and » is the secret.
    const SECRETS: &[&str] = &[
        "mongodb+srv://app:«examplepass»@db.example.test/x",
        "redis://:«p@ss»@h postgres://u:«a/b#c»@h/d",
        "postgres://app:«p@ss/w0rd»@db.test/x app:«pw»@tcp(db:3306)/x",
        "git clone https://«0123456789abcdef0123456789»@example.test/a.git",
        "https://example.test/?a=1&access_token=«abc»&b=2",
        "https://hooks.slack.com/services/«T000/B000/XXXX»",
        "curl -H 'Authorization: Bearer «abc.def-1»' https://example.test",
        "curl -H \"X-Api-Key: «hunter»\" https://example.test",
        "curl -H \"authorization: «opaque»\" -H 'Cookie: «a=1; b=2»' -u admin:«pw» x",
        "curl -b '«session=1»' x",
        "send Bearer «abcdef0123456789abcdef» along",
        "DB_SECRET=«x» PGPASSWORD='«a b»' export OPENAI_KEY=\"«é»\"; SECRET_KEY_BASE=«1a» run",
        r"A_SECRET=$'«a b»' B_SECRET=«a\ b» c",
        "aws configure set aws_secret_access_key «wJalrXUtnFEMI/K7MDENG+example»",
        "login --password «pw» --token=«t1» --api-key '«k 1»' -v",
        "login --token «flag1» --password '«option»' --secret=«to» --api-key «in.x»",
        "mysql -uroot -p«pw» db; sshpass -p «pw» ssh h; docker login -u me -p «pw»",
        "redis-cli -a «pw» ping; npm config set //r.test/:_authToken «pw»; x",
        r#"{"apiKey": "«abc»", "client_secret":"«d\"e»"} {\"password\": \"«pw»\"}"#,
        "password: «hunter22»\ndb.password = '«pw»' //registry.example.test/:_authToken=«abc»",
        "a «-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----» b",
        "«-----BEGIN PRIVATE KEY-----\\nMIIB»",
        "x\\n«eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln»",
    ];

    const ORDINARY: &[&str] = &[
        "git checkout 0123456789abcdef0123456789abcdef01234567 && mkdir -p a/b && sort --key=2",
        "the token: expired; password: required; let token = lexer.next(); if token == 1",
        "max_tokens=100 TOKEN_FILE=/a/b PWD=/tmp AUTH=false pass=3 key=value --password-stdin",
        "API_KEY=$API_KEY TOKEN=\"${T}\" -H \"Authorization: Bearer $TOKEN\"",
        "login --token <yours> --password --next",
        "Add --token flag to CLI",
        "Rename --password to --secret and drop the --api-key option.",
        "http://localhost:8080/@scope/a ssh://git@example.test:22/a http://[::1]:80/@b",
        "task-0123456789abcdefghijklmnop sk-learn-is-a-long-name-with-words",
        "hf_hub_download npm_config_cache",
        "the bearer of bad news; Token::Name; docker run -u 1000:1000 -p 80:80; psql -p 5432",
        "-----BEGIN CERTIFICATE----- é😀 \\ = : \" ://",
    ];

    #[test]
    fn secrets_go_and_the_rest_stays() {
        for case in SECRETS {
            let text = case.replace(['«', '»'], "");
            let between_secrets: Vec<&str> = case.split(['«', '»']).step_by(2).collect();
            let expected = between_secrets.join(MARK);
            assert_eq!(redact(&text), expected);
            assert!(!has_secret(&expected), "{expected}");
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in ORDINARY {
            assert_eq!(redact(text), *text);
        }
    }

    #[test]
    fn a_secret_that_passes_the_look_ahead_goes_whole() {
        let filler = "a1".repeat(LOOK_AHEAD_BYTES);
        for length in LOOK_AHEAD_BYTES - 16..LOOK_AHEAD_BYTES + 24 {
            let long = &filler[..length];
            let quoted = format!("A_SECRET='{long} b' c");
            assert_eq!(redact(&quoted), "A_SECRET='[REDACTED]' c");
            let web_token = format!("eyJhbGciOiJ.eyJ{long}.{long} c");
            assert_eq!(redact(&web_token), "[REDACTED] c");
            let key = format!("-----BEGIN PRIVATE KEY-----\n{long}\n-----END PRIVATE KEY----- c");
            assert_eq!(redact(&key), "[REDACTED] c");
        }
    }

    #[test]
    fn no_prefix_of_a_text_panics() {
        let text = "é a://é:é@é password=\"é\\é\" --token é Authorization: é \
                    -----BEGIN PRIVATE KEY-----é-----END \\né";
        for (end, _) in text.char_indices() {
            assert!(redact(&text[..end]).len() < 2 * text.len());
        }
    }
}
