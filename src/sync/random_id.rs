//! Names for clones and runs. They are random, because clones cannot agree on them beforehand.

use serde::{Deserialize, Serialize};

use crate::platform;

/// Few enough that any JSON reader keeps the number exact.
const BITS: u32 = 48;

/// Names a clone, or one run of sync.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RandomId(pub u64);

impl RandomId {
    /// Stands for no clone and no run. It is the default.
    pub const NONE: Self = Self(0);

    pub fn generate() -> Self {
        Self(platform::random() >> (u64::BITS - BITS))
    }
}
