//! A host's payload or record as it arrives: an object whose values are decoded only on request.
//!
//! Hosts add and retype fields from one version to the next, so a value of the wrong type counts
//! as missing and spoils nothing else. A tool's output, which may be megabytes, is never copied.

use std::borrow::Cow;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

#[derive(Default)]
pub struct Fields<'a>(Vec<Field<'a>>);

struct Field<'a> {
    name: Cow<'a, str>,
    value: &'a RawValue,
}

/// A key that is borrowed unless it has escapes. serde would always copy a bare `Cow`.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Fields<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        serde_json::from_str(json).map_err(|cause| {
            // serde's own message may quote the payload, so only the position is shown.
            let message = format!(
                "the payload is not a JSON object (line {}, column {})",
                cause.line(),
                cause.column()
            );
            Error::new(message).with_source(cause)
        })
    }

    /// The first of these fields that holds a `T`.
    pub fn get<T: Deserialize<'a>>(&self, names: &[&str]) -> Option<T> {
        names.iter().find_map(|name| {
            // Of two fields with one name, the last counts, as it does in JavaScript.
            let field = self.0.iter().rfind(|field| field.name == *name)?;
            serde_json::from_str(field.value.get()).ok()
        })
    }

    /// The first of these fields that holds a string that is not empty.
    pub fn text(&self, names: &[&str]) -> Option<String> {
        names
            .iter()
            .filter_map(|name| self.get::<String>(&[name]))
            .find(|text| !text.is_empty())
    }

    /// Whether the field holds this very string.
    pub fn is(&self, name: &str, value: &str) -> bool {
        self.text(&[name]).is_some_and(|text| text == value)
    }

    /// Whether any of these fields is there and is not null.
    pub fn has(&self, names: &[&str]) -> bool {
        self.0
            .iter()
            .any(|field| names.contains(&field.name.as_ref()) && field.value.get() != "null")
    }

    /// The first of these fields that holds an object, or else an empty one.
    pub fn object(&self, names: &[&str]) -> Self {
        self.get(names).unwrap_or_default()
    }

    /// The field's array of objects, or else an empty one.
    pub fn objects(&self, name: &str) -> Vec<Self> {
        self.get(&[name]).unwrap_or_default()
    }

    /// Each field's name, with its value as it was written.
    pub fn values(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0
            .iter()
            .map(|field| (field.name.as_ref(), field.value))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|field| field.name.as_ref())
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
        let mut fields = Vec::new();
        while let Some((Key(name), value)) = map.next_entry()? {
            fields.push(Field { name, value });
        }
        Ok(Fields(fields))
    }
}
