//! Times and durations, as users type and read them.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use chrono::{
    DateTime, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, TimeZone,
};
use serde::{Deserialize, Serialize};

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

    pub fn minus(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub_unsigned(duration.as_secs()))
    }

    pub fn plus(self, duration: Duration) -> Self {
        Self(self.0.saturating_add_unsigned(duration.as_secs()))
    }

    /// How long before `now` this was: `5m ago`.
    pub fn ago(self, now: Self) -> String {
        format!("{} ago", rough(now.0.saturating_sub(self.0)))
    }
}

/// A number of seconds in its largest useful unit: `45s`, `5m`, `23h`, `7d`, `3y`.
pub fn rough(seconds: i64) -> String {
    match seconds.max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m", s / 60),
        s @ ..172_800 => format!("{}h", s / 3600),
        s @ ..63_115_200 => format!("{}d", s / 86_400),
        s => format!("{}y", s / 31_557_600),
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(
            time.duration_since(SystemTime::UNIX_EPOCH)
                .map_or(0, |since| since.as_secs().cast_signed()),
        )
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

const UNITS: &[(&str, f64)] = &[
    ("ms", 0.001),
    ("s", 1.0),
    ("m", 60.0),
    ("h", 3600.0),
    ("d", 86_400.0),
    ("w", 604_800.0),
];

/// Keeps every sum of a time and a duration far from overflow.
const MAX_SECONDS: f64 = 1000.0 * 365.0 * 86_400.0;

/// Parses `90s`, `24h`, `7d`, `1h30m` or `0.5s`. A bare number has no obvious unit, so only `0` is taken.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let invalid =
        || "expected a duration such as 90s, 24h or 7d (units: ms, s, m, h, d, w)".to_owned();
    let mut rest = text.trim();
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut seconds = 0.0;
    loop {
        let digits = rest
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .ok_or_else(invalid)?;
        let number: f64 = rest[..digits].parse().map_err(|_| invalid())?;
        let (unit, scale) = UNITS
            .iter()
            .find(|(unit, _)| rest[digits..].starts_with(unit))
            .ok_or_else(invalid)?;
        seconds += number * scale;
        rest = rest[digits + unit.len()..].trim_start();
        if seconds > MAX_SECONDS {
            return Err("a duration may be at most 1000 years".to_owned());
        }
        if rest.is_empty() {
            return Ok(Duration::from_secs_f64(seconds));
        }
    }
}

/// A moment typed as a duration ago, or as an ISO date or time. Without a zone it is local time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Ago(Duration),
    At(Timestamp),
    /// A date alone, by its first second.
    Day(Timestamp),
}

impl When {
    pub fn resolve(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Ago(duration) => now.minus(duration),
            Self::At(time) | Self::Day(time) => time,
        }
    }

    /// As the end of a span, a date takes in all of its day.
    pub fn resolve_end(self, now: Timestamp) -> Timestamp {
        if let Self::Day(start) = self {
            Timestamp(start.0 + 86_399)
        } else {
            self.resolve(now)
        }
    }
}

impl FromStr for When {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let at = || {
            parse_iso(text).map(Timestamp).map(if text.contains(':') {
                Self::At
            } else {
                Self::Day
            })
        };
        parse_duration(text).ok().map(Self::Ago).or_else(at).ok_or_else(|| {
            "expected a duration ago (90s, 24h, 7d) or an ISO date or time (2026-01-31, 2026-01-31T09:00:00Z)"
                .to_owned()
        })
    }
}

fn parse_iso(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_uppercase().replacen(' ', "T", 1);
    // chrono would read 01-02-03 as a day in the year 1.
    super::leading_number(&text).filter(|(year, _)| *year >= 1000)?;
    let mut local = NaiveDate::parse_from_str(&text, "%Y-%m-%d")
        .ok()
        .map(|day| day.and_time(NaiveTime::MIN));
    for format in ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M"] {
        if let Ok(zoned) = DateTime::parse_from_str(&text, &format!("{format} %#z")) {
            return Some(zoned.timestamp());
        }
        local = local.or(NaiveDateTime::parse_from_str(&text, format).ok());
    }
    // A time that daylight saving skipped means the moment after the gap.
    let resolve = |time: NaiveDateTime| Local.from_local_datetime(&time).earliest();
    let time =
        resolve(local?).or_else(|| resolve(local?.checked_add_signed(TimeDelta::hours(1))?))?;
    Some(time.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        for (text, millis) in [
            ("90s", 90_000),
            ("1h30m", 5_400_000),
            ("0.5s", 500),
            (" 20ms", 20),
            ("0", 0),
        ] {
            assert_eq!(
                parse_duration(text),
                Ok(Duration::from_millis(millis)),
                "{text}"
            );
        }
        for text in [
            "",
            "5",
            "-1s",
            "s",
            "1x",
            "1mo",
            "1e3s",
            "99999999999999999999d",
            "1.2.3s",
            "é",
        ] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn zoned_times() {
        for text in [
            "2026-12-25T04:00:00Z",
            "2026-12-25 04:00z",
            "2026-12-25T05:00:00.25+01:00",
            "2026-12-25 05:00:00 +0100",
        ] {
            assert_eq!(
                text.parse(),
                Ok(When::At(Timestamp(1_798_171_200))),
                "{text}"
            );
        }
        for text in ["01/02/2026", "01-02-03", "2026-13-01", "yesterday", "2026"] {
            assert!(text.parse::<When>().is_err(), "{text}");
        }
    }
}
