//! Job names, which are one safe path component.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::platform;
use crate::text::safe;

const DEFAULT: &str = "default";
const MAX_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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
        let forbidden = |c| matches!(c, '/' | '\\') || safe::is_unsafe(c);
        if name.trim().is_empty()
            || name.starts_with('.')
            || name.len() > MAX_BYTES
            || name.contains(forbidden)
            || !platform::is_plain_name(name)
        {
            return Err(Error::new(format!("invalid job name {:?}", crate::text::budget::cut(name, 200))).with_hint(format!(
                "use at most {MAX_BYTES} bytes, with no slash, control character or leading dot, such as fix-login"
            )));
        }
        Ok(Self(name.to_owned()))
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
