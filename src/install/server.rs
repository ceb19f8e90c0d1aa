//! Registering our MCP server in a host's settings, and removing it. It is known by its command, under any name.

use std::path::Path;

use serde::Serialize;
use toml_edit::{Document as Toml, Table};

use super::jsonc::{Document, Item};
use crate::error::{Error, Result};
use crate::hosts::{Host, HostId};
use crate::platform;
use crate::text::decode::newline;
use crate::text::json::{self, Pairs};

pub const JSON_KEY: &str = "mcpServers";
pub const TOML_KEY: &str = "mcp_servers";
const NAME: &str = "ctxlog";

#[derive(Serialize)]
struct Server<'a> {
    command: &'a str,
    args: [&'a str; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    env: Option<Pairs<'a, &'a str, &'a str>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Settings<'a> {
    mcp_servers: Pairs<'a, &'a str, Server<'a>>,
}

fn is_ours(command: &str, first_argument: Option<&str>, own_program: &str) -> bool {
    (command == own_program || Path::new(command).ends_with(platform::PROGRAM))
        && first_argument == Some("mcp")
}

fn taken() -> Error {
    Error::new(format!("it has another server called {NAME}"))
}

/// What to add by hand.
pub fn snippet(host: &Host, program: &str) -> String {
    match host.id {
        // A JSON string is a TOML string too.
        HostId::Codex => {
            format!(
                "[{TOML_KEY}.{NAME}]\ncommand = {}\nargs = [\"mcp\"]\n",
                json::to_string(&program)
            )
        }
        _ => serde_json::to_string_pretty(&Settings {
            mcp_servers: Pairs(&servers(host, program)),
        })
        .expect("our settings serialize"),
    }
}

fn servers<'a>(host: &Host, command: &'a str) -> [(&'a str, Server<'a>); 1] {
    // Cursor starts a user's server outside the project.
    let env = (host.id == HostId::Cursor)
        .then_some(Pairs(&[("CURSOR_PROJECT_DIR", "${workspaceFolder}")]));
    [(
        NAME,
        Server {
            command,
            args: ["mcp"],
            env,
        },
    )]
}

/// The settings with our server. Of one that is there already, only the program's path changes.
pub fn add(host: &Host, program: &str, old: Option<&str>) -> Result<String> {
    let added = if host.id == HostId::Codex {
        add_to_toml(host, program, old)
    } else {
        add_to_json(host, program, old)
    };
    added.map_err(|error| {
        error.with_hint(format!(
            "mend it and run this again, or add this by hand:\n{}",
            snippet(host, program)
        ))
    })
}

/// The settings without our server. `None` is no file.
pub fn remove(host: &Host, program: &str, old: Option<&str>) -> Result<Option<String>> {
    let mut text = old.map(str::to_owned);
    while let Some(old) = text.as_deref().filter(|text| may_have_ours(text)) {
        text = if host.id == HostId::Codex {
            let document = parse_toml(old)?;
            let Some((name, _)) = find_in_toml(&document, program) else {
                break;
            };
            match document[TOML_KEY][name]
                .as_table()
                .filter(|table| !table.is_dotted())
            {
                Some(table) => without_table(old, table),
                None => Some(without_value(document.clone(), name, newline(old))),
            }
        } else {
            let document = Document::parse(old)?;
            let Some((path, _)) = find_in_json(&document, program) else {
                break;
            };
            document.without(&path)
        };
    }
    Ok(text)
}

/// The program that our server in these settings starts, if it is there.
pub fn program(host: &Host, own: &str, text: &str) -> Result<Option<String>> {
    Ok(match host.id {
        _ if !may_have_ours(text) => None,
        HostId::Codex => find_in_toml(&parse_toml(text)?, own)
            .and_then(|(_, command)| command.as_str().map(str::to_owned)),
        _ => find_in_json(&Document::parse(text)?, own)
            .and_then(|(_, command)| command.as_str().map(str::to_owned)),
    })
}

/// A file that never names us is none of our business, even if it is broken.
fn may_have_ours(text: &str) -> bool {
    text.contains(NAME) && (text.contains("\"mcp\"") || text.contains("'mcp'"))
}

/// The path to our server, and its command.
fn find_in_json<'a>(
    document: &'a Document<'_>,
    program: &str,
) -> Option<([Item<'a>; 3], Item<'a>)> {
    let root = document.root()?;
    let servers = root.get(JSON_KEY)?;
    servers.items().into_iter().find_map(|server| {
        let (command, arguments) = (server.get("command")?, server.get("args")?.items());
        is_ours(command.as_str()?, arguments.first()?.as_str(), program)
            .then_some(([root, servers, server], command))
    })
}

fn add_to_json(host: &Host, program: &str, old: Option<&str>) -> Result<String> {
    let (text, ours) = (old.unwrap_or_default(), servers(host, program));
    let document = Document::parse(text)?;
    let Some(root) = document.root() else {
        return Ok(document.with_root(
            &Settings {
                mcp_servers: Pairs(&ours),
            },
            old.is_some(),
        ));
    };
    root.value
        .as_object()
        .ok_or_else(|| Error::new("it is not a JSON object"))?;
    match (find_in_json(&document, program), root.get(JSON_KEY)) {
        (Some((_, command)), _) if command.as_str() == Some(program) => Ok(text.to_owned()),
        (Some((_, command)), _) => Ok(document.with_string(command, program)),
        (None, None) => Ok(document.with(root, JSON_KEY, &Pairs(&ours))),
        (None, Some(servers)) if servers.value.as_object().is_none() => {
            Err(Error::new(format!("{JSON_KEY:?} is not an object")))
        }
        (None, Some(servers)) if servers.get(NAME).is_some() => Err(taken()),
        (None, Some(servers)) => Ok(document.with(servers, NAME, &ours[0].1)),
    }
}

fn parse_toml(text: &str) -> Result<Toml<&str>> {
    Toml::parse(text).map_err(|cause| {
        let line = text
            .bytes()
            .take(cause.span().unwrap_or_default().start)
            .filter(|&byte| byte == b'\n')
            .count()
            + 1;
        Error::new(format!(
            "it is not valid TOML: line {line}: {}",
            cause.message()
        ))
    })
}

/// Our server's name and command, however its table is written.
fn find_in_toml<'a>(
    document: &'a Toml<&str>,
    program: &str,
) -> Option<(&'a str, &'a toml_edit::Item)> {
    document
        .get(TOML_KEY)?
        .as_table_like()?
        .iter()
        .find_map(|(name, server)| {
            let (command, first) = (
                server.get("command")?,
                server.get("args")?.as_array()?.get(0)?,
            );
            is_ours(command.as_str()?, first.as_str(), program).then_some((name, command))
        })
}

fn add_to_toml(host: &Host, program: &str, old: Option<&str>) -> Result<String> {
    let mut text = old.unwrap_or_default().to_owned();
    let (document, newline) = (parse_toml(old.unwrap_or_default())?, newline(&text));
    match find_in_toml(&document, program) {
        Some((_, command)) if command.as_str() == Some(program) => {}
        Some((_, command)) => text.replace_range(
            command.span().unwrap_or_default(),
            &json::to_string(&program),
        ),
        None if document
            .get(TOML_KEY)
            .and_then(|servers| servers.get(NAME))
            .is_some() =>
        {
            return Err(taken());
        }
        None => {
            text += &format!(
                "{}{}",
                if old.is_some() { "\n" } else { "" },
                snippet(host, program)
            )
            .replace('\n', newline)
        }
    }
    parse_toml(&text).map_err(|_| {
        Error::new(format!(
            "there is no place for a table {TOML_KEY}.{NAME} in it"
        ))
    })?;
    Ok(text)
}

/// Where a table lies, from its header to its last value, and those below it, which Codex adds for approvals.
fn spans(table: &Table, found: &mut Vec<std::ops::Range<usize>>) {
    if let Some(header) = table
        .span()
        .filter(|_| !table.is_implicit() && !table.is_dotted())
    {
        let ends = table
            .get_values()
            .into_iter()
            .filter_map(|(_, value)| Some(value.span()?.end));
        found.push(header.start..ends.max().unwrap_or(header.end));
    }
    table
        .iter()
        .filter_map(|(_, item)| item.as_table())
        .for_each(|inner| spans(inner, found));
}

fn without_table(old: &str, table: &Table) -> Option<String> {
    let (mut text, newline, mut found) = (old.to_owned(), newline(old), Vec::new());
    spans(table, &mut found);
    found.sort_by_key(|span| std::cmp::Reverse(span.start));
    for span in &found {
        let end = text[span.end..]
            .find('\n')
            .map_or(text.len(), |at| span.end + at + 1);
        let before = &text[..span.start];
        let takes_gap = end == text.len() || before.ends_with(&newline.repeat(2));
        let start = before
            .strip_suffix(newline)
            .filter(|_| takes_gap)
            .unwrap_or(before)
            .len();
        text.replace_range(start..end, "");
    }
    (!text.is_empty() || found.last().is_some_and(|first| first.start > 0)).then_some(text)
}

/// For a server that was written by hand, inline or with dotted keys.
fn without_value(document: Toml<&str>, name: &str, newline: &str) -> String {
    let mut document = document.into_mut();
    document[TOML_KEY]
        .as_table_like_mut()
        .and_then(|servers| servers.remove(name));
    document
        .to_string()
        .replace("\r\n", "\n")
        .replace('\n', newline)
}
