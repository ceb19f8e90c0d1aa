//! Our MCP server in Codex's `config.toml`.
//!
//! `toml_edit` finds the places, but a table is spliced in and out here. That crate's own writer
//! drops carriage returns, and uninstalling has to give back every byte.

use std::cmp::Reverse;
use std::ops::Range;

use toml_edit::{Document, Item, Table};

use crate::error::{Error, Result};
use crate::hosts::common::host::ServerFile;
use crate::hosts::common::server::{self, NAME, ServerCommand};
use crate::text::decode::newline;
use crate::text::json;

const KEY: &str = "mcp_servers";

pub struct TomlServers;

/// Our server in a file, however its table is written.
struct OurServer<'a> {
    name: &'a str,
    settings: &'a Item,
    program: &'a str,
    program_span: Range<usize>,
}

impl ServerFile for TomlServers {
    fn key(&self) -> &'static str {
        KEY
    }

    fn snippet(&self, command: ServerCommand<'_>) -> String {
        // A JSON string is a TOML string too, and so is an array of them.
        let program = json::to_string(&command.program);
        let arguments = json::to_string(&command.tools.arguments());
        format!("[{KEY}.{NAME}]\ncommand = {program}\nargs = {arguments}\n")
    }

    fn add(&self, command: ServerCommand<'_>, old: Option<&str>) -> Result<String> {
        let program = command.program;
        let old_text = old.unwrap_or_default();
        let document = parse(old_text)?;
        let mut text = old_text.to_owned();
        match find_ours(&document, program) {
            Some(ours) if ours.program == program => {}
            Some(ours) => text.replace_range(ours.program_span, &json::to_string(&program)),
            None if has_our_name(&document) => return Err(server::name_is_taken()),
            None => {
                let newline = newline(old_text);
                // Even an empty file gets this line ending, which shows that it was there before.
                if old.is_some() {
                    text += newline;
                }
                text += &self.snippet(command).replace('\n', newline);
            }
        }
        // If the servers are an inline table, no header may add to them.
        if let Err(cause) = parse(&text) {
            let message = format!("there is no place for a table {KEY}.{NAME} in it");
            return Err(Error::new(message).with_source(cause));
        }
        Ok(text)
    }

    fn remove_first(&self, program: &str, old: &str) -> Result<Option<String>> {
        let document = parse(old)?;
        let Some(ours) = find_ours(&document, program) else {
            return Ok(Some(old.to_owned()));
        };
        Ok(match ours.settings.as_table() {
            Some(table) if !table.is_dotted() => without_table(old, table),
            _ => Some(without_value(document.clone(), ours.name, newline(old))),
        })
    }

    fn registered_program(&self, program: &str, text: &str) -> Result<Option<String>> {
        let document = parse(text)?;
        Ok(find_ours(&document, program).map(|ours| ours.program.to_owned()))
    }
}

fn parse(text: &str) -> Result<Document<&str>> {
    Document::parse(text).map_err(|cause| {
        let offset = cause.span().unwrap_or_default().start;
        let before = text.bytes().take(offset);
        let line = before.filter(|&byte| byte == b'\n').count() + 1;
        let message = format!("it is not valid TOML: line {line}: {}", cause.message());
        Error::new(message).with_source(cause)
    })
}

fn has_our_name(document: &Document<&str>) -> bool {
    let servers = document.get(KEY);
    servers.is_some_and(|servers| servers.get(NAME).is_some())
}

fn find_ours<'a>(document: &'a Document<&str>, own_program: &str) -> Option<OurServer<'a>> {
    let servers = document.get(KEY)?.as_table_like()?;
    servers
        .iter()
        .find_map(|(name, settings)| as_ours(name, settings, own_program))
}

fn as_ours<'a>(name: &'a str, settings: &'a Item, own_program: &str) -> Option<OurServer<'a>> {
    let command = settings.get("command")?;
    let program = command.as_str()?;
    let first_argument = settings.get("args")?.as_array()?.get(0)?.as_str()?;
    if !server::is_ours(program, first_argument, own_program) {
        return None;
    }
    Some(OurServer {
        name,
        settings,
        program,
        program_span: command.span().unwrap_or_default(),
    })
}

/// The text without a table that has a header, and without those below it. `None` is no file.
fn without_table(old: &str, table: &Table) -> Option<String> {
    let newline = newline(old);
    let blank_line = newline.repeat(2);
    let mut spans = table_spans(table);
    let began_the_file = spans.iter().any(|span| span.start == 0);
    // Cutting from the back keeps the earlier offsets true.
    spans.sort_by_key(|span| Reverse(span.start));
    let mut text = old.to_owned();
    for span in spans {
        let end = match text[span.end..].find('\n') {
            Some(offset) => span.end + offset + 1,
            None => text.len(),
        };
        // The line ending that was added in front of the table goes with it.
        let mut before = &text[..span.start];
        if end == text.len() || before.ends_with(&blank_line) {
            before = before.strip_suffix(newline).unwrap_or(before);
        }
        let start = before.len();
        text.replace_range(start..end, "");
    }
    if text.is_empty() && began_the_file {
        return None;
    }
    Some(text)
}

/// Where a table lies, from its header to its last value, and where those below it lie, which
/// Codex adds when the user approves a tool.
fn table_spans(table: &Table) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    if let Some(header) = table.span()
        && !table.is_implicit()
        && !table.is_dotted()
    {
        let values = table.get_values();
        let value_ends = values
            .iter()
            .filter_map(|(_, value)| Some(value.span()?.end));
        spans.push(header.start..value_ends.max().unwrap_or(header.end));
    }
    for (_, item) in table {
        if let Some(inner) = item.as_table() {
            spans.extend(table_spans(inner));
        }
    }
    spans
}

/// The text without a server that the user wrote inline or with dotted keys. We never added such
/// a one, so there are no earlier bytes to give back, and the crate's writer will do.
fn without_value(document: Document<&str>, name: &str, newline: &str) -> String {
    let mut document = document.into_mut();
    if let Some(servers) = document[KEY].as_table_like_mut() {
        servers.remove(name);
    }
    let text = document.to_string().replace("\r\n", "\n");
    text.replace('\n', newline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_the_server_gives_back_every_byte() {
        for old in [
            None,
            Some(""),
            Some("model = 'a'"),
            Some("model = 'a'\r\n"),
            Some("[mcp_servers.other]\ncommand = 'x' # mine\n\n"),
        ] {
            let added = TomlServers
                .add(
                    ServerCommand {
                        program: "/own",
                        tools: server::Tools::All,
                    },
                    old,
                )
                .unwrap();
            let program = TomlServers.registered_program("/own", &added).unwrap();
            assert_eq!(program.as_deref(), Some("/own"));
            let removed = TomlServers.remove_first("/own", &added).unwrap();
            assert_eq!(removed.as_deref(), old);
        }
    }
}
