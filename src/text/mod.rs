//! Text helpers that know nothing about stores: decoding, safe rendering, budgets and times.

pub mod budget;
pub mod decode;
pub mod file;
pub mod json;
pub mod page;
pub mod phrase;
pub mod quote;
pub mod redact;
pub mod safe;
pub mod terms;
pub mod time;

use sha2::{Digest, Sha256};
use twox_hash::XxHash3_64;

/// The first 48 bits of the SHA-256 of `bytes`.
pub fn short_hash(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)[..6]
        .iter()
        .fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

/// A quick hash for caches and tables, where nobody gains by making two texts collide.
pub fn fast_hash(bytes: impl AsRef<[u8]>) -> u64 {
    XxHash3_64::oneshot(bytes.as_ref())
}

/// `1 entry`, `2 entries`.
pub fn count(n: u64, singular: &str) -> String {
    match singular.strip_suffix('y') {
        _ if n == 1 => format!("1 {singular}"),
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{n} {stem}ies"),
        _ => format!("{n} {singular}s"),
    }
}

/// `512 B`, `1.5 MiB`.
pub fn size(bytes: u64) -> String {
    match bytes.checked_ilog2().unwrap_or(0) / 10 {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / (1u64 << (10 * power)) as f64)
        }
    }
}

/// Splits the decimal number off the front of `text`.
pub fn leading_number(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    // A longer run is a timestamp or a hash, and adding to it could overflow.
    if digits > 15 {
        return None;
    }
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// Displays the variants of enums by their names on the command line.
macro_rules! display_by_name {
    ($($kind:ty),*) => {$(
        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                clap::ValueEnum::to_possible_value(self).map_or(Ok(()), |value| f.write_str(value.get_name()))
            }
        }
    )*};
}
pub(crate) use display_by_name;
