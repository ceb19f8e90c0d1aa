//! Our MCP server in `opencode.json`: `{mcp: {NAME: {type: "local", command: [PROGRAM, …]}}}`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::hosts::common::host::ServerFile;
use crate::hosts::common::server::{self, NAME, ServerCommand};
use crate::text::file;
use crate::text::jsonc::{Document, Node};

pub const FILE: &str = "opencode.json";
const KEY: &str = "mcp";

pub struct LocalServers;

#[derive(Serialize)]
struct ServerSettings<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    /// The program and its arguments.
    command: Vec<&'a str>,
}

/// The value of `mcp`, with our server alone.
#[derive(Serialize)]
struct OnlyOurServer<'a> {
    ctxlog: ServerSettings<'a>,
}

/// A file with our server and nothing else.
#[derive(Serialize)]
struct ServersFile<'a> {
    mcp: OnlyOurServer<'a>,
}

impl<'a> ServersFile<'a> {
    fn new(command: ServerCommand<'a>) -> Self {
        let ctxlog = ServerSettings {
            kind: "local",
            command: [&[command.program], command.tools.arguments()].concat(),
        };
        Self {
            mcp: OnlyOurServer { ctxlog },
        }
    }
}

impl ServerFile for LocalServers {
    fn key(&self) -> &'static str {
        KEY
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
        serde_json::to_string_pretty(&ServersFile::new(command)).expect("our settings serialize")
    }

    fn add(&self, command: ServerCommand<'_>, old: Option<&str>) -> Result<String> {
        let program = command.program;
        let wanted = ServersFile::new(command);
        let Some(old) = old else {
            return Ok(Document::new_file(&wanted));
        };
        let document = Document::parse(old)?;
        let Some(root) = document.root() else {
            return Ok(document.with_root(&wanted));
        };
        if !root.is_object() {
            return Err(Error::new("it is not a JSON object"));
        }
        if let Some(ours) = find_ours(&document, program) {
            if ours.program == program {
                return Ok(old.to_owned());
            }
            return Ok(document.with_string(ours.program_node, program));
        }
        let Some(servers) = root.get(KEY) else {
            return Ok(document.with_property(root, KEY, &wanted.mcp));
        };
        if !servers.is_object() {
            return Err(Error::new(format!("{KEY:?} is not an object")));
        }
        if servers.has(NAME) {
            return Err(server::name_is_taken());
        }
        Ok(document.with_property(servers, NAME, &wanted.mcp.ctxlog))
    }

    fn remove_first(&self, program: &str, old: &str) -> Result<Option<String>> {
        let document = Document::parse(old)?;
        Ok(match find_ours(&document, program) {
            Some(ours) => document.without(&ours.path),
            None => Some(old.to_owned()),
        })
    }

    fn registered_program(&self, program: &str, text: &str) -> Result<Option<String>> {
        let document = Document::parse(text)?;
        Ok(find_ours(&document, program).map(|ours| ours.program.to_owned()))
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
    let servers = document.root().and_then(|root| root.get(KEY));
    servers.is_some_and(|servers| servers.has(NAME)) || find_ours(&document, NAME).is_some()
}

struct OurServer<'a> {
    /// The root, the servers, and ours among them.
    path: [Node<'a>; 3],
    program_node: Node<'a>,
    program: &'a str,
}

fn find_ours<'a>(document: &'a Document<'_>, own_program: &str) -> Option<OurServer<'a>> {
    let root = document.root()?;
    let servers = root.get(KEY)?;
    servers.children().into_iter().find_map(|settings| {
        let words = settings.get("command")?.children();
        let program_node = *words.first()?;
        let program = program_node.as_str()?;
        let first_argument = words.get(1)?.as_str()?;
        server::is_ours(program, first_argument, own_program).then_some(OurServer {
            path: [root, servers, settings],
            program_node,
            program,
        })
    })
}
