//! Editing JSON with comments, so that removing what was added restores every byte.
//!
//! jsonc-parser's own editor respaces the containers that it touches, so only its parser is used.
//!
//! A container that is emptied goes too, unless it was there before. No record is kept of that.
//! Instead, what goes into an empty container of the user's gets a blank line above it, and that
//! blank line is the record.

mod node;

use std::ops::Range;

use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult};
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

pub use self::node::Node;
use crate::error::{Error, Result};
use crate::text::decode;

/// The indentation of a file that shows none of its own.
const DEFAULT_INDENT: &str = "  ";

const COMMENTS_AND_TRAILING_COMMAS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A parsed text. Every edit returns a new text, which has to be parsed for the next.
pub struct Document<'a> {
    text: &'a str,
    parsed: ParseResult<'a>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let collect = CollectOptions {
            comments: CommentCollectionStrategy::AsTokens,
            tokens: true,
        };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &COMMENTS_AND_TRAILING_COMMAS)
            .map_err(|cause| Error::caused_by("it is not valid JSON", cause))?;
        Ok(Self { text, parsed })
    }

    /// The text of a file that does not exist yet.
    pub fn new_file(root: &impl Serialize) -> String {
        pretty(root, DEFAULT_INDENT) + "\n"
    }

    /// A file that is blank or holds only comments has none.
    pub fn root(&self) -> Option<Node<'_>> {
        self.parsed.value.as_ref().map(Node::unnamed)
    }

    /// The text with `value` as the root that it lacked.
    pub fn with_root(&self, value: &impl Serialize) -> String {
        // The line ending in front shows that the file was there before, even if it was empty.
        let newline = self.newline();
        format!("{}{newline}{}{newline}", self.text, self.render(value, ""))
    }

    /// The text with one more property at the end of `object`.
    pub fn with_property(&self, object: Node<'_>, name: &str, value: &impl Serialize) -> String {
        self.with_child(object, &format!("\"{name}\": "), value)
    }

    /// The text with one more element at the end of `array`.
    pub fn with_element(&self, array: Node<'_>, value: &impl Serialize) -> String {
        self.with_child(array, "", value)
    }

    /// The text with the string `new` in place of a node's value.
    pub fn with_string(&self, node: Node<'_>, new: &str) -> String {
        let literal = serde_json::Value::from(new).to_string();
        let mut text = self.text.to_owned();
        text.replace_range(node.value.start()..node.end(), &literal);
        text
    }

    fn with_child(&self, container: Node<'_>, key: &str, value: &impl Serialize) -> String {
        let Some(&last) = container.children().last() else {
            return self.with_first_child(container, key, value);
        };
        let close = container.closing_bracket();
        let is_multiline = self.text[container.value.start()..last.start].contains('\n')
            || self.text[last.end()..close].contains('\n');
        let mut child = if is_multiline {
            let indent = self.indent_at(last.start);
            let value = self.render(value, indent);
            format!("{}{indent}{key}{value}", self.newline())
        } else {
            let value = serde_json::to_string(value).expect("our settings serialize");
            format!(" {key}{value}")
        };
        let has_trailing_comma = self.comma_in(last.end()..close).is_some();
        if has_trailing_comma {
            child.push(',');
        }
        let mut text = self.text.to_owned();
        // The child goes after any comment, which belongs to the child before it.
        text.insert_str(self.text[..close].trim_end().len(), &child);
        if !has_trailing_comma {
            text.insert(last.end(), ',');
        }
        text
    }

    fn with_first_child(&self, container: Node<'_>, key: &str, value: &impl Serialize) -> String {
        let newline = self.newline();
        let outer_indent = self.indent_at(container.start);
        let indent = format!("{outer_indent}{}", self.indent_unit());
        let value = self.render(value, &indent);
        let child = format!("{newline}{newline}{indent}{key}{value}{newline}{outer_indent}");
        let mut text = self.text.to_owned();
        text.insert_str(container.closing_bracket(), &child);
        text
    }

    /// The text without the last node of `path`, which leads down from the root. `None` is no file.
    pub fn without(&self, path: &[Node<'_>]) -> Option<String> {
        match *path {
            [] => Some(self.text.to_owned()),
            [root] => self.without_root(root),
            [.., container, child] => {
                if container.children().len() == 1 {
                    if let Some(added) = self.added_to_empty(container, child) {
                        return Some(self.without_ranges(vec![added]));
                    }
                    if !self.has_comment_beside(container, child) {
                        return self.without(&path[..path.len() - 1]);
                    }
                }
                Some(self.without_child(container, child))
            }
        }
    }

    /// What [`Self::with_first_child`] added, if that is how a container got its only child.
    fn added_to_empty(&self, container: Node<'_>, child: Node<'_>) -> Option<Range<usize>> {
        let close = container.closing_bracket();
        if !self.text[child.end()..close].trim().is_empty() {
            return None;
        }
        let space = self.space_before(child);
        let blank_line = self.text[space.clone()].rfind(&self.newline().repeat(2))?;
        Some(space.start + blank_line..close)
    }

    fn has_comment_beside(&self, container: Node<'_>, child: Node<'_>) -> bool {
        self.has_comment_in(container.start..child.start)
            || self.has_comment_in(child.end()..container.closing_bracket())
    }

    fn without_child(&self, container: Node<'_>, child: Node<'_>) -> String {
        let child_range = self.start_of_cut(child)..child.end();
        match self.comma_of(container, child) {
            Some(comma) => self.without_ranges(vec![child_range, comma]),
            None => self.without_ranges(vec![child_range]),
        }
    }

    /// The comma after a child, or else the one before it.
    fn comma_of(&self, container: Node<'_>, child: Node<'_>) -> Option<Range<usize>> {
        let siblings = container.children();
        let index = siblings.iter().position(|sibling| sibling.is(child))?;
        let next_start = match siblings.get(index + 1) {
            Some(next) => next.start,
            None => container.closing_bracket(),
        };
        if let Some(comma) = self.comma_in(child.end()..next_start) {
            return Some(comma);
        }
        let previous = siblings[..index].last()?;
        self.comma_in(previous.end()..child.start)
    }

    /// A child takes the space before it along, unless what shares its last line would then end up
    /// in a line comment above it.
    fn start_of_cut(&self, child: Node<'_>) -> usize {
        let space = self.space_before(child);
        let follows_comment = self.has_comment_in(space.start.saturating_sub(1)..space.start);
        let begins_line = self.text[space.clone()].contains('\n');
        let rest_of_line = self.text[child.end()..].lines().next().unwrap_or("");
        let shares_line = !rest_of_line.trim_matches([',', ' ', '\t']).is_empty();
        if follows_comment && begins_line && shares_line {
            child.start
        } else {
            space.start
        }
    }

    fn without_root(&self, root: Node<'_>) -> Option<String> {
        let before = &self.text[..root.start];
        let after = &self.text[root.end()..];
        if before.is_empty() && after.trim().is_empty() {
            return None;
        }
        // These are the line endings that `with_root` added.
        let newline = self.newline();
        if let Some(original) = before.strip_suffix(newline)
            && after == newline
        {
            return Some(original.to_owned());
        }
        Some(format!("{before}{{}}{after}"))
    }

    /// The text without some ranges that do not overlap.
    fn without_ranges(&self, mut ranges: Vec<Range<usize>>) -> String {
        ranges.sort_by_key(|range| range.start);
        let mut text = self.text.to_owned();
        // Cutting from the back keeps the earlier offsets true.
        for range in ranges.into_iter().rev() {
            text.replace_range(range, "");
        }
        text
    }

    fn space_before(&self, node: Node<'_>) -> Range<usize> {
        self.text[..node.start].trim_end().len()..node.start
    }

    /// The tokens that lie in `range`, at least in part.
    fn tokens_in(&self, range: Range<usize>) -> impl Iterator<Item = &TokenAndRange<'a>> {
        let tokens = self.parsed.tokens.iter().flatten();
        tokens.filter(move |found| found.range.start < range.end && range.start < found.range.end)
    }

    fn comma_in(&self, range: Range<usize>) -> Option<Range<usize>> {
        let comma = self
            .tokens_in(range)
            .find(|found| found.token == Token::Comma)?;
        Some(comma.range.start..comma.range.end)
    }

    fn has_comment_in(&self, range: Range<usize>) -> bool {
        self.tokens_in(range)
            .any(|found| matches!(found.token, Token::CommentLine(_) | Token::CommentBlock(_)))
    }

    fn newline(&self) -> &'static str {
        decode::newline(self.text)
    }

    /// The indentation of the line that `offset` is in.
    fn indent_at(&self, offset: usize) -> &'a str {
        let line_start = self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
        let line = &self.text[line_start..];
        let unindented = line.trim_start_matches([' ', '\t']);
        &line[..line.len() - unindented.len()]
    }

    /// One level of indentation, as the root's first child shows it.
    fn indent_unit(&self) -> &'a str {
        let children = self.root().map(Node::children).unwrap_or_default();
        match children.first().map(|first| self.indent_at(first.start)) {
            None | Some("") => DEFAULT_INDENT,
            Some(unit) => unit,
        }
    }

    /// A value in this document's style, to stand on a line that has `indent`.
    fn render(&self, value: &impl Serialize, indent: &str) -> String {
        let line_break = format!("{}{indent}", self.newline());
        pretty(value, self.indent_unit()).replace('\n', &line_break)
    }
}

fn pretty(value: &impl Serialize, indent_unit: &str) -> String {
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent_unit.as_bytes());
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, formatter))
        .expect("our settings serialize");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_is_added_in_the_files_style_and_removed_without_a_trace() {
        let cases = [
            (r#"{"a": 1}"#, r#"{"a": 1, "new": [2]}"#),
            (r#"{"a": 1,}"#, r#"{"a": 1, "new": [2],}"#),
            ("{}", "{\n\n  \"new\": [\n    2\n  ]\n}"),
            (
                "{\r\n\t\"a\": 1 // why\r\n}",
                "{\r\n\t\"a\": 1, // why\r\n\t\"new\": [\r\n\t\t2\r\n\t]\r\n}",
            ),
        ];
        for (old, expected) in cases {
            let document = Document::parse(old).unwrap();
            let added = document.with_property(document.root().unwrap(), "new", &[2]);
            assert_eq!(added, expected);

            let document = Document::parse(&added).unwrap();
            let root = document.root().unwrap();
            let removed = document.without(&[root, root.get("new").unwrap()]);
            assert_eq!(removed.as_deref(), Some(old));
        }
    }
}
