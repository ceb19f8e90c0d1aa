//! Times, days and durations, as users type and read them. Only this folder uses chrono.

mod calendar;
mod duration;
mod relative;
mod timestamp;
mod when;

pub use calendar::{Day, Period};
pub use duration::{DAY, HOUR, MINUTE, days, parse_duration, rough};
pub use timestamp::{Timestamp, rfc3339_millis};
pub use when::When;
