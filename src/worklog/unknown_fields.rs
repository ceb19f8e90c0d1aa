//! The fields of a stored object that a newer version wrote, which every rewrite must keep.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits::MAX_TEXT_BYTES;
use crate::text::json::{self, Pairs};
use crate::text::redact::has_secret;

/// Sync wraps an item in further objects, and JSON that is nested too deeply cannot be read back.
const MAX_SHARED_DEPTH: usize = 32;

/// A struct takes this in with `#[serde(flatten)]`. It allocates nothing while it is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UnknownFields(BTreeMap<String, Value>);

impl UnknownFields {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// Leaves out the fields that must not go to another clone.
    ///
    /// The user is asked before a text with a secret is sent. These fields are never shown, so
    /// there is nothing to ask about, and one that looks like a secret just stays here.
    pub(super) fn retain_shareable(&mut self) {
        self.0.retain(|name, value| is_shareable(name, value));
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.0.values().all(is_shallow)
    }
}

fn is_shareable(name: &str, value: &Value) -> bool {
    // Some secrets are known by the name of their field, and others only once they are unescaped.
    let field = json::to_string(&Pairs(&[(name, value)]));
    field.len() <= MAX_TEXT_BYTES
        && is_shallow(value)
        && !has_secret(&field)
        && !has_secret_string(value)
}

fn has_secret_string(value: &Value) -> bool {
    match value {
        Value::String(text) => has_secret(text),
        Value::Array(values) => values.iter().any(has_secret_string),
        Value::Object(fields) => fields.values().any(has_secret_string),
        _ => false,
    }
}

fn is_shallow(value: &Value) -> bool {
    depth(value) <= MAX_SHARED_DEPTH
}

fn depth(value: &Value) -> usize {
    let deepest_member = match value {
        Value::Array(values) => values.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    1 + deepest_member.unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_small_fields_without_secrets_are_shared() {
        let token = concat!("ghp", "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
        let deep = (0..MAX_SHARED_DEPTH).fold(json!(1), |inner, _| json!([inner]));
        let cases = [
            ("ticket", json!({"id": 7, "tags": ["a"]}), true),
            ("log", json!([format!("first\n{token}")]), false),
            ("password", json!("zq4Fake9pass71x"), false),
            ("large", json!("x ".repeat(MAX_TEXT_BYTES)), false),
            ("deep", deep, false),
        ];
        for (name, value, is_shared) in cases {
            assert_eq!(is_shareable(name, &value), is_shared, "{name}");
        }
    }
}
