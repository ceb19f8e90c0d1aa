//! Times in words, as git takes them: `2 years ago`, `3.days.ago`, `last friday`, `yesterday`.
//!
//! Git reads any nonsense as the present. Here, words that name no time are an error.

use chrono::{Datelike, Days, Month, Months, NaiveDateTime, TimeDelta, Weekday};

use super::duration::{DAY, HOUR, MAX_SECONDS, MINUTE, WEEK, parse_duration};

const NUMBER_WORDS: &[&str] = &[
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
];

/// These change nothing. Any other word, as in `half a year`, might, and so is refused.
const FILLER_WORDS: &[&str] = &[
    "about",
    "almost",
    "and",
    "approximately",
    "around",
    "at",
    "exactly",
    "nearly",
    "over",
    "roughly",
    "some",
];
const TIMES_OF_DAY: &[&str] = &[
    "am",
    "pm",
    "midnight",
    "morning",
    "noon",
    "afternoon",
    "tea",
    "evening",
    "night",
];

/// A thousand years, as for any duration.
const MAX_MONTHS: u32 = 1000 * 12;

/// The way back from the present.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Relative {
    /// Months and years differ in length, so they are counted on the calendar.
    months: u32,
    seconds: i64,
    /// From there, back to the last such weekday.
    weekday: Option<Weekday>,
    /// From there, back to the last such month.
    month: Option<Month>,
    /// Whether it names a day and not a moment, as `yesterday` does.
    pub is_whole_day: bool,
}

impl Relative {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        match text.as_str() {
            "now" => Some(Self::default()),
            "today" => Some(Self::whole_day(0)),
            "yesterday" | "last night" => Some(Self::whole_day(1)),
            _ if text.starts_with("last ") => Self::from_words(without_time_of_day(&text)),
            _ => {
                let length = text.strip_suffix("ago")?;
                match parse_duration(length) {
                    Ok(length) => Some(Self {
                        seconds: length.as_secs().cast_signed(),
                        ..Self::default()
                    }),
                    Err(_) => Self::from_words(length),
                }
            }
        }
    }

    fn whole_day(days_back: i64) -> Self {
        Self {
            seconds: days_back * DAY,
            is_whole_day: true,
            ..Self::default()
        }
    }

    /// Adds up counts of units, as in `about 1 year and two months`.
    fn from_words(text: &str) -> Option<Self> {
        let mut relative = Self::default();
        let mut has_unit = false;
        let mut count: Option<u32> = None;
        let mut implies_one = false;
        for word in words(text) {
            if FILLER_WORDS.contains(&word) {
                continue;
            }
            if matches!(word, "last" | "a" | "an") {
                implies_one = true;
            } else if let Some(number) = number(word) {
                // The earlier number had no unit, as in `1.5 days`.
                if count.is_some() {
                    return None;
                }
                count = Some(number);
            } else {
                let has_count = implies_one || count.is_some();
                if !has_count || !relative.go_back(count.unwrap_or(1), word) {
                    return None;
                }
                has_unit = true;
                count = None;
                implies_one = false;
            }
        }
        let is_in_range = relative.seconds <= MAX_SECONDS && relative.months <= MAX_MONTHS;
        (has_unit && count.is_none() && is_in_range).then_some(relative)
    }

    /// Goes back by `count` of a unit, and says whether `unit` is one.
    fn go_back(&mut self, count: u32, unit: &str) -> bool {
        let singular = unit.strip_suffix('s').unwrap_or(unit);
        match singular {
            "second" | "sec" => self.add_seconds(count, 1),
            "minute" | "min" => self.add_seconds(count, MINUTE),
            "hour" | "hr" => self.add_seconds(count, HOUR),
            "day" => self.add_seconds(count, DAY),
            "week" => self.add_seconds(count, WEEK),
            "month" => self.add_months(count, 1),
            "quarter" => self.add_months(count, 3),
            "year" => self.add_months(count, 12),
            _ => return self.go_back_to_name(count.saturating_sub(1), singular),
        }
        true
    }

    /// Goes back to a weekday or a month, past `skipped` of them, and says whether `name` is one.
    fn go_back_to_name(&mut self, skipped: u32, name: &str) -> bool {
        // Any start of three letters names one, as `thur` and `sept` do.
        let Some(start) = name.get(..3) else {
            return false;
        };
        if let Ok(weekday) = start.parse::<Weekday>()
            && weekday_name(weekday).starts_with(name)
        {
            self.weekday = Some(weekday);
            self.is_whole_day = true;
            self.add_seconds(skipped, WEEK);
        } else if let Ok(month) = start.parse::<Month>()
            && month.name().to_ascii_lowercase().starts_with(name)
        {
            self.month = Some(month);
            self.add_months(skipped, 12);
        } else {
            return false;
        }
        true
    }

    fn add_seconds(&mut self, count: u32, each: i64) {
        self.seconds = self.seconds.saturating_add(i64::from(count) * each);
    }

    fn add_months(&mut self, count: u32, each: u32) {
        self.months = self.months.saturating_add(count.saturating_mul(each));
    }

    /// Whether it is a plain length of time, which a change of the clocks does not affect.
    pub fn fixed_seconds(self) -> Option<i64> {
        let is_on_calendar = self.months > 0 || self.month.is_some() || self.is_whole_day;
        (!is_on_calendar).then_some(self.seconds)
    }

    /// What the clock showed then, if it shows `now` at present.
    pub fn before(self, now: NaiveDateTime) -> Option<NaiveDateTime> {
        let mut time = now.checked_sub_months(Months::new(self.months))?;
        time = time.checked_sub_signed(TimeDelta::seconds(self.seconds))?;
        if let Some(month) = self.month {
            let months_back = 1 + (time.month() + 11 - month.number_from_month()) % 12;
            time = time.checked_sub_months(Months::new(months_back))?;
        }
        if let Some(weekday) = self.weekday {
            // On a Friday, last Friday is a week ago.
            let days_back = 1 + time.weekday().pred().days_since(weekday);
            time = time.checked_sub_days(Days::new(days_back.into()))?;
        }
        Some(time)
    }
}

/// Drops the end of `last friday at 5:30 pm`. A day in words is taken whole.
fn without_time_of_day(text: &str) -> &str {
    let mut rest = text;
    while let Some((before, last)) = rest.rsplit_once(' ') {
        let suffix = last.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
        if !suffix.is_empty() && !TIMES_OF_DAY.contains(&suffix) {
            break;
        }
        rest = before;
    }
    rest
}

/// The runs of letters and the runs of digits, so that `2weeks` is two words.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_ascii_alphanumeric()) {
        let digits = run.bytes().take_while(u8::is_ascii_digit).count();
        let (number, unit) = run.split_at(digits);
        words.extend([number, unit]);
    }
    words.retain(|word| !word.is_empty());
    words
}

fn number(word: &str) -> Option<u32> {
    match NUMBER_WORDS.iter().position(|name| *name == word) {
        Some(number) => number.try_into().ok(),
        None => word.parse().ok(),
    }
}

fn weekday_name(weekday: Weekday) -> &'static str {
    match weekday {
        Weekday::Mon => "monday",
        Weekday::Tue => "tuesday",
        Weekday::Wed => "wednesday",
        Weekday::Thu => "thursday",
        Weekday::Fri => "friday",
        Weekday::Sat => "saturday",
        Weekday::Sun => "sunday",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_count_back_from_the_present() {
        let a_friday: NaiveDateTime = "2026-12-25T12:00:00".parse().unwrap();
        let cases = [
            ("now", "2026-12-25 12:00"),
            ("Yesterday", "2026-12-24 12:00"),
            ("2 years ago", "2024-12-25 12:00"),
            ("2.weeks.ago", "2026-12-11 12:00"),
            ("2weeks ago", "2026-12-11 12:00"),
            ("three days ago", "2026-12-22 12:00"),
            ("an hour ago", "2026-12-25 11:00"),
            ("30d ago", "2026-11-25 12:00"),
            (
                "about 1 year, 2 months and 5 minutes ago",
                "2025-10-25 11:55",
            ),
            ("last week", "2026-12-18 12:00"),
            ("last 7 days", "2026-12-18 12:00"),
            ("last month", "2026-11-25 12:00"),
            ("last friday", "2026-12-18 12:00"),
            ("last friday at 5:30 pm", "2026-12-18 12:00"),
            ("last friday 17:00", "2026-12-18 12:00"),
            ("last thurs", "2026-12-24 12:00"),
            ("2 mondays ago", "2026-12-14 12:00"),
            ("last march", "2026-03-25 12:00"),
        ];
        for (text, expected) in cases {
            let time = Relative::parse(text).unwrap().before(a_friday).unwrap();
            assert_eq!(
                time.format("%Y-%m-%d %H:%M").to_string(),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn words_that_name_no_time_are_refused() {
        let texts = [
            "ago",
            "long ago",
            "a few weeks ago",
            "half a year ago",
            "5 ago",
            "2 dyas ago",
            "1.5 days ago",
            "last orders",
            "2 days",
            "9999 years ago",
        ];
        for text in texts {
            assert_eq!(Relative::parse(text), None, "{text}");
        }
    }
}
