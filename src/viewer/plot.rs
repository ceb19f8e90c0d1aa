//! The geometry of plots.
//!
//! Lengths are percentages, so that an SVG fills its box and its text keeps its size.

use std::fmt;

use crate::text::time::{DAY, Timestamp};

/// An axis has a label at each end and between these many equal stretches.
const LABELLED_STRETCHES: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
pub struct Percent(f64);

impl Percent {
    /// A part of nothing lies in the middle, as does the one moment of an axis without length.
    pub fn of(part: f64, whole: f64) -> Self {
        if whole > 0.0 {
            Self((100.0 * part / whole).clamp(0.0, 100.0))
        } else {
            Self(50.0)
        }
    }

    pub fn at_least(self, min: f64) -> Self {
        Self(self.0.max(min))
    }

    pub fn number(self) -> f64 {
        self.0
    }

    /// What is left of the whole.
    pub fn rest(&self) -> Self {
        Self(100.0 - self.0)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}%", self.0)
    }
}

/// Time from left to right.
pub struct Axis {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Axis {
    /// Times are subtracted as floats, because a damaged one could overflow an integer.
    fn seconds_until(&self, time: Timestamp) -> f64 {
        time.0 as f64 - self.from.0 as f64
    }

    pub fn position(&self, time: Timestamp) -> Percent {
        Percent::of(self.seconds_until(time), self.seconds_until(self.to))
    }

    /// Times at equal distances, from end to end.
    pub fn labels(&self) -> Vec<Timestamp> {
        let seconds = self.seconds_until(self.to);
        let mut labels = Vec::new();
        for step in 0..=LABELLED_STRETCHES {
            let offset = seconds * f64::from(step) / f64::from(LABELLED_STRETCHES);
            labels.push(Timestamp((self.from.0 as f64 + offset) as i64));
        }
        labels
    }

    /// The shortest format in which the labels differ from each other.
    pub fn label_format(&self) -> LabelFormat {
        const ABOUT_HALF_AN_HOUR: f64 = 0.02;
        const ONE_DAY: f64 = 1.0;
        const ONE_WEEK: f64 = 7.0;
        const MOST_OF_A_YEAR: f64 = 300.0;
        match self.seconds_until(self.to) / DAY as f64 {
            ..ABOUT_HALF_AN_HOUR => LabelFormat::new("second", "%H:%M:%S"),
            ..ONE_DAY => LabelFormat::new("minute", "%H:%M"),
            ..ONE_WEEK => LabelFormat::new("hour", "%b %-d %H:%M"),
            ..MOST_OF_A_YEAR => LabelFormat::new("day", "%b %-d"),
            _ => LabelFormat::new("month", "%b %Y"),
        }
    }
}

pub struct LabelFormat {
    /// The name by which app.js knows the same format, to show the time on the browser's clock.
    pub name: &'static str,
    pub strftime: &'static str,
}

impl LabelFormat {
    fn new(name: &'static str, strftime: &'static str) -> Self {
        Self { name, strftime }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_lies_on_its_axis() {
        let cases = [
            (100, 125, "25.00%"),
            (100, 50, "0.00%"),
            (100, i64::MAX, "100.00%"),
            (200, 200, "50.00%"),
        ];
        for (from, time, expected) in cases {
            let axis = Axis {
                from: Timestamp(from),
                to: Timestamp(200),
            };
            assert_eq!(axis.position(Timestamp(time)).to_string(), expected);
        }
    }
}
