//! Letting Codex's sandbox write the store, which lies outside a linked worktree.
//!
//! Each piece that is added ends in a comment, by which it is found and removed again byte for byte.

use std::path::Path;

use toml_edit::{Document, Item};

use crate::error::{Error, Result};
use crate::text::decode::newline;

pub const TABLE: &str = "sandbox_workspace_write";
const KEY: &str = "writable_roots";
const MARK: &str = " # added by ctxlog";
const INDENT: &str = "    ";

/// The config with `root` among its writable roots.
pub fn add(root: &Path, old: Option<&str>) -> Result<String> {
    let root = root
        .to_str()
        .ok_or_else(|| Error::new(format!("the path {root:?} is not UTF-8")))?;
    // A JSON string is a TOML string too.
    let literal = serde_json::Value::from(root).to_string();
    let by_hand = |why: String| {
        Error::new(why).with_hint(format!(
            "mend it and run this again, or by hand make its table {TABLE} have:\n{KEY} = [{literal}]"
        ))
    };
    let parse = |text: &str| {
        Document::parse(text.to_owned())
            .map_err(|cause| by_hand(format!("it is not valid TOML: {}", cause.message())))
    };
    let has_root =
        |roots: &toml_edit::Array| roots.iter().any(|listed| listed.as_str() == Some(root));
    if let Some(old) = old
        && roots(&parse(old)?).is_some_and(has_root)
    {
        return Ok(old.to_owned());
    }
    // The repository may have moved since an earlier root was added.
    let old = remove(old);
    let (mut text, newline) = (
        old.clone().unwrap_or_default(),
        newline(old.as_deref().unwrap_or_default()),
    );
    if parse(&text)?.get(TABLE).is_none() {
        text += &format!(
            "{}[{TABLE}]{MARK}{newline}",
            if old.is_some() { newline } else { "" }
        );
    }
    let document = parse(&text)?;
    if let Some(table) = document
        .get(TABLE)
        .and_then(Item::as_table)
        .filter(|table| !table.contains_key(KEY))
        && let Some(header) = table
            .span()
            .filter(|_| !table.is_dotted() && !table.is_implicit())
    {
        let line_end = header.start
            + text[header.start..]
                .lines()
                .next()
                .unwrap_or_default()
                .len();
        text.insert_str(line_end, &format!("{newline}{KEY} = []{MARK}"));
    }
    if document
        .get(TABLE)
        .and_then(Item::as_table)
        .is_some_and(|table| table.is_dotted() && !table.contains_key(KEY))
    {
        text.insert_str(0, &format!("{TABLE}.{KEY} = []{MARK}{newline}"));
    }
    let array = roots(&parse(&text)?).and_then(toml_edit::Array::span);
    let array = array.ok_or_else(|| {
        by_hand(format!(
            "there is no place for an array {TABLE}.{KEY} in it"
        ))
    })?;
    text.insert_str(
        array.start + 1,
        &format!("{newline}{INDENT}{literal},{MARK}{newline}"),
    );
    parse(&text).map(|_| text)
}

/// The config without what [`add`] put there. `None` is no file.
pub fn remove(old: Option<&str>) -> Option<String> {
    let (mut text, newline) = (old?.to_owned(), newline(old?));
    let (start, end) = (
        format!("{newline}{INDENT}\""),
        format!("\",{MARK}{newline}"),
    );
    while let Some((at, from)) = text.find(&end).and_then(|at| {
        Some((
            at,
            text[..at]
                .rfind(&start)
                .filter(|&from| !text[from + start.len()..at].contains('\n'))?,
        ))
    }) {
        text.replace_range(from..at + end.len(), "");
    }
    text = text.replacen(&format!("{newline}{KEY} = []{MARK}"), "", 1);
    text = text.replacen(&format!("{TABLE}.{KEY} = []{MARK}{newline}"), "", 1);
    let header = format!("[{TABLE}]{MARK}{newline}");
    let is_empty = Document::parse(text.as_str()).is_ok_and(|it| {
        it.get(TABLE)
            .and_then(Item::as_table)
            .is_some_and(|table| table.is_empty())
    });
    match text.split_once(&header).filter(|_| is_empty) {
        None => Some(text),
        Some(("", "")) => None,
        Some((before, "")) => Some(before.strip_suffix(newline).unwrap_or(before).to_owned()),
        Some((before, after)) => Some(format!("{before}{after}")),
    }
}

pub fn has_roots(text: &str) -> bool {
    Document::parse(text)
        .is_ok_and(|document| roots(&document).is_some_and(|roots| !roots.is_empty()))
}

fn roots<S>(document: &Document<S>) -> Option<&toml_edit::Array> {
    document.get(TABLE)?.get(KEY)?.as_array()
}
