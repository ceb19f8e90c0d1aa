//! Finding one's way in a parsed document.

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;

/// A value, with its name if it is a property.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// It is empty for the root and for an array's element.
    pub name: &'a str,
    pub(super) value: &'a Value<'a>,
    /// Where the name begins, or else the value.
    pub(super) start: usize,
}

impl<'a> Node<'a> {
    pub(super) fn unnamed(value: &'a Value<'a>) -> Self {
        Self {
            name: "",
            value,
            start: value.start(),
        }
    }

    fn of_property(property: &'a ObjectProp<'a>) -> Self {
        Self {
            name: property.name.as_str(),
            value: &property.value,
            start: property.start(),
        }
    }

    /// The properties of an object, or the elements of an array.
    pub fn children(self) -> Vec<Self> {
        match self.value {
            Value::Object(object) => object.properties.iter().map(Self::of_property).collect(),
            Value::Array(array) => array.elements.iter().map(Self::unnamed).collect(),
            _ => Vec::new(),
        }
    }

    /// Of two properties with one name, hosts take the last.
    pub fn get(self, name: &str) -> Option<Self> {
        self.children().into_iter().rfind(|node| node.name == name)
    }

    pub fn has(self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn as_str(self) -> Option<&'a str> {
        let literal = self.value.as_string_lit()?;
        Some(&literal.value)
    }

    pub fn is_true(self) -> bool {
        let literal = self.value.as_boolean_lit();
        literal.is_some_and(|literal| literal.value)
    }

    pub fn is_object(self) -> bool {
        self.value.as_object().is_some()
    }

    pub fn is_array(self) -> bool {
        self.value.as_array().is_some()
    }

    /// Whether both are the same place in the document.
    pub fn is(self, other: Self) -> bool {
        self.start == other.start
    }

    pub(super) fn end(self) -> usize {
        self.value.end()
    }

    /// Where the closing bracket of an object or an array stands.
    pub(super) fn closing_bracket(self) -> usize {
        self.end() - 1
    }
}
