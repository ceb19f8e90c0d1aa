//! The fields of a stored object that a newer version wrote, which every rewrite must keep.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, forward_to_deserialize_any};
use serde_json::Value;
use serde_json::value::RawValue;

use super::limits::MAX_TEXT_BYTES;
use crate::text::json::{self, Pairs};
use crate::text::redact::has_secret;

/// They are read through [`WithUnknown`]. Nothing is allocated while there are none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(transparent)]
pub struct UnknownFields(BTreeMap<String, RawJson>);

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
        self.0.retain(|name, value| is_shareable(name, &value.0));
    }
}

fn is_shareable(name: &str, raw: &RawValue) -> bool {
    // Some secrets are known by the name of their field, and others only once they are unescaped.
    let field = json::to_string(&Pairs(&[(name, raw)]));
    if field.len() > MAX_TEXT_BYTES || has_secret(&field) {
        return false;
    }
    // What cannot be parsed cannot be searched for secrets.
    let Ok(value) = serde_json::from_str::<Value>(raw.get()) else {
        return false;
    };
    let unescaped_field = json::to_string(&Pairs(&[(name, &value)]));
    !has_secret(&unescaped_field) && !has_secret_string(&value)
}

fn has_secret_string(value: &Value) -> bool {
    match value {
        Value::String(text) => has_secret(text),
        Value::Array(values) => values.iter().any(has_secret_string),
        Value::Object(fields) => fields.values().any(has_secret_string),
        _ => false,
    }
}

/// A value as it was written. Parsing would round a long number, and refuse some valid JSON.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
struct RawJson(Box<RawValue>);

impl<'de> Deserialize<'de> for RawJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        // A file on the ref may have line feeds between its tokens, but a record is one line. The
        // value is held as we would write it, so that it equals its own stored copy.
        let one_line = json::to_string(&raw).replace('\n', "");
        let raw = RawValue::from_string(one_line).map_err(de::Error::custom)?;
        Ok(Self(raw))
    }
}

impl PartialEq for RawJson {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

impl Eq for RawJson {}

impl Hash for RawJson {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.get().hash(hasher);
    }
}

/// A stored object, divided into the struct `T` and the fields that `T` does not have.
///
/// `#[serde(flatten)]` can write this but not read it, since it parses the values that it collects.
#[derive(PartialEq, Serialize)]
pub struct WithUnknown<T> {
    #[serde(flatten)]
    pub known: T,
    #[serde(flatten)]
    pub unknown: UnknownFields,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for WithUnknown<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor(PhantomData))
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = WithUnknown<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Self::Value, A::Error> {
        let mut unknown = UnknownFields::default();
        let known = T::deserialize(FieldFilter {
            object,
            known_names: &[],
            unknown: &mut unknown,
        })?;
        Ok(WithUnknown { known, unknown })
    }
}

/// Hands a struct the fields that it asks for, and sets the others aside.
struct FieldFilter<'a, A> {
    object: A,
    known_names: &'static [&'static str],
    unknown: &'a mut UnknownFields,
}

/// Unlike a bare `Cow`, this borrows from the input.
#[derive(Deserialize)]
struct FieldName<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de, A: MapAccess<'de>> Deserializer<'de> for FieldFilter<'_, A> {
    type Error = A::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _struct_name: &'static str,
        field_names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.known_names = field_names;
        visitor.visit_map(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, A::Error> {
        Err(de::Error::custom("only a struct has known fields"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for FieldFilter<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        while let Some(FieldName(name)) = self.object.next_key()? {
            if self.known_names.contains(&&*name) {
                return seed.deserialize(StrDeserializer::new(&name)).map(Some);
            }
            let value = self.object.next_value()?;
            self.unknown.0.insert(name.into_owned(), value);
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.object.next_value_seed(seed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use serde_json::value::to_raw_value;

    use super::*;

    #[test]
    fn only_small_fields_without_secrets_are_shared() {
        let token = concat!("ghp", "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
        let too_deep_to_parse = (0..200).fold(json!(1), |inner, _| json!([inner]));
        let cases = [
            ("ticket", json!({"id": 7, "tags": ["a"]}), true),
            ("log", json!([format!("first\n{token}")]), false),
            ("password", json!("zq4Fake9pass71x"), false),
            ("large", json!("x ".repeat(MAX_TEXT_BYTES)), false),
            ("deep", too_deep_to_parse, false),
        ];
        for (name, value, is_shared) in cases {
            let raw = to_raw_value(&value).unwrap();
            assert_eq!(is_shareable(name, &raw), is_shared, "{name}");
        }
    }

    #[test]
    fn a_value_on_several_lines_is_written_on_one() {
        let raw: RawJson = serde_json::from_str("[\r\n1,\n\"a\\nb\"]").unwrap();
        assert_eq!(json::to_string(&raw), r#"[1,"a\nb"]"#);
    }
}
