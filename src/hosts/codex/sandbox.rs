//! Letting Codex's sandbox write the store, which lies outside a linked worktree.
//!
//! `toml_edit` finds the places, but the text is spliced here. That crate's own writer drops
//! carriage returns, and uninstalling has to give back every byte. Each piece that is added ends in
//! a comment, by which it is found again even if the file no longer parses.

use std::ops::Range;
use std::path::Path;

use toml_edit::{Array, Document, Item};

use crate::error::{Error, Result};
use crate::text::decode::newline;

pub const TABLE: &str = "sandbox_workspace_write";
const KEY: &str = "writable_roots";
const MARK: &str = " # added by ctxlog";
const INDENT: &str = "    ";

/// The config with `root` among its writable roots.
pub fn add_root(root: &Path, old: Option<&str>) -> Result<String> {
    let Some(root) = root.to_str() else {
        return Err(Error::new(format!("the path {root:?} is not UTF-8")));
    };
    with_root(root, old).map_err(|error| {
        error.with_hint(format!(
            "fix the file and run this again, or put this in its table {TABLE} by hand:\n\
             {KEY} = [{}]",
            string_literal(root)
        ))
    })
}

fn with_root(root: &str, old: Option<&str>) -> Result<String> {
    if let Some(old) = old
        && let Some(roots) = roots(&parse(old)?)
        && roots.iter().any(|listed| listed.as_str() == Some(root))
    {
        return Ok(old.to_owned());
    }
    // The repository may have moved since an earlier root was added.
    let old = old.and_then(remove_root);
    let newline = newline(old.as_deref().unwrap_or_default());
    let text = with_table(old, newline)?;
    let mut text = with_array(text, newline)?;
    let Some(array) = roots(&parse(&text)?).and_then(Array::span) else {
        let message = format!("there is no place for an array {TABLE}.{KEY} in it");
        return Err(Error::new(message));
    };
    // At the array's start, an element needs no comma before it.
    let element = format!("{newline}{INDENT}{},{MARK}{newline}", string_literal(root));
    text.insert_str(array.start + "[".len(), &element);
    parse(&text)?;
    Ok(text)
}

/// The text with the sandbox's table at its end, unless it has one.
fn with_table(old: Option<String>, newline: &str) -> Result<String> {
    let Some(text) = old else {
        return Ok(table_header(newline));
    };
    if parse(&text)?.contains_key(TABLE) {
        return Ok(text);
    }
    Ok(format!("{text}{newline}{}", table_header(newline)))
}

/// The text with an empty array of roots, if its table lacks the key and has a place for it.
fn with_array(text: String, newline: &str) -> Result<String> {
    let document = parse(&text)?;
    let Some(table) = document.get(TABLE).and_then(Item::as_table) else {
        return Ok(text);
    };
    if table.contains_key(KEY) {
        return Ok(text);
    }
    // Before the first header, a dotted key is sure to belong to no other table.
    if table.is_dotted() {
        return Ok(dotted_empty_array(newline) + &text);
    }
    let header = match table.span() {
        Some(header) if !table.is_implicit() => header,
        _ => return Ok(text),
    };
    let header_line = text[header.start..].lines().next().unwrap_or_default();
    let (before, after) = text.split_at(header.start + header_line.len());
    Ok(format!("{before}{}{after}", empty_array(newline)))
}

/// The config without what [`add_root`] put there. `None` is no file.
pub fn remove_root(old: &str) -> Option<String> {
    let newline = newline(old);
    let mut text = old.to_owned();
    while let Some(element) = find_marked_element(&text, newline) {
        text.replace_range(element, "");
    }
    text = text.replacen(&empty_array(newline), "", 1);
    text = text.replacen(&dotted_empty_array(newline), "", 1);
    // The user may have added keys of their own to our table.
    if !has_empty_table(&text) {
        return Some(text);
    }
    match text.split_once(&table_header(newline)) {
        None => Some(text),
        Some(("", "")) => None,
        Some((before, "")) => Some(before.strip_suffix(newline).unwrap_or(before).to_owned()),
        Some((before, after)) => Some(format!("{before}{after}")),
    }
}

/// Where the first root that we added lies, with the line endings on both its sides.
fn find_marked_element(text: &str, newline: &str) -> Option<Range<usize>> {
    let opening = format!("{newline}{INDENT}\"");
    let closing = format!("\",{MARK}{newline}");
    let path_end = text.find(&closing)?;
    let start = text[..path_end].rfind(&opening)?;
    if text[start + opening.len()..path_end].contains('\n') {
        return None;
    }
    Some(start..path_end + closing.len())
}

fn has_empty_table(text: &str) -> bool {
    let Ok(document) = parse(text) else {
        return false;
    };
    let table = document.get(TABLE).and_then(Item::as_table);
    table.is_some_and(|table| table.is_empty())
}

pub fn has_roots(text: &str) -> bool {
    let Ok(document) = parse(text) else {
        return false;
    };
    roots(&document).is_some_and(|roots| !roots.is_empty())
}

fn table_header(newline: &str) -> String {
    format!("[{TABLE}]{MARK}{newline}")
}

fn empty_array(newline: &str) -> String {
    format!("{newline}{KEY} = []{MARK}")
}

fn dotted_empty_array(newline: &str) -> String {
    format!("{TABLE}.{KEY} = []{MARK}{newline}")
}

/// A JSON string is a TOML string too. `json::to_string` is not used, as it escapes characters
/// that a settings file can hold as they are.
fn string_literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|cause| {
        Error::new(format!("it is not valid TOML: {}", cause.message())).with_source(cause)
    })
}

fn roots<'a>(document: &'a Document<&str>) -> Option<&'a Array> {
    document.get(TABLE)?.get(KEY)?.as_array()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_root_gives_back_every_byte() {
        for old in [
            None,
            Some(""),
            Some("model = 'a'"),
            Some("model = 'a'\r\n"),
            Some("[sandbox_workspace_write] # mine\nnetwork_access = true\n"),
            Some("sandbox_workspace_write.network_access = true\n"),
            Some("[sandbox_workspace_write]\nwritable_roots = [ '/mine' ]\n"),
        ] {
            let added = add_root(Path::new("/store"), old).unwrap();
            assert!(has_roots(&added) && added.contains("\"/store\""), "{added}");
            assert_eq!(remove_root(&added).as_deref(), old);
        }
    }
}
