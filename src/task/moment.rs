//! The time by which leases are judged. Whole seconds would cut a short lease by too much.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::text::time::Timestamp;

const MILLISECONDS: i64 = 1000;

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Moment(pub i64);

impl Moment {
    pub fn now() -> Self {
        Self(0).plus(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }

    pub fn plus(self, duration: Duration) -> Self {
        let milliseconds = i64::try_from(duration.as_millis()).unwrap_or(i64::MAX);
        Self(self.0.saturating_add(milliseconds))
    }

    /// The second in which it lies.
    pub fn timestamp(self) -> Timestamp {
        Timestamp(self.0.div_euclid(MILLISECONDS))
    }

    /// How many seconds are left until then. A part of one counts as a whole one.
    pub fn seconds_after(self, now: Self) -> i64 {
        let left = self.0.saturating_sub(now.0);
        left.saturating_add(MILLISECONDS - 1) / MILLISECONDS
    }
}
