//! Adding our rules to the list `permissions.allow` of a host's settings, and removing them.
//!
//! A rule carries no mark of who added it. So ours are added all together, even if the user has
//! one of them already, and are taken for ours only where most of them stand.

use serde::Serialize;

use crate::error::{Error, Result};
use crate::text::jsonc::{Document, Node};

pub const KEY: &str = "permissions";
const ALLOW_KEY: &str = "allow";

#[derive(Serialize)]
struct Allowed<'a> {
    allow: &'a [String],
}

#[derive(Serialize)]
struct SettingsFile<'a> {
    permissions: Allowed<'a>,
}

/// The settings with all of `rules`.
pub fn add(rules: &[String], old: Option<&str>) -> Result<String> {
    let file = SettingsFile {
        permissions: Allowed { allow: rules },
    };
    let Some(old) = old else {
        return Ok(Document::new_file(&file));
    };
    let document = Document::parse(old)?;
    let Some(root) = document.root() else {
        return Ok(document.with_root(&file));
    };
    require(root.is_object(), "it is not a JSON object")?;
    let Some(permissions) = root.get(KEY) else {
        return Ok(document.with_property(root, KEY, &file.permissions));
    };
    require(permissions.is_object(), "\"permissions\" is not an object")?;
    let Some(list) = permissions.get(ALLOW_KEY) else {
        return Ok(document.with_property(permissions, ALLOW_KEY, &rules));
    };
    require(list.is_array(), "\"permissions.allow\" is not an array")?;

    // A rule that the user has taken out of ours stays out.
    let mut text = old.to_owned();
    if !has_most(list, rules) {
        for rule in rules {
            let document = Document::parse(&text)?;
            if let Some([_, _, list]) = path_to_list(&document) {
                text = document.with_element(list, rule);
            }
        }
    }
    Ok(text)
}

/// The settings without what [`add`] put there. `None` is no file.
pub fn remove(rules: &[String], old: Option<&str>) -> Result<Option<String>> {
    let Some(old) = old else {
        return Ok(None);
    };
    let mut text = old.to_owned();
    if !are_present(rules, old) {
        return Ok(Some(text));
    }
    for rule in rules.iter().rev() {
        let document = Document::parse(&text)?;
        let Some([root, permissions, list]) = path_to_list(&document) else {
            break;
        };
        let mut elements = list.children().into_iter();
        if let Some(last) = elements.rfind(|element| element.as_str() == Some(rule)) {
            let Some(shorter) = document.without(&[root, permissions, list, last]) else {
                return Ok(None);
            };
            text = shorter;
        }
    }
    Ok(Some(text))
}

/// A file that cannot be parsed is taken to have none.
pub fn are_present(rules: &[String], text: &str) -> bool {
    let Ok(document) = Document::parse(text) else {
        return false;
    };
    path_to_list(&document).is_some_and(|[_, _, list]| has_most(list, rules))
}

fn path_to_list<'a>(document: &'a Document<'_>) -> Option<[Node<'a>; 3]> {
    let root = document.root()?;
    let permissions = root.get(KEY)?;
    Some([root, permissions, permissions.get(ALLOW_KEY)?])
}

fn has_most(list: Node<'_>, rules: &[String]) -> bool {
    let listed: Vec<&str> = list
        .children()
        .into_iter()
        .filter_map(Node::as_str)
        .collect();
    let present = rules.iter().filter(|rule| listed.contains(&rule.as_str()));
    2 * present.count() > rules.len()
}

fn require(holds: bool, problem: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::new(problem))
    }
}
