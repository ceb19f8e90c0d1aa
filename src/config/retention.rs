//! How long what old sessions leave behind is kept.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::text::time::{self, Timestamp};

/// Hosts let a session be resumed for about this long.
const DEFAULT_FOR_BOOKKEEPING: Duration = time::days(30);

/// Anything shorter would hit sessions that are still open, and `6m` may well be meant as months.
const MIN_DURATION: Duration = time::days(1);

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    /// What hooks remember of a session, and the caches of a job. None of it is the user's.
    pub bookkeeping: KeptFor,
    /// Whole jobs, with their pins.
    pub jobs: KeptFor,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            bookkeeping: KeptFor::Unused(DEFAULT_FOR_BOOKKEEPING),
            jobs: KeptFor::Ever,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptFor {
    Ever,
    /// It goes once it has not been written to for this long.
    Unused(Duration),
}

impl KeptFor {
    /// What was last written by this time has expired.
    pub fn cutoff(self, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Ever => None,
            Self::Unused(duration) => Some(now.minus(duration)),
        }
    }

    fn parse(text: &str) -> Option<Self> {
        if text == "forever" {
            return Some(Self::Ever);
        }
        match time::parse_duration(text) {
            Ok(duration) if duration >= MIN_DURATION => Some(Self::Unused(duration)),
            _ => None,
        }
    }
}

impl<'de> Deserialize<'de> for KeptFor {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let expected =
            "expected \"forever\", or a duration of at least a day, such as \"90d\" or \"12w\"";
        let text = String::deserialize(deserializer).unwrap_or_default();
        Self::parse(&text).ok_or_else(|| D::Error::custom(expected))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_retention_is_forever_or_at_least_a_day() {
        let cases = [
            ("forever", Some(KeptFor::Ever)),
            ("24h", Some(KeptFor::Unused(time::days(1)))),
            ("2w", Some(KeptFor::Unused(time::days(14)))),
            ("6m", None),
            ("0", None),
            ("30", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(KeptFor::parse(text), expected, "{text:?}");
        }
    }
}
