//! Adding to and removing from JSON with comments, so that removing what was added restores every byte.
//!
//! jsonc-parser's own editor respaces the containers that it touches, so only its parser is used.
//!
//! A container that is emptied goes too, unless it was there before. No record is kept of that: an item that goes
//! into an empty container of the user's gets a blank line above it, and the blank line is the record.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult};
use serde::Serialize;

use crate::error::{Error, Result};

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

pub struct Document<'a> {
    text: &'a str,
    parsed: ParseResult<'a>,
}

/// A value, with its name if it is a property.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: &'a str,
    pub value: &'a Value<'a>,
    start: usize,
}

impl<'a> Item<'a> {
    /// The properties of an object, or the elements of an array.
    pub fn items(self) -> Vec<Self> {
        match self.value {
            Value::Object(object) => object
                .properties
                .iter()
                .map(|it| Self {
                    name: it.name.as_str(),
                    value: &it.value,
                    start: it.start(),
                })
                .collect(),
            Value::Array(array) => array
                .elements
                .iter()
                .map(|value| Self {
                    name: "",
                    value,
                    start: value.start(),
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Of two properties with one name, hosts take the last.
    pub fn get(self, name: &str) -> Option<Self> {
        self.items().into_iter().rfind(|item| item.name == name)
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.as_string_lit().map(|literal| &*literal.value)
    }

    pub fn is(self, other: Self) -> bool {
        self.start == other.start
    }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let collect = CollectOptions {
            comments: CommentCollectionStrategy::AsTokens,
            tokens: true,
        };
        let parsed = jsonc_parser::parse_to_ast(text, &collect, &COMMENTS_AND_TRAILING_COMMAS);
        Ok(Self {
            text,
            parsed: parsed.map_err(|cause| Error::new(format!("it is not valid JSON: {cause}")))?,
        })
    }

    /// A file that is blank or holds only comments has none.
    pub fn root(&self) -> Option<Item<'_>> {
        self.parsed.value.as_ref().map(|value| Item {
            name: "",
            value,
            start: value.start(),
        })
    }

    /// The text with `value` as the last item of `container`, under `name` if that is an object.
    pub fn with(&self, container: Item<'_>, name: &str, value: &impl Serialize) -> String {
        let (close, newline) = (container.value.end() - 1, self.newline());
        let key = if name.is_empty() {
            String::new()
        } else {
            format!("\"{name}\": ")
        };
        let Some(&last) = container.items().last() else {
            let outer = self.indent_at(container.start);
            let inner = format!("{outer}{}", self.indent_unit());
            let item = format!(
                "{newline}{newline}{inner}{key}{}{newline}{outer}",
                self.pretty(value, &inner)
            );
            return splice(self.text, &[(close..close, &item)]);
        };
        let item = if self.text[container.value.start()..last.start].contains('\n')
            || self.text[last.value.end()..close].contains('\n')
        {
            let indent = self.indent_at(last.start);
            format!("{newline}{indent}{key}{}", self.pretty(value, indent))
        } else {
            format!(
                " {key}{}",
                serde_json::to_string(value).expect("our settings serialize")
            )
        };
        // After any comment, which belongs to the item before it.
        let (end, tail) = (last.value.end(), self.text[..close].trim_end().len());
        match self.comma_in(end..close) {
            Some(_) => splice(self.text, &[(tail..tail, &(item + ","))]),
            None => splice(self.text, &[(end..end, ","), (tail..tail, &item)]),
        }
    }

    /// The text with `value` as its root, which it lacked.
    pub fn with_root(&self, value: &impl Serialize, file_exists: bool) -> String {
        let newline = self.newline();
        format!(
            "{}{}{}{newline}",
            self.text,
            if file_exists { newline } else { "" },
            self.pretty(value, "")
        )
    }

    pub fn with_string(&self, item: Item<'_>, new: &str) -> String {
        let literal = serde_json::Value::from(new).to_string();
        splice(
            self.text,
            &[(item.value.start()..item.value.end(), &literal)],
        )
    }

    /// The text without the last item of `path`, which leads down from the root. `None` is no file.
    pub fn without(&self, path: &[Item<'_>]) -> Option<String> {
        let (item, container) = match *path {
            [.., container, item] => (item, container),
            [root] => return self.without_root(root),
            [] => return Some(self.text.to_owned()),
        };
        let (items, close) = (container.items(), container.value.end() - 1);
        let at = items
            .iter()
            .position(|other| other.is(item))
            .expect("the path leads through the container");
        let (start, end) = (self.text[..item.start].trim_end().len(), item.value.end());
        if items.len() == 1 {
            let gap = self.newline().repeat(2);
            let blank_line = self.text[start..item.start]
                .rfind(&gap)
                .map(|at| start + at);
            if let Some(blank_line) = blank_line.filter(|_| self.text[end..close].trim().is_empty())
            {
                return Some(splice(self.text, &[(blank_line..close, "")]));
            }
            if !self.has_comment_in(container.start..item.start) && !self.has_comment_in(end..close)
            {
                return self.without(&path[..path.len() - 1]);
            }
        }
        let after = self.comma_in(end..items.get(at + 1).map_or(close, |next| next.start));
        let before = || self.comma_in(items.get(at.checked_sub(1)?)?.value.end()..item.start);
        // What shares the item's last line must not end up in a line comment above it.
        let rest_of_line = self.text[end..]
            .lines()
            .next()
            .unwrap_or("")
            .trim_matches([',', ' ', '\t']);
        let follows_comment = self.has_comment_in(start.saturating_sub(1)..start);
        let start = if follows_comment
            && !rest_of_line.is_empty()
            && self.text[start..item.start].contains('\n')
        {
            item.start
        } else {
            start
        };
        let mut cuts: Vec<_> = after
            .or_else(before)
            .into_iter()
            .chain(std::iter::once(start..end))
            .map(|range| (range, ""))
            .collect();
        cuts.sort_by_key(|(range, _)| range.start);
        Some(splice(self.text, &cuts))
    }

    fn without_root(&self, root: Item<'_>) -> Option<String> {
        let (before, after, newline) = (
            &self.text[..root.start],
            &self.text[root.value.end()..],
            self.newline(),
        );
        match before.strip_suffix(newline) {
            _ if before.is_empty() && after.trim().is_empty() => None,
            Some(before) if after == newline => Some(before.to_owned()),
            _ => Some(format!("{before}{{}}{after}")),
        }
    }

    fn tokens_in(&self, range: Range<usize>) -> impl Iterator<Item = (&Token<'a>, Range<usize>)> {
        let tokens = self
            .parsed
            .tokens
            .iter()
            .flatten()
            .map(|it| (&it.token, it.range.start..it.range.end));
        tokens.filter(move |(_, at)| at.start < range.end && range.start < at.end)
    }

    fn comma_in(&self, range: Range<usize>) -> Option<Range<usize>> {
        self.tokens_in(range)
            .find(|(token, _)| **token == Token::Comma)
            .map(|(_, at)| at)
    }

    fn has_comment_in(&self, range: Range<usize>) -> bool {
        self.tokens_in(range)
            .any(|(token, _)| matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)))
    }

    fn newline(&self) -> &'static str {
        crate::text::decode::newline(self.text)
    }

    fn indent_at(&self, at: usize) -> &'a str {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn indent_unit(&self) -> &'a str {
        let first = self
            .root()
            .and_then(|root| root.items().first().map(|item| item.start));
        first
            .map(|at| self.indent_at(at))
            .filter(|unit| !unit.is_empty())
            .unwrap_or("  ")
    }

    fn pretty(&self, value: &impl Serialize, indent: &str) -> String {
        let (mut bytes, formatter) = (
            Vec::new(),
            serde_json::ser::PrettyFormatter::with_indent(self.indent_unit().as_bytes()),
        );
        value
            .serialize(&mut serde_json::Serializer::with_formatter(
                &mut bytes, formatter,
            ))
            .expect("our settings serialize");
        String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{indent}", self.newline()))
    }
}

/// Replaces ranges, which are in order and apart.
fn splice(text: &str, edits: &[(Range<usize>, &str)]) -> String {
    let mut text = text.to_owned();
    edits
        .iter()
        .rev()
        .for_each(|(range, new)| text.replace_range(range.clone(), new));
    text
}
