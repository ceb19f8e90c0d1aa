//! Days, months and years of the calendar, which have no time zone of their own.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Days, FixedOffset, Months, NaiveDate, NaiveTime, TimeDelta};

use super::timestamp::Timestamp;

/// A date, written `2026-01-31`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(pub(super) NaiveDate);

impl Day {
    /// The date on the local clock.
    pub fn local(time: Timestamp) -> Self {
        Self(time.to_local().unwrap_or_default().date())
    }

    /// The date in a zone such as `+0530`, or in UTC if that is none.
    pub fn in_zone(time: Timestamp, zone: &str) -> Self {
        let utc = DateTime::from_timestamp(time.0, 0).unwrap_or_default();
        match zone.parse::<FixedOffset>() {
            Ok(zone) => Self(utc.with_timezone(&zone).date_naive()),
            Err(_) => Self(utc.date_naive()),
        }
    }

    /// Its first second on the local clock.
    pub fn start(self) -> Timestamp {
        Timestamp::from_local(self.0.and_time(NaiveTime::MIN))
            .unwrap_or_else(|| self.start_in_utc())
    }

    pub fn start_in_utc(self) -> Timestamp {
        Timestamp(self.0.and_time(NaiveTime::MIN).and_utc().timestamp())
    }

    /// A day that is so many later, or earlier if `count` is negative.
    pub fn plus_days(self, count: i32) -> Self {
        let moved = self.0.checked_add_signed(TimeDelta::days(count.into()));
        Self(moved.unwrap_or(self.0))
    }
}

impl FromStr for Day {
    type Err = chrono::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        NaiveDate::parse_from_str(text, "%Y-%m-%d").map(Self)
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A whole year, month or day, written `2026`, `2026-01` or `2026-01-31`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    first_day: Day,
    length: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Length {
    Year,
    Month,
    Day,
}

impl Period {
    pub fn parse(text: &str) -> Option<Self> {
        // chrono would read 01-02-03 as a day in the year 1.
        let year = text.split('-').next()?;
        if year.len() != 4 || !year.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let (length, missing_parts) = match text.matches('-').count() {
            0 => (Length::Year, "-01-01"),
            1 => (Length::Month, "-01"),
            _ => (Length::Day, ""),
        };
        let first_day = format!("{text}{missing_parts}").parse().ok()?;
        Some(Self { first_day, length })
    }

    pub fn first_day(self) -> Day {
        self.first_day
    }

    /// The first day after it.
    pub fn next_day(self) -> Day {
        let first = self.first_day.0;
        let next = match self.length {
            Length::Year => first.checked_add_months(Months::new(12)),
            Length::Month => first.checked_add_months(Months::new(1)),
            Length::Day => first.checked_add_days(Days::new(1)),
        };
        Day(next.unwrap_or(first))
    }
}

impl From<Day> for Period {
    fn from(first_day: Day) -> Self {
        Self {
            first_day,
            length: Length::Day,
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = match self.length {
            Length::Year => "%Y",
            Length::Month => "%Y-%m",
            Length::Day => "%Y-%m-%d",
        };
        self.first_day.0.format(format).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_period_reaches_to_the_next() {
        let cases = [
            ("2024", "2025-01-01"),
            ("2024-02", "2024-03-01"),
            ("2024-12-31", "2025-01-01"),
        ];
        for (text, next_day) in cases {
            let period = Period::parse(text).unwrap();
            assert_eq!(period.to_string(), text);
            assert_eq!(period.next_day().to_string(), next_day);
        }
    }

    #[test]
    fn the_zone_decides_the_day() {
        let time = Timestamp::from_iso("2026-01-31T20:00:00Z").unwrap();
        assert_eq!(Day::in_zone(time, "+0530").to_string(), "2026-02-01");
        assert_eq!(Day::in_zone(time, "none").to_string(), "2026-01-31");
    }
}
