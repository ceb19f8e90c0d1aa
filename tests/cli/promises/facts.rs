//! What a program that reads an answer relies on, as lines of text. A later release may add facts,
//! and may drop none.

use std::collections::BTreeSet;

use serde_json::{Value, json};

pub type Facts = BTreeSet<String>;

/// Adds the fields of each line that is JSON. The other lines are prose, which may change.
pub fn add_fields_of_text(facts: &mut Facts, path: &str, text: &str) {
    for line in text.lines() {
        if let Ok(value) = serde_json::from_str::<Value>(line)
            && (value.is_object() || value.is_array())
        {
            add_fields(facts, path, &value);
        }
    }
}

/// Adds a fact such as `.pins[].text string` for each field.
fn add_fields(facts: &mut Facts, path: &str, value: &Value) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "float",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    if !path.is_empty() {
        facts.insert(format!("{path} {kind}"));
    }
    for member in value.as_array().into_iter().flatten() {
        add_fields(facts, &format!("{path}[]"), member);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        add_fields(facts, &format!("{path}.{name}"), field);
    }
}

/// The arguments of an MCP tool: their types, their listed values, and which may be left out.
pub fn of_arguments(schema: &Value) -> Facts {
    let mut facts = Facts::new();
    let mut required = Vec::new();
    for name in schema["required"].as_array().into_iter().flatten() {
        required.push(name.as_str().unwrap());
    }
    // One fact names them all, so that a new argument cannot be a required one either.
    facts.insert(format!("requires {}", json!(required)));
    for (name, argument) in schema["properties"].as_object().unwrap() {
        add_argument(&mut facts, name, argument);
    }
    facts
}

fn add_argument(facts: &mut Facts, name: &str, schema: &Value) {
    facts.insert(format!("{name} {}", schema["type"].as_str().unwrap()));
    for value in schema["enum"].as_array().into_iter().flatten() {
        facts.insert(format!("{name} = {value}"));
    }
    if let Some(items) = schema.get("items") {
        add_argument(facts, &format!("{name}[]"), items);
    }
}
