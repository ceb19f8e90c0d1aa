//! Hiding secrets by their shape, and by what stands around them.
//!
//! Hooks run this on every tool call, so it is one pass over the words of a text, with no patterns
//! to compile. Each rule is asked whether a word is a secret or introduces one:
//!
//! - `tokens` knows vendors' prefixes, web tokens and webhooks, and `pem` knows private keys.
//! - `urls` knows passwords inside addresses, and `headers` those in the headers of HTTP.
//! - `assignments` knows values that are given to a name, and `prose` those in a sentence.
//! - `commands` knows how the programs in `programs` take a password.
//! - `nearby` knows what looks like a secret soon after one was spoken of.
//!
//! They share the judgements of `names`, `values` and `spelling`. It is a heuristic, whose rates
//! `rates` measures. A secret with no known shape and no telling word near it gets through.

mod assignments;
mod commands;
mod headers;
mod names;
mod nearby;
mod pem;
mod programs;
mod prose;
#[cfg(test)]
mod rates;
mod spelling;
mod tokens;
mod urls;
mod values;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use self::commands::Command;
use self::nearby::Hints;

pub const MARK: &str = "[REDACTED]";

/// A word is first judged by only this much of what follows it. Judging each by all the rest would
/// take quadratic time in text with no breaks.
const LOOK_AHEAD_BYTES: usize = 256;

/// A secret that lies across a cut is taken to begin within this. The largest private keys do.
const LONGEST_SECRET_BYTES: usize = 16 << 10;

/// `text` with every secret replaced by [`MARK`]. It is borrowed if there is none.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut secrets = Secrets::of(text).peekable();
    if secrets.peek().is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(with_marks(text, 0..text.len(), secrets))
}

/// Like [`redact`], for a message in which marks of Markdown may stand between a name and its value.
///
/// A line that hides a secret in this way loses its marks.
pub fn markdown(text: &str) -> String {
    let mut redacted = String::new();
    for line in redact(text).split_inclusive('\n') {
        let plain = line.replace('`', "").replace("**", "");
        match redact(&plain) {
            Cow::Owned(clean) if plain.len() < line.len() && clean != plain => redacted += &clean,
            _ => redacted += line,
        }
    }
    redacted
}

/// The `part` of `text`, with a mark for each of `secrets` that reaches into it.
fn with_marks(
    text: &str,
    part: Range<usize>,
    secrets: impl Iterator<Item = Range<usize>>,
) -> String {
    let mut redacted = String::new();
    let mut copied_to = part.start;
    for secret in secrets {
        if secret.end <= copied_to || secret.start >= part.end {
            continue;
        }
        // A rule that looks back may find what overlaps the secret before, and shares its mark.
        if secret.start >= copied_to || redacted.is_empty() {
            redacted.push_str(&text[copied_to..secret.start.max(copied_to)]);
            redacted.push_str(MARK);
        }
        copied_to = secret.end.min(part.end);
    }
    redacted + &text[copied_to..part.end]
}

/// What comes before `cut`, without the secrets that could no longer be known once it is cut.
pub fn before_cut(text: &str, cut: usize) -> String {
    with_marks(text, 0..cut, Secrets::around(text, cut))
}

/// What comes after `cut`, without the secrets that could no longer be known once it is cut.
pub fn after_cut(text: &str, cut: usize) -> String {
    with_marks(text, cut..text.len(), Secrets::around(text, cut))
}

pub fn may_name_secret(name: &str) -> bool {
    names::named(name).is_some()
}

pub fn has_secret(text: &str) -> bool {
    Secrets::of(text).next().is_some()
}

/// The places of a text's secrets, from its start on.
struct Secrets<'a> {
    text: &'a str,
    position: usize,
    /// No word that begins after this is looked at.
    last_start: usize,
    command: Command,
    hints: Hints,
}

impl Iterator for Secrets<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        while let Some(word) = words::next_word(self.text, self.position) {
            if word.start > self.last_start {
                break;
            }
            self.command.pass_gap(&self.text[self.position..word.start]);
            self.position = word.end;
            let secret = self.whole_secret_at(&word);
            self.command.pass_word(self.text, &word);
            self.hints.pass_word(&self.text[word]);
            if let Some(secret) = secret {
                self.position = self.position.max(secret.end);
                self.hints.pass_secret();
                return Some(secret);
            }
        }
        None
    }
}

impl<'a> Secrets<'a> {
    fn of(text: &'a str) -> Self {
        Self {
            text,
            position: 0,
            last_start: text.len(),
            command: Command::default(),
            hints: Hints::default(),
        }
    }

    /// Those that lie across `cut`, or have what gives them away on its other side.
    fn around(text: &'a str, cut: usize) -> Self {
        let earliest = text.floor_char_boundary(cut.saturating_sub(LONGEST_SECRET_BYTES));
        let before = &text[earliest..cut];
        let word_start = before.rfind([' ', '\n']).unwrap_or(0);
        let start = earliest + word_start.min(pem::open_block(before).unwrap_or(word_start));
        Self {
            position: text.floor_char_boundary(start.saturating_sub(LOOK_AHEAD_BYTES)),
            last_start: cut + LOOK_AHEAD_BYTES,
            ..Self::of(text)
        }
    }

    /// The secret that `word` is or introduces, however far it reaches.
    fn whole_secret_at(&self, word: &Range<usize>) -> Option<Range<usize>> {
        let text = self.text;
        let near_end = text.ceil_char_boundary((word.end + LOOK_AHEAD_BYTES).min(text.len()));
        let secret = self.secret_at(word, near_end)?;
        // A secret that reaches the limit may go on past it. Its end leaves out trailing marks.
        let unmarked = text[..near_end].trim_end_matches(words::CLOSING_MARKS);
        if near_end == text.len() || secret.end < unmarked.len() {
            return Some(secret);
        }
        // If the whole looks harmless, the line goes all the same, or it would be read once more
        // for each of its words.
        let whole = self.secret_at(word, text.len());
        Some(whole.unwrap_or_else(|| {
            secret.start..words::run_end(text, secret.end, |byte| byte != b'\n')
        }))
    }

    /// What the first rule that applies to `word` finds, looking no further than `limit`.
    fn secret_at(&self, word: &Range<usize>, limit: usize) -> Option<Range<usize>> {
        let near = &self.text[..limit];
        if near[..word.end].ends_with(MARK.trim_end_matches(']')) {
            return None;
        }
        let secret = tokens::token(near, word)
            .or_else(|| pem::private_key(near, word))
            // Only the `@` after a URL's password shows that it is one, so this has its own limit.
            .or_else(|| urls::url_secret(self.text, word))
            .or_else(|| self.command.secret_at(near, word))
            .or_else(|| assignments::assigned_secret(near, word))
            .or_else(|| urls::bare_address_password(near, word))
            .or_else(|| headers::bearer_token(near, word))
            .or_else(|| prose::secret_in_sentence(near, word))
            .or_else(|| self.hints.secret_at(near, word))?;
        if values::is_placeholder(&self.text[secret.clone()]) {
            return None;
        }
        Some(secret)
    }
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
        "https://hooks.slack.com/services/«T000/B000/a1B2»",
        "curl -H 'Authorization: Bearer «abc.def-1»' https://example.test",
        "curl -H \"X-Api-Key: «hunter»\" https://example.test",
        "curl -H \"authorization: «opaque»\" -H 'Cookie: «a=1; b=2»' -u admin:«pw» x",
        "curl -b '«session=1»' x",
        "send Bearer «abcdef0123456789abcdef» along",
        "DB_SECRET=«x» PGPASSWORD='«a b»' export API_KEY=\"«é»\"; SECRET_KEY_BASE=«1a» run",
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
        "cut… «MIIBx7fake9Qm2Lp7Rt4Vb8N\nc1Zd6WfK0==\n-----END PRIVATE KEY-----» b",
        "echo «pw» | docker login --password-stdin; sudo -S ls <<< '«pw»'",
        "The password for staging is «hunter22». Use «Sunfl0wer» as the password.",
        "[REDACTED] and then «h9Tq2LmZx8Vb4Nc7/d1Kf5Wg3Yj6Ps0Ua»",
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
