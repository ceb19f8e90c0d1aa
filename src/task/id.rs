//! A task's id. It is random, so that clones can add tasks to one shard without asking each other.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::platform;

const HEX_DIGITS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TaskId(pub(super) u64);

impl TaskId {
    pub(super) fn random() -> Self {
        Self(platform::random() % (1 << (4 * HEX_DIGITS)))
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0HEX_DIGITS$x}", self.0)
    }
}

impl FromStr for TaskId {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        // `from_str_radix` alone would also take a sign, or fewer digits.
        if typed.len() == HEX_DIGITS
            && typed.bytes().all(|byte| byte.is_ascii_hexdigit())
            && let Ok(id) = u64::from_str_radix(typed, 16)
        {
            return Ok(Self(id));
        }
        Err("a task's id is 10 hex digits")
    }
}

impl TryFrom<String> for TaskId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<TaskId> for String {
    fn from(id: TaskId) -> Self {
        id.to_string()
    }
}
