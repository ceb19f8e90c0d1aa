//! Lengths of time.

use std::time::Duration;

/// In seconds, as are the others.
pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
pub const WEEK: i64 = 7 * DAY;
/// An average year, with its quarter of a leap day.
const YEAR: i64 = 365 * DAY + DAY / 4;

/// `ms` stands before `m`, which it begins with.
const UNITS: &[(&str, f64)] = &[
    ("ms", 0.001),
    ("s", 1.0),
    ("m", MINUTE as f64),
    ("h", HOUR as f64),
    ("d", DAY as f64),
    ("w", WEEK as f64),
];

/// A thousand years. The limit keeps every sum of a time and a duration far from overflow.
pub(super) const MAX_SECONDS: i64 = 1000 * 365 * DAY;

pub const fn days(count: u64) -> Duration {
    Duration::from_secs(count * DAY.unsigned_abs())
}

/// A number of seconds in its largest useful unit: `45s`, `5m`, `23h`, `7d`, `3y`.
pub fn rough(seconds: i64) -> String {
    let seconds = seconds.max(0);
    if seconds < MINUTE {
        format!("{seconds}s")
    } else if seconds < HOUR {
        format!("{}m", seconds / MINUTE)
    } else if seconds < 2 * DAY {
        format!("{}h", seconds / HOUR)
    } else if seconds < 2 * YEAR {
        format!("{}d", seconds / DAY)
    } else {
        format!("{}y", seconds / YEAR)
    }
}

/// Parses `90s`, `24h`, `7d`, `1h30m` or `0.5s`. A bare number has no obvious unit, so only `0` is
/// taken.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let mut rest = text.trim();
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let mut seconds = 0.0;
    loop {
        let Some(part) = take_part(&mut rest) else {
            let expected = "expected a duration such as 90s, 24h or 7d (units: ms, s, m, h, d, w)";
            return Err(expected.to_owned());
        };
        seconds += part;
        if seconds > MAX_SECONDS as f64 {
            return Err("a duration may be at most 1000 years".to_owned());
        }
        if rest.is_empty() {
            return Ok(Duration::from_secs_f64(seconds));
        }
    }
}

/// Takes a number and its unit off the front of `text`, and returns them as seconds.
fn take_part(text: &mut &str) -> Option<f64> {
    let number_end = text.find(|c: char| !c.is_ascii_digit() && c != '.')?;
    let (number, rest) = text.split_at(number_end);
    let number: f64 = number.parse().ok()?;
    let (unit, seconds) = UNITS.iter().find(|(unit, _)| rest.starts_with(unit))?;
    *text = rest[unit.len()..].trim_start();
    Some(number * seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_numbers_with_units() {
        let cases = [
            ("90s", 90_000),
            ("1h30m", 5_400_000),
            ("0.5s", 500),
            (" 20ms", 20),
            ("0", 0),
        ];
        for (text, millis) in cases {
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
    fn an_age_has_one_unit() {
        let cases = [
            (-5, "0s"),
            (59, "59s"),
            (HOUR - 1, "59m"),
            (47 * HOUR, "47h"),
            (730 * DAY, "730d"),
            (731 * DAY, "2y"),
        ];
        for (seconds, text) in cases {
            assert_eq!(rough(seconds), text);
        }
    }
}
