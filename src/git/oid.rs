//! An object's id, which is safe to hand to git as an argument.

use std::ffi::OsStr;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Git abbreviates no id to fewer digits than this.
pub const MIN_ID_DIGITS: usize = 4;

const SHA1_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

/// A whole SHA-1 or SHA-256, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Oid(String);

impl Oid {
    /// Spells the bytes of a hash in hexadecimal.
    pub fn from_raw(bytes: &[u8]) -> Self {
        Self(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// As `git rev-list` takes a commit whose history is to be left out.
    pub fn excluded(&self) -> String {
        format!("^{self}")
    }
}

impl TryFrom<String> for Oid {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_hex = text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if is_hex && matches!(text.len(), SHA1_DIGITS | SHA256_DIGITS) {
            Ok(Self(text))
        } else {
            Err("not an object id")
        }
    }
}

impl FromStr for Oid {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl AsRef<OsStr> for Oid {
    fn as_ref(&self) -> &OsStr {
        self.0.as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_hash_in_lower_case_is_an_id() {
        let cases = [
            ("a".repeat(40), true),
            ("0".repeat(64), true),
            ("a".repeat(39), false),
            ("A".repeat(40), false),
            ("-".repeat(40), false),
        ];
        for (text, is_id) in cases {
            assert_eq!(text.parse::<Oid>().is_ok(), is_id, "{text}");
        }
    }
}
