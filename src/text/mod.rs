//! Text helpers that know nothing about stores: decoding, safe rendering, budgets and times.

pub mod budget;
pub mod decode;
pub mod file;
pub mod hidden;
pub mod instructions;
pub mod json;
pub mod jsonc;
pub mod normal;
pub mod page;
pub mod phrase;
pub mod pieces;
pub mod question;
pub mod quote;
pub mod redact;
pub mod replies;
pub mod safe;
pub mod sentences;
pub mod terms;
pub mod time;

use sha2::{Digest, Sha256};
use twox_hash::XxHash3_64;

/// A longer run of digits is a timestamp or a hash, and adding to it could overflow.
const MAX_NUMBER_DIGITS: usize = 15;

/// The first 48 bits of the SHA-256 of `bytes`, which print as 12 hex digits.
pub fn short_hash(bytes: &[u8]) -> u64 {
    let mut big_endian = [0; 8];
    big_endian[2..].copy_from_slice(&Sha256::digest(bytes)[..6]);
    u64::from_be_bytes(big_endian)
}

/// A quick hash for caches and tables, where nobody gains by making two texts collide.
pub fn fast_hash(bytes: impl AsRef<[u8]>) -> u64 {
    XxHash3_64::oneshot(bytes.as_ref())
}

/// A number with its noun: `1 entry`, `2 entries`.
pub fn count(number: u64, singular: &str) -> String {
    if number == 1 {
        return format!("1 {singular}");
    }
    match singular.strip_suffix('y') {
        // After a vowel the `y` stays, as in `days`.
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{number} {stem}ies"),
        _ => format!("{number} {singular}s"),
    }
}

/// A number of bytes in the largest unit that it fills: `512 B`, `1.5 MiB`.
pub fn size(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    if bytes < 1024 {
        return format!("{bytes} B");
    }
    let power = bytes.ilog(1024);
    let amount = bytes as f64 / 1024u64.pow(power) as f64;
    format!("{amount:.1} {}", UNITS[power as usize])
}

/// Splits the decimal number off the front of `text`.
pub fn leading_number(text: &str) -> Option<(u64, &str)> {
    // This runs for every entry of a scan, so it reads each digit only once.
    let mut number = 0;
    let mut digit_count = 0;
    for digit in text.bytes().take_while(u8::is_ascii_digit) {
        if digit_count == MAX_NUMBER_DIGITS {
            return None;
        }
        number = number * 10 + u64::from(digit - b'0');
        digit_count += 1;
    }
    (digit_count > 0).then(|| (number, &text[digit_count..]))
}

/// Displays the variants of enums by their names on the command line.
macro_rules! display_by_name {
    ($($kind:ty),*) => {$(
        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match clap::ValueEnum::to_possible_value(self) {
                    Some(value) => f.write_str(value.get_name()),
                    None => Ok(()),
                }
            }
        }
    )*};
}
pub(crate) use display_by_name;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_noun_agrees_with_its_number() {
        let cases = [
            (0, "pin", "0 pins"),
            (1, "entry", "1 entry"),
            (2, "entry", "2 entries"),
            (2, "day", "2 days"),
        ];
        for (number, singular, expected) in cases {
            assert_eq!(count(number, singular), expected);
        }
    }

    #[test]
    fn a_size_takes_the_largest_unit_that_it_fills() {
        let cases = [
            (0, "0 B"),
            (1023, "1023 B"),
            (1024, "1.0 KiB"),
            (3 << 19, "1.5 MiB"),
            (u64::MAX, "16.0 EiB"),
        ];
        for (bytes, expected) in cases {
            assert_eq!(size(bytes), expected);
        }
    }

    #[test]
    fn a_leading_number_has_one_to_fifteen_digits() {
        let cases = [
            ("12. x", Some((12, ". x"))),
            ("007", Some((7, ""))),
            ("999999999999999", Some((999_999_999_999_999, ""))),
            ("1000000000000000", None),
            ("-1", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(leading_number(text), expected, "{text}");
        }
    }
}
