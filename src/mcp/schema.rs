//! A tool's JSON Schema in few bytes, as every session pays for it, and its arguments with errors that say what is valid.

use clap::ValueEnum;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Object;
use crate::error::{Error, Result};
use crate::text::budget;

/// Gemini CLI adds this to every tool, for itself.
const HOSTS_OWN: &str = "wait_for_previous";

pub fn of<T: JsonSchema>() -> Object {
    let settings = SchemaSettings::draft07()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .as_object()
        .cloned()
        .unwrap_or_default();
    schema
        .retain(|key, _| ["type", "description", "properties", "required"].contains(&key.as_str()));
    let properties = schema
        .entry("properties")
        .or_insert(Object::new().into())
        .as_object_mut();
    for property in properties
        .into_iter()
        .flat_map(Object::values_mut)
        .filter_map(Value::as_object_mut)
    {
        property.retain(|key, _| ["type", "description", "enum", "items"].contains(&key.as_str()));
        property
            .values_mut()
            .filter_map(Value::as_array_mut)
            .for_each(|values| values.retain(|value| !value.is_null() && value != "null"));
        if let Some(kind) = property.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            property.insert("type".to_owned(), kind);
        }
    }
    schema
}

/// The schema of one of the library's enums.
pub fn names<T: ValueEnum>(_: &mut SchemaGenerator) -> Schema {
    let values = T::value_variants().iter().filter_map(T::to_possible_value);
    schemars::json_schema!({"type": "string", "enum": values.map(|value| value.get_name().to_owned()).collect::<Vec<_>>()})
}

/// A null counts as no argument.
pub fn parse<T: DeserializeOwned + JsonSchema>(mut arguments: Object) -> Result<T> {
    arguments.retain(|name, value| !value.is_null() && name != HOSTS_OWN);
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|cause| {
        let spell = |(name, property): (&String, &Value)| {
            format!(
                "{name} ({})",
                property.get("enum").unwrap_or(&property["type"])
            )
            .replace('"', "")
        };
        let valid: Vec<String> = of::<T>()["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(spell)
            .collect();
        Error::new(format!(
            "invalid arguments: {}",
            budget::cut(&cause.to_string(), 500)
        ))
        .with_hint(format!("the arguments are {}", valid.join(", ")))
    })
}
