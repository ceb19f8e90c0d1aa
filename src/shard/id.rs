//! The id of an entry. It is worked out from the line, so every writer's entries have one.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::error::{Error, Result};
use crate::text;

const HEX_DIGITS: usize = 12;

/// The first 12 hex digits of the SHA-256 of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId(u64);

impl EntryId {
    /// The id of a line, given without its ending.
    pub fn of(line: &[u8]) -> Self {
        Self(text::short_hash(line))
    }

    pub fn parse(typed: &str) -> Result<Self> {
        // `from_str_radix` alone would also take a sign, or fewer digits.
        if typed.len() == HEX_DIGITS
            && typed.bytes().all(|byte| byte.is_ascii_hexdigit())
            && let Ok(id) = u64::from_str_radix(typed, 16)
        {
            return Ok(Self(id));
        }
        let error = Error::invalid("an id is 12 hex digits, as `read --json` prints it");
        Err(error.with_tool_message("an id is 12 hex digits, as the action `read` gives it"))
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0HEX_DIGITS$x}", self.0)
    }
}

impl FromStr for EntryId {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        Self::parse(typed).map_err(|error| error.to_string())
    }
}

impl Serialize for EntryId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_exactly_twelve_hex_digits() {
        assert_eq!(EntryId::of(b"abc").to_string(), "ba7816bf8f01");
        let cases = [
            ("00000000aBcD", Some("00000000abcd")),
            ("abcd", None),
            ("0000000000abc", None),
            ("+0000000abcd", None),
            ("00000000abcg", None),
        ];
        for (typed, expected) in cases {
            let id = typed.parse::<EntryId>().map(|id| id.to_string());
            assert_eq!(id.ok().as_deref(), expected, "{typed}");
        }
    }
}
