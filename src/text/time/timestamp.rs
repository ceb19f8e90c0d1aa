//! A moment, as it is stored and as programs write it.

use std::fmt;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset, Local, NaiveDateTime, SecondsFormat, TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};

use super::duration::rough;

/// Seconds since the Unix epoch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(transparent)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// Reads the clock. Only front ends call this.
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// Reads an ISO time that a program wrote. Without a zone it is local time.
    pub fn from_iso(text: &str) -> Option<Self> {
        let zoned =
            DateTime::parse_from_rfc3339(text).or_else(|_| text.parse::<DateTime<FixedOffset>>());
        match zoned {
            Ok(time) => Some(Self(time.timestamp())),
            Err(_) => Self::from_local(text.parse().ok()?),
        }
    }

    /// Reads the date in an HTTP header, in its usual form or in either obsolete one.
    pub fn from_http_date(text: &str) -> Option<Self> {
        if let Ok(time) = DateTime::parse_from_rfc2822(text) {
            return Some(Self(time.timestamp()));
        }
        let time = ["%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"]
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(text, format).ok())?;
        Some(Self(time.and_utc().timestamp()))
    }

    /// A time on the local clock. One that daylight saving skipped means the moment after the gap.
    pub(super) fn from_local(time: NaiveDateTime) -> Option<Self> {
        let zoned = Local.from_local_datetime(&time).earliest().or_else(|| {
            let after_gap = time.checked_add_signed(TimeDelta::hours(1))?;
            Local.from_local_datetime(&after_gap).earliest()
        })?;
        Some(Self(zoned.timestamp()))
    }

    /// What the local clock shows, unless the time is millennia away, as a damaged one may be.
    pub(super) fn to_local(self) -> Option<NaiveDateTime> {
        const MAX_SECONDS: u64 = 1 << 37;
        if self.0.unsigned_abs() >= MAX_SECONDS {
            return None;
        }
        let time = DateTime::from_timestamp(self.0, 0)?;
        Some(time.with_timezone(&Local).naive_local())
    }

    /// The local time in a `strftime` format that names no zone. It is empty for an absurd time.
    pub fn format_local(self, format: &str) -> String {
        match self.to_local() {
            Some(time) => time.format(format).to_string(),
            None => String::new(),
        }
    }

    /// The same moment, if the number turns out to be in milli-, micro- or nanoseconds.
    pub fn in_seconds(self) -> Self {
        // As seconds this is the year 5138, and as milliseconds 1973.
        const MAX_SECONDS: i64 = 100_000_000_000;
        let mut number = self.0;
        while number >= MAX_SECONDS {
            number /= 1000;
        }
        Self(number)
    }

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub_unsigned(duration.as_secs()))
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add_unsigned(duration.as_secs()))
    }

    /// It is negative if `earlier` is in fact later.
    pub fn seconds_since(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }

    /// How long before `now` this was: `5m ago`.
    pub fn ago(self, now: Self) -> String {
        format!("{} ago", rough(now.seconds_since(self)))
    }
}

/// The milliseconds since the Unix epoch of a time such as `2026-01-31T09:00:00.250Z`.
pub fn rfc3339_millis(text: &str) -> Option<i64> {
    let time = DateTime::parse_from_rfc3339(text).ok()?;
    Some(time.timestamp_millis())
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let since_epoch = time
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        Self(since_epoch.as_secs().cast_signed())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match DateTime::from_timestamp(self.0, 0) {
            Some(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::Secs, true)),
            None => self.0.fmt(f),
        }
    }
}
