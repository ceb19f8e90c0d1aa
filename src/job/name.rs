//! Job names, which are one safe path component.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::platform;
use crate::text::{budget, safe};

const DEFAULT: &str = "default";

/// A name also names files, and this leaves room for a suffix on every file system.
const MAX_BYTES: usize = 128;

/// How much of a refused name its error repeats.
const MAX_REPEATED_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct JobName(String);

impl JobName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }
}

impl Default for JobName {
    fn default() -> Self {
        Self(DEFAULT.to_owned())
    }
}

impl FromStr for JobName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if is_valid(name) {
            return Ok(Self(name.to_owned()));
        }
        let shown = budget::cut(name, MAX_REPEATED_BYTES);
        let hint = format!(
            "use at most {MAX_BYTES} bytes, with no slash, control character or leading dot, \
             such as fix-login"
        );
        Err(Error::invalid(format!("invalid job name {shown:?}")).with_hint(hint))
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn is_valid(name: &str) -> bool {
    !name.trim().is_empty()
        && !name.starts_with('.')
        && name.len() <= MAX_BYTES
        && !name.contains(['/', '\\'])
        && !name.contains(safe::is_unsafe)
        && platform::is_plain_name(name)
}
