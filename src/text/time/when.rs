//! The one grammar for a time that a user types, as in `--since`.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use chrono::{DateTime, NaiveDateTime};

use super::calendar::{Day, Period};
use super::duration::parse_duration;
use super::relative::Relative;
use super::timestamp::Timestamp;

const EXPECTED: &str = "expected a duration ago (90s, 24h, 7d) or an ISO date or time \
                        (2026-01-31, 2026-01-31T09:00:00Z)";

const USUAL_YEARS: RangeInclusive<u32> = 1900..=2100;

/// A moment, or a whole day, month or year. Without a zone it is local time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// `90s`, `7d`
    Ago(Duration),
    /// `2026-01-31T09:00:00Z`
    At(Timestamp),
    /// `2026`, `2026-01`, `2026-01-31`
    During(Period),
    /// `2 years ago`, `last friday`, `yesterday`
    InWords(Relative),
}

impl When {
    /// Reads a time for a caller that counts in whole days. A date then means that very day,
    /// whatever time or zone follows it.
    pub fn parse_period(text: &str, now: Timestamp) -> Option<Period> {
        let text = text.trim();
        if let Some(period) = Period::parse(text) {
            return Some(period);
        }
        if let Some((date, _)) = text.split_once(['T', ' '])
            && let Ok(day) = date.parse::<Day>()
            && Period::parse(date).is_some()
        {
            return Some(day.into());
        }
        let when: Self = text.parse().ok()?;
        Some(
            when.period(now)
                .unwrap_or_else(|| Day::local(when.moment(now)).into()),
        )
    }

    /// Its first second.
    pub fn resolve(self, now: Timestamp) -> Timestamp {
        match self.period(now) {
            Some(period) => period.first_day().start(),
            None => self.moment(now),
        }
    }

    /// Its last second. As the end of a span, a date takes in all of its day.
    pub fn resolve_end(self, now: Timestamp) -> Timestamp {
        match self.period(now) {
            Some(period) => period.next_day().start().minus(Duration::from_secs(1)),
            None => self.moment(now),
        }
    }

    /// The day, month or year that it names, unless it names a moment.
    fn period(self, now: Timestamp) -> Option<Period> {
        match self {
            Self::During(period) => Some(period),
            Self::InWords(words) if words.is_whole_day => Some(Day::local(self.moment(now)).into()),
            _ => None,
        }
    }

    /// A moment within it.
    fn moment(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Ago(duration) => now.minus(duration),
            Self::At(time) => time,
            Self::During(period) => period.first_day().start(),
            Self::InWords(words) => moment_in_words(words, now).unwrap_or(now),
        }
    }
}

fn moment_in_words(words: Relative, now: Timestamp) -> Option<Timestamp> {
    if let Some(seconds) = words.fixed_seconds() {
        return Some(Timestamp(now.0.saturating_sub(seconds)));
    }
    let then = words.before(now.to_local()?)?;
    Timestamp::from_local(then)
}

impl FromStr for When {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Ok(duration) = parse_duration(text) {
            Ok(Self::Ago(duration))
        } else if let Some(period) = Period::parse(text)
            && !is_bare_count(text)
        {
            Ok(Self::During(period))
        } else if let Some(time) = parse_date_and_time(text) {
            Ok(Self::At(time))
        } else if let Some(words) = Relative::parse(text) {
            Ok(Self::InWords(words))
        } else {
            Err(EXPECTED.to_owned())
        }
    }
}

/// Whether a number such as `3600` is more likely a duration without its unit than a year.
fn is_bare_count(text: &str) -> bool {
    text.parse::<u32>()
        .is_ok_and(|number| !USUAL_YEARS.contains(&number))
}

fn parse_date_and_time(text: &str) -> Option<Timestamp> {
    let text = text.to_ascii_uppercase();
    let (date, time) = text.split_once(['T', ' '])?;
    Period::parse(date)?;
    let mut time = time.replace("UTC", "Z").replace("GMT", "Z");
    // chrono takes no hour without its minutes.
    if !time.is_empty() && time.bytes().all(|byte| byte.is_ascii_digit()) {
        time += ":00";
    }
    let text = format!("{date}T{time}");
    for format in [
        "%Y-%m-%dT%H:%M:%S%.f",
        "%Y-%m-%dT%H:%M",
        "%Y-%m-%dT%I:%M %p",
    ] {
        if let Ok(zoned) = DateTime::parse_from_str(&text, &format!("{format} %#z")) {
            return Some(Timestamp(zoned.timestamp()));
        }
        if let Ok(local) = NaiveDateTime::parse_from_str(&text, format) {
            return Timestamp::from_local(local);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2026-12-25T04:00:00Z
    const NOW: Timestamp = Timestamp(1_798_171_200);

    #[test]
    fn a_time_may_have_any_usual_spelling() {
        for text in [
            "2026-12-25T04:00:00Z",
            "2026-12-25 04:00z",
            "2026-12-25 04:00:00 UTC",
            "2026-12-25T05:00:00.25+01:00",
            "2026-12-25 05:00:00 +0100",
        ] {
            assert_eq!(text.parse(), Ok(When::At(NOW)), "{text}");
        }
        let local: When = "2026-12-25T16:00".parse().unwrap();
        for text in ["2026-12-25T16", "2026-12-25 4:00 pm"] {
            assert_eq!(text.parse(), Ok(local), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_no_time_is_refused() {
        for text in [
            "",
            "01/02/2026",
            "01-02-03",
            "2026-13-01",
            "2026-01-31T25:00",
            "202",
            "3600",
            "soon",
        ] {
            assert!(text.parse::<When>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_day_month_or_year_is_taken_whole() {
        let today = Day::local(NOW).to_string();
        let cases = [
            ("2026", "2026-01-01", "2026-12-31"),
            ("2026-02", "2026-02-01", "2026-02-28"),
            ("2026-2-3", "2026-02-03", "2026-02-03"),
            ("today", &today, &today),
        ];
        for (text, first, last) in cases {
            let when: When = text.parse().unwrap();
            assert_eq!(
                when.resolve(NOW).format_local("%F %T"),
                format!("{first} 00:00:00")
            );
            assert_eq!(
                when.resolve_end(NOW).format_local("%F %T"),
                format!("{last} 23:59:59")
            );
        }
    }

    #[test]
    fn counting_in_days_keeps_the_date_that_was_typed() {
        let a_month_ago = Day::local(NOW.minus(super::super::days(30))).to_string();
        let cases = [
            ("2026-01", "2026-01"),
            ("2026-01-31T23:00:00-11:00", "2026-01-31"),
            ("2026-01-31 at noon", "2026-01-31"),
            ("30d", &a_month_ago),
            ("30 days ago", &a_month_ago),
        ];
        for (text, expected) in cases {
            assert_eq!(When::parse_period(text, NOW).unwrap().to_string(), expected);
        }
    }
}
