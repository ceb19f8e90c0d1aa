//! What a name such as `DB_PASSWORD`, `--token` or `apiKey` says of its value.

use super::words::{is_among, pieces};

/// What a name says that its value is. The surer that is, the less the value must look like one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Named {
    /// A person chose it, so it may be any word.
    Password,
    /// A token or a key that grants access.
    Secret,
    /// Perhaps a secret: most keys are keys of a table, and `auth` is mostly a method.
    Doubtful,
}

/// These count at the end of a piece too, as in `PGPASSWORD`.
const PASSWORD_ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "passwort",
    "passe",
    "storepass",
    "keypass",
    "requirepass",
    "sshpass",
    "rootpw",
    "bindpw",
    "psk",
];
const SECRET_ENDINGS: &[&str] = &[
    "secret",
    "token",
    "apikey",
    "accesskey",
    "authkey",
    "bearer",
];

/// Alone, these are ordinary words or the current folder. They are sure only after another piece.
const SHORT_FOR_PASSWORD: &str = "pass pwd pw";

const DOUBTFUL: &str = "key auth credential credentials creds pat sig signature sessionid \
    jsessionid phpsessid masterauth salt pepper jwt appid";

/// One of these before `key` makes it a secret.
const SECRET_KEYS: &str = "api access account private signing encryption license master secret \
    auth subscription shared preshared";

/// One of these before `key` or `token` makes it something else.
const HARMLESS_KINDS: &str = "public pub publishable site host cache partition primary foreign \
    sort idempotency dedupe dedup routing row object lookup hash gpg pgp ssh issue project \
    unexpected eos bos pad unk sep cls mask next page continuation cancellation design";

/// These may follow the telling piece and change nothing, as in `SECRET_KEY_BASE`.
const NEUTRAL_ENDINGS: &str =
    "base value string prod production staging dev test old new b hex plain confirmation";

/// A name that ends in one of these holds something about a secret, as `TOKEN_FILE` does.
const ABOUT_A_SECRET: &str = "file path dir url uri name id ids count limit budget type kind stdin \
    length size ttl expiry env var header prompt field fd ref arn version fingerprint at sha";

/// Most words are no such name, and leave by this test, which allocates nothing.
pub fn may_be_name(word: &str) -> bool {
    let mut last_three = [0; 3];
    for byte in word.bytes() {
        last_three = [last_three[1], last_three[2], byte.to_ascii_lowercase()];
        match &last_three {
            b"pas" | b"sec" | b"tok" | b"key" | b"aut" | b"cre" | b"sig" | b"ssi" => return true,
            b"psk" | b"pat" | b"sal" | b"pep" | b"jwt" | b"ppi" | b"bea" | [_, b'p', b'w'] => {
                return true;
            }
            _ => {}
        }
    }
    false
}

/// What `name` says of its value, if anything.
pub fn named(name: &str) -> Option<Named> {
    if !may_be_name(name) {
        return None;
    }
    let mut parts: Vec<String> = pieces(name).map(str::to_ascii_lowercase).collect();
    while parts.last().is_some_and(|last| is_neutral(last)) {
        parts.pop();
    }
    let (last, earlier) = parts.split_last()?;
    let kind = earlier.last().map_or("", String::as_str);
    if is_among(last, ABOUT_A_SECRET) || (is_harmless_kind(kind) && is_among(last, "key token")) {
        return None;
    }
    if ends_in_any(last, PASSWORD_ENDINGS) {
        return Some(Named::Password);
    }
    if is_among(last, SHORT_FOR_PASSWORD) {
        let is_sure = !earlier.is_empty() || name.starts_with("--");
        return Some(if is_sure {
            Named::Password
        } else {
            Named::Doubtful
        });
    }
    if ends_in_any(last, SECRET_ENDINGS) || (last == "key" && is_secret_kind(kind)) {
        return Some(Named::Secret);
    }
    let has_telling_part = earlier
        .iter()
        .any(|part| ends_in_any(part, PASSWORD_ENDINGS) || ends_in_any(part, SECRET_ENDINGS));
    let is_doubtful = has_telling_part || is_among(last, DOUBTFUL) || is_joined_key(last);
    is_doubtful.then_some(Named::Doubtful)
}

/// Whether the word before `key` makes it a secret, as `API` does.
pub fn is_secret_kind(word: &str) -> bool {
    is_among(word, SECRET_KEYS)
}

/// Whether the word before `key` or `token` makes it no secret, as `cache` does.
pub fn is_harmless_kind(word: &str) -> bool {
    is_among(word, HARMLESS_KINDS)
}

pub fn is_short_for_password(name: &str) -> bool {
    is_among(name.trim_start_matches('-'), SHORT_FOR_PASSWORD)
}

/// `appkey` and `privkey`, but not the words that only end alike.
fn is_joined_key(part: &str) -> bool {
    part.ends_with("key") && !is_among(part, "monkey donkey turkey hockey whiskey hotkey pubkey")
}

/// Whether `value` is written as a variable that holds a secret would be, such as `db_password`.
pub fn is_variable_of_secret(value: &str) -> bool {
    let is_identifier = value
        .bytes()
        .all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    let last = pieces(value).last().unwrap_or_default();
    is_identifier && is_among(last, "password passwd pass pwd pw secret token key")
}

fn is_neutral(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_digit()) || is_among(part, NEUTRAL_ENDINGS)
}

fn ends_in_any(part: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| part.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_whether_it_holds_a_secret() {
        let cases = [
            ("PGPASSWORD", Some(Named::Password)),
            ("db_pass", Some(Named::Password)),
            ("PASS", Some(Named::Doubtful)),
            ("MYSQL_PWD", Some(Named::Password)),
            ("SECRET_KEY_BASE", Some(Named::Secret)),
            ("--token", Some(Named::Secret)),
            ("apiKey", Some(Named::Secret)),
            ("OPENAI_KEY", Some(Named::Doubtful)),
            ("SKIP_AUTH", Some(Named::Doubtful)),
            ("PWD", Some(Named::Doubtful)),
            ("TOKEN_FILE", None),
            ("PARTITION_KEY", None),
            ("max_tokens", None),
            ("--", None),
        ];
        for (name, expected) in cases {
            assert_eq!(named(name), expected, "{name}");
        }
    }
}
