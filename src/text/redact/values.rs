//! What a value looks like by itself: a stand-in, a piece of code, a password or a random key.

use super::MARK;
use super::spelling::is_scrambled;
use super::words::{is_among, pieces};

/// A shorter value is more likely a number or a variable than a password.
const MIN_PASSWORD_BYTES: usize = 6;
/// Fewer characters or pieces than these show too little to be called random.
const MIN_RANDOM_BYTES: usize = 8;
const MIN_RANDOM_PIECES: usize = 4;
/// The pieces of a name are words. Those of a random text average under this, in tenths of a byte.
const MAX_RANDOM_PIECE_TENTHS: usize = 25;
/// Words have more vowels than one in this many letters.
const MIN_BYTES_PER_VOWEL: usize = 5;
/// Keys that programs make are at least this long.
const MIN_KEY_BYTES: usize = 16;
/// A number that ends a word, as in `item01` or `spring2024`, has at most this many digits.
const MAX_SUFFIX_DIGITS: usize = 4;
const MAX_EXTENSION_BYTES: usize = 5;

/// What people add to a password to make it pass a check. Names do not have these.
const PASSWORD_SYMBOLS: [char; 9] = ['!', '@', '#', '$', '%', '^', '&', '*', '~'];

/// Words that have one of these among them tell the reader to put a secret in their place.
const STAND_INS: &str = "your yours here changeme change replace replaceme placeholder redacted \
    example dummy todo tbd fixme insert masked hidden omitted removed";

/// These say what a setting is like, as in `AUTH=false` and `password: string`.
const SETTINGS: &str = "true false null none nil undefined yes no on off empty blank unset \
    required optional enabled disabled default auto always never string str text int integer \
    number bool boolean bytes any object varchar char read write include omit same-origin \
    inherit missing invalid valid expired wrong incorrect correct unchanged set ok n/a unknown \
    bearer basic env prompt ask stdin file keyring weak strong same different";

/// These are written with digits, and are often named beside a password or a key.
const TECHNICAL_TERMS: &str = "sha md base utf oauth argon pbkdf ed aes rsa hs rs es ps x tls ssl \
    http ipv int uint float u i f v pkcs rfc cve iso fido auth ec s k p secp curve chacha poly \
    blake crc win log python py node h arm amd saml ntlmv uuidv sigv latin cp fips pr";

/// Whether `value` only refers to a secret or stands for one. That is worth showing.
pub fn is_placeholder(value: &str) -> bool {
    // The mark counts even without its end, in case a cut took that.
    value.starts_with(MARK.trim_end_matches(']'))
        || MARK.starts_with(value.trim_end_matches('…'))
        || is_template(value)
        || is_masked(value)
        || is_shell_expansion(value)
        || (is_made_of_words(value) && pieces(value).any(|piece| is_among(piece, STAND_INS)))
}

fn is_template(value: &str) -> bool {
    let openings = [
        "{{", "#{", "%(", "%{", "<%", "op://", "vault:", "arn:", "ENC[", "!vault",
    ];
    if openings.iter().any(|opening| value.starts_with(opening)) || matches!(value, "%s" | "%v") {
        return true;
    }
    let Some(inside) = value.strip_prefix(['<', '{', '[', '%', '(']) else {
        return false;
    };
    let name = inside.trim_end_matches(['>', '}', ']', '%', ')']);
    (value.starts_with('<') && value.ends_with('>')) || name.split(' ').all(is_made_of_words)
}

/// `****`, `xxxx`, or a vendor's prefix with such a rest.
fn is_masked(value: &str) -> bool {
    let shown = value.trim_end_matches(['*', '.', '…', '•', 'x', 'X', '-', '_']);
    let mask = &value[shown.len()..];
    let is_long_mask = mask.len() >= "...".len() && (shown.is_empty() || is_made_of_words(shown));
    is_long_mask || (shown.is_empty() && !has_letter(mask))
}

/// `$name`, `${…}` or `$(…)`. With digits among small letters, `$…` may well be a password.
fn is_shell_expansion(value: &str) -> bool {
    let Some(name) = value.trim_start_matches('\\').strip_prefix('$') else {
        return false;
    };
    let is_in_capitals = name
        .bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    name.starts_with(['{', '(']) || is_in_capitals || (is_made_of_words(name) && !has_digit(name))
}

pub fn is_setting(value: &str) -> bool {
    is_among(value, SETTINGS)
}

/// Whether `value` says where a secret is: it is a file's path or an address, also of email.
pub fn is_location(value: &str) -> bool {
    if value.contains("://") {
        return true;
    }
    let path = value.trim_start_matches(['@', '~']);
    let is_path = path.starts_with(['/', '.']) || path.contains(":\\") || has_extension(path);
    let has_odd_symbol = path.contains(['!', '#', '$', '^', '&']) && !path.contains('/');
    is_path && !has_odd_symbol && !path.split(['/', '\\']).any(is_mixed_random)
}

fn has_extension(value: &str) -> bool {
    let Some((_, extension)) = value.rsplit_once('.') else {
        return false;
    };
    let extension = extension.split(':').next().unwrap_or_default();
    (1..=MAX_EXTENSION_BYTES).contains(&extension.len())
        && (!has_digit(extension) || is_among(extension, "p8 p12 b64 mp3 mp4 ps1 bz2"))
        && extension.starts_with(|first: char| first.is_ascii_lowercase())
        && !extension.contains(|letter: char| !letter.is_ascii_alphanumeric())
        && !extension.contains(|letter: char| letter.is_ascii_uppercase())
}

/// Whether `value` is a call, an index, a type or a field, such as `env["KEY"]` or `args.token`.
pub fn is_expression(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '@', ':']);
    let head_end = value.find(['(', '[', '<', '{', '?']);
    let head = value[..head_end.unwrap_or(value.len())].trim_end_matches('!');
    if head.is_empty() {
        return !value.split(['(', '[', '<', '{']).any(is_random);
    }
    let has_field = head.contains('.') || head.contains("::") || head.contains("->");
    let has_brackets = head_end.is_some_and(|end| !value[end..].starts_with('?'));
    // After its closing bracket, code goes on with punctuation.
    let after_brackets = value.rsplit_once([')', ']']).map_or("", |(_, rest)| rest);
    if after_brackets.starts_with(char::is_alphanumeric) {
        return false;
    }
    let names_are_words = head.split("->").all(is_made_of_words);
    if has_field && has_brackets {
        return !is_mixed_random(head);
    }
    names_are_words && (has_brackets || (has_field && !ends_in_number(head)))
}

fn ends_in_number(value: &str) -> bool {
    value.ends_with(|last: char| last.is_ascii_digit())
}

/// Whether `value` is a name that someone composed, such as `customer_id` or `deps-v3-linux`.
pub fn is_made_of_words(value: &str) -> bool {
    !value.is_empty() && value.split(['_', '-', '.', '/', ':']).all(is_word)
}

/// Letters, a number, or letters and then a short number.
fn is_word(part: &str) -> bool {
    let letters = part.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_plain = letters.bytes().all(|byte| byte.is_ascii_alphabetic())
        && (letters.is_empty() || part.len() - letters.len() <= MAX_SUFFIX_DIGITS);
    (is_plain || is_technical(part)) && !is_random(part)
}

/// A word whose digits belong to a standard's name or to a quantity: `Argon2id`, `256bit`.
fn is_technical(part: &str) -> bool {
    let pieces: Vec<&str> = pieces(part).collect();
    if pieces.concat() != part {
        return false;
    }
    if let [number, unit] = pieces[..]
        && is_number(number)
    {
        return unit.len() <= "bytes".len();
    }
    let mut numbers = 0;
    for (index, piece) in pieces.iter().enumerate() {
        if !is_number(piece) {
            continue;
        }
        numbers += 1;
        if index == 0 || !is_among(pieces[index - 1], TECHNICAL_TERMS) {
            return false;
        }
    }
    // In `s3cret` the digit stands for a letter, and in `S3Client` it does not.
    let goes_on_in_word = matches!(pieces[..], [.., letter, _, rest]
        if letter.len() == 1 && rest.len() > 2 && rest.starts_with(char::is_lowercase));
    numbers > 0 && numbers <= 2 && !goes_on_in_word
}

pub fn is_number(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_digit())
}

/// `^1.2.0`, as a list of dependencies gives it to a package whose name has `token` in it.
pub fn is_version(value: &str) -> bool {
    value.contains('.')
        && value
            .trim_start_matches(['^', '~'])
            .split('.')
            .all(is_number)
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

fn has_letter(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_alphabetic())
}

fn has_both_cases(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_lowercase())
        && value.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// Whether letters and digits follow each other as they do by chance, and not as in words.
pub fn is_random(value: &str) -> bool {
    if is_scrambled(value) {
        return true;
    }
    let mut count = 0;
    let mut bytes = 0;
    for piece in pieces(value) {
        count += 1;
        bytes += piece.len();
    }
    // A short name such as `getUrlById` has pieces as small as those of chance, but more vowels.
    let vowels = value.bytes().filter(|byte| b"aeiouAEIOU".contains(byte));
    let min_bytes = if has_digit(value) || vowels.count() * MIN_BYTES_PER_VOWEL < bytes {
        MIN_RANDOM_BYTES
    } else {
        MIN_KEY_BYTES
    };
    bytes >= min_bytes
        && count >= MIN_RANDOM_PIECES
        && bytes * 10 <= count * MAX_RANDOM_PIECE_TENTHS
        && has_letter(value)
}

/// Random, and in both letter cases, which hashes and UUIDs never are.
pub fn is_mixed_random(value: &str) -> bool {
    has_both_cases(value.trim_start_matches("0x")) && is_random(value) && !is_made_of_words(value)
}

pub fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Whether `value` looks like a key that a program made.
pub fn is_key_like(value: &str) -> bool {
    let is_long = value.len() >= MIN_KEY_BYTES && has_digit(value) && has_letter(value);
    // Composed keys end in a hash, as in `deps-linux-3f786850`.
    let word_count = value
        .split(['-', ':', '/'])
        .filter(|part| part.len() > 2 && !has_digit(part) && is_word(part))
        .count();
    let is_composed = word_count >= 2 && !value.split(['-', ':', '/']).any(is_mixed_random);
    (is_long || is_mixed_random(value))
        && is_literal(value)
        && !is_made_of_words(value)
        && !is_composed
}

/// Whether `value` looks like a password that a person chose, or like a key.
pub fn is_password_like(value: &str) -> bool {
    if value.len() < MIN_PASSWORD_BYTES || !has_letter(value) || !is_literal(value) {
        return false;
    }
    if value.trim_end_matches('!').contains(PASSWORD_SYMBOLS) {
        return true;
    }
    let mut parts = value.split(['_', '-', '.', '/', ':', '=', '+', ',']);
    parts
        .any(|part| is_random(part) || (has_digit(part) && has_letter(part) && !is_technical(part)))
}

/// Whether `value` is so unlike any name that a hint of a password nearby is enough.
pub fn is_plainly_password(value: &str) -> bool {
    let numbers = pieces(value).filter(|piece| is_number(piece)).count();
    let has_symbol = value.contains(['!', '#', '$', '@']) && !value.contains(['.', '/']);
    value.len() >= MIN_RANDOM_BYTES
        && is_password_like(value)
        && !is_made_of_words(value)
        && has_both_cases(value.trim_start_matches("0x"))
        && (numbers >= 2 || (numbers == 1 && has_symbol))
}

/// Words with a capital and a number at the end, as rules for passwords make people write them.
pub fn is_dressed_up(value: &str) -> bool {
    value.starts_with(char::is_uppercase)
        && has_both_cases(value)
        && ends_in_number(value)
        && is_password_like(value)
}

/// Words that marks join, as in `prod-db-2`. Such a value names a thing.
pub fn is_slug(value: &str) -> bool {
    is_made_of_words(value) && value.contains(['_', '-', '/', ':']) && !is_dressed_up(value)
}

fn is_literal(value: &str) -> bool {
    !value.contains(char::is_whitespace)
        && !value.starts_with("--")
        && !is_location(value)
        && !is_expression(value)
        && !is_placeholder(value)
        && !is_time(value)
}

/// `2025-03-01T10:00:00Z`, whose letters and digits alternate as a key's do.
fn is_time(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"-:.+TZ".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_told_from_a_name_and_a_key_from_both() {
        let cases = [
            ("hunter22", true, false),
            ("s3cret", true, false),
            ("p@ssword", true, false),
            ("Zq4fakeLm82xTr71", true, true),
            ("0123fa4e9b7c4d21a8e5", true, true),
            ("customer_id", false, false),
            ("Argon2id", false, false),
            ("SHA-256", false, false),
            ("deps-v3-linux", false, false),
            ("keys/id2.pem", false, false),
            ("sha256(x)", false, false),
            ("2025-03-01T10:00:00Z", false, false),
        ];
        for (value, is_password, is_key) in cases {
            assert_eq!(is_password_like(value), is_password, "{value}");
            assert_eq!(is_key_like(value), is_key, "{value}");
        }
    }
}
