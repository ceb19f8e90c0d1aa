//! A tool's JSON Schema, and reading its arguments with errors that say what is valid.
//!
//! Every session pays for the schemas in tokens, so they keep only what a model needs.

use clap::ValueEnum;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::hosts;
use crate::text::budget;

pub type JsonObject = Map<String, Value>;

const SCHEMA_KEYS: [&str; 4] = ["type", "description", "properties", "required"];
const PROPERTY_KEYS: [&str; 4] = ["type", "description", "enum", "items"];

/// serde's message quotes the value that it refused, which may be of any size.
const MAX_CAUSE_BYTES: usize = 500;

pub fn of<T: JsonSchema>() -> JsonObject {
    let mut settings = SchemaSettings::draft07();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let root = settings.into_generator().into_root_schema_for::<T>();
    let mut schema = root.as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| SCHEMA_KEYS.contains(&key.as_str()));

    let properties = schema
        .entry("properties")
        .or_insert(JsonObject::new().into());
    if let Some(properties) = properties.as_object_mut() {
        for property in properties.values_mut().filter_map(Value::as_object_mut) {
            shorten_property(property);
        }
    }
    schema
}

fn shorten_property(property: &mut JsonObject) {
    property.retain(|key, _| PROPERTY_KEYS.contains(&key.as_str()));
    // An optional argument is simply left out, so its `type` and `enum` need not allow null.
    for choices in property.values_mut().filter_map(Value::as_array_mut) {
        choices.retain(|choice| !choice.is_null() && choice != "null");
    }
    if let Some(only_type) = property.get("type").and_then(|types| types.get(0)).cloned() {
        property.insert("type".to_owned(), only_type);
    }
}

/// The schema of one of the library's enums, by the names that its variants have at the shell.
pub fn names<T: ValueEnum>(_: &mut SchemaGenerator) -> Schema {
    let names: Vec<String> = T::value_variants()
        .iter()
        .filter_map(T::to_possible_value)
        .map(|value| value.get_name().to_owned())
        .collect();
    schemars::json_schema!({"type": "string", "enum": names})
}

/// Reads a tool's arguments. A null counts as no argument.
pub fn parse<T: DeserializeOwned + JsonSchema>(mut arguments: JsonObject) -> Result<T> {
    arguments.retain(|name, value| !value.is_null() && !hosts::adds_mcp_argument(name));
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|cause| {
        let why = cause.to_string();
        let why = budget::cut(&why, MAX_CAUSE_BYTES);
        Error::invalid(format!("invalid arguments: {why}"))
            .with_hint(format!("the arguments are {}", list_arguments(&of::<T>())))
            .with_source(cause)
    })
}

/// `action ([pin,note]), text (string)`.
fn list_arguments(schema: &JsonObject) -> String {
    let mut arguments = Vec::new();
    if let Some(properties) = schema["properties"].as_object() {
        for (name, property) in properties {
            let allowed = property.get("enum").unwrap_or(&property["type"]);
            arguments.push(format!("{name} ({allowed})").replace('"', ""));
        }
    }
    arguments.join(", ")
}
