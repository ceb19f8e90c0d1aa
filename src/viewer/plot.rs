//! The geometry of plots. Lengths are percentages, so that an SVG fills its box and its text keeps its size.

use std::fmt;

use chrono::{DateTime, Local};

use crate::text::time::Timestamp;

#[derive(Clone, Copy, PartialEq)]
pub struct Percent(pub f64);

impl Percent {
    pub fn of(part: f64, whole: f64) -> Self {
        Self(if whole > 0.0 {
            (100.0 * part / whole).clamp(0.0, 100.0)
        } else {
            50.0
        })
    }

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
    fn seconds(&self) -> f64 {
        self.to.0 as f64 - self.from.0 as f64
    }

    pub fn place(&self, time: Timestamp) -> Percent {
        Percent::of(time.0 as f64 - self.from.0 as f64, self.seconds())
    }

    /// Local times at equal distances, from end to end.
    pub fn labels(&self) -> Vec<String> {
        const STEPS: u8 = 4;
        let format = match self.seconds() / 86_400.0 {
            ..0.02 => "%H:%M:%S",
            ..1.0 => "%H:%M",
            ..7.0 => "%b %-d %H:%M",
            ..300.0 => "%b %-d",
            _ => "%b %Y",
        };
        let label = |step| {
            let time = self.from.0 as f64 + self.seconds() * f64::from(step) / f64::from(STEPS);
            let time = DateTime::from_timestamp(time as i64, 0)
                .filter(|time| time.timestamp().abs() < 1 << 37);
            time.map(|time| time.with_timezone(&Local).format(format).to_string())
                .unwrap_or_default()
        };
        (0..=STEPS).map(label).collect()
    }
}
