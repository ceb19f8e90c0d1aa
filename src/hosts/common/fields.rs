//! A host's payload or record as it arrives: an object whose values are decoded only when an adapter asks for them.
//!
//! Hosts add and retype fields from one version to the next, so a value of the wrong type counts as missing
//! and spoils nothing else. A tool's output, which may be megabytes, is never copied.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Default)]
pub struct Fields<'a>(Vec<(Name<'a>, &'a RawValue)>);

impl<'a> Fields<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        // serde's own message may quote the payload.
        serde_json::from_str(json).map_err(|cause| {
            let (line, column) = (cause.line(), cause.column());
            Error::new(format!(
                "the payload is not a JSON object (line {line}, column {column})"
            ))
        })
    }

    /// The first of these fields that holds a `T`.
    pub fn get<T: Deserialize<'a>>(&self, names: &[&str]) -> Option<T> {
        names.iter().find_map(|name| {
            let (_, value) = self.0.iter().rfind(|(key, _)| key.0 == *name)?;
            serde_json::from_str(value.get()).ok()
        })
    }

    /// The first of these fields that holds a string that is not empty.
    pub fn text(&self, names: &[&str]) -> Option<String> {
        names
            .iter()
            .find_map(|name| self.get::<String>(&[name]).filter(|text| !text.is_empty()))
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text(&[name]).is_some_and(|text| text == value)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.0
            .iter()
            .any(|(key, value)| names.contains(&&*key.0) && value.get() != "null")
    }

    pub fn object(&self, names: &[&str]) -> Self {
        self.get(names).unwrap_or_default()
    }

    pub fn objects(&self, name: &str) -> Vec<Self> {
        self.get(&[name]).unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| &*key.0)
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
