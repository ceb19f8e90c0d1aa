//! Our MCP server in `opencode.json`: `{mcp: {NAME: {type: "local", command: [PROGRAM, …]}}}`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::Result;
use crate::hosts::common::host::ServerFile;
use crate::hosts::common::server::{NAME, ServerCommand};
use crate::hosts::common::server_list::{ServerList, WrittenCommand};
use crate::text::file;
use crate::text::jsonc::{Document, Node};

pub const FILE: &str = "opencode.json";
const LIST: ServerList = ServerList {
    key: "mcp",
    command_of,
};

pub struct LocalServers;

#[derive(Serialize)]
struct ServerSettings<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    /// The program and its arguments.
    command: Vec<&'a str>,
}

impl<'a> ServerSettings<'a> {
    fn new(command: ServerCommand<'a>) -> Self {
        Self {
            kind: "local",
            command: [&[command.program], command.tools.arguments()].concat(),
        }
    }
}

impl ServerFile for LocalServers {
    fn key(&self) -> &'static str {
        LIST.key
    }

    /// OpenCode merges `opencode.json` and `opencode.jsonc`. Our server stays in the one that has
    /// it, and otherwise goes to one that is there already.
    fn choose_file(&self, usual: PathBuf) -> PathBuf {
        let with_comments = usual.with_extension("jsonc");
        if names_our_server(&usual) {
            return usual;
        }
        if names_our_server(&with_comments) || (with_comments.exists() && !usual.exists()) {
            return with_comments;
        }
        usual
    }

    fn snippet(&self, command: ServerCommand<'_>) -> String {
        LIST.snippet(&ServerSettings::new(command))
    }

    fn add(&self, command: ServerCommand<'_>, old: Option<&str>) -> Result<String> {
        LIST.add(command.program, &ServerSettings::new(command), old)
    }

    fn remove_first(&self, program: &str, old: &str) -> Result<Option<String>> {
        LIST.remove_first(program, old)
    }

    fn registered_program(&self, program: &str, text: &str) -> Result<Option<String>> {
        LIST.registered_program(program, text)
    }
}

/// Whether a file has a server with our name or our command.
fn names_our_server(path: &Path) -> bool {
    let Ok(Some(text)) = file::read(path) else {
        return false;
    };
    let Ok(document) = Document::parse(&text) else {
        // If it is ours, choosing it has the user told that it is broken.
        return text.contains(NAME);
    };
    let servers = document.root().and_then(|root| root.get(LIST.key));
    servers.is_some_and(|servers| servers.has(NAME)) || LIST.find_ours(&document, NAME).is_some()
}

fn command_of(settings: Node<'_>) -> Option<WrittenCommand<'_>> {
    let words = settings.get("command")?.children();
    Some(WrittenCommand {
        program: *words.first()?,
        first_argument: words.get(1)?.as_str()?,
    })
}
