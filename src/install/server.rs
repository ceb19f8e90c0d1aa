//! Registering our MCP server in a host's settings, and removing it.
//!
//! The JSON that most hosts share is edited here. A host with a format of its own edits that.

use serde::Serialize;

use super::launcher::Launcher;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::common::host::{JsonServers, ServerFile, ServerFormat};
use crate::hosts::common::server::{self, NAME, ServerCommand, Tools};
use crate::text::json::Pairs;
use crate::text::jsonc::{Document, Node};

const JSON_KEY: &str = "mcpServers";

/// The key under which the host lists its servers.
pub fn key(host: &Host) -> &'static str {
    file_of(host).key()
}

/// What the user would add by hand.
pub fn snippet(host: &Host, program: &str) -> String {
    let tools = Tools::All;
    file_of(host).snippet(ServerCommand { program, tools })
}

/// The settings with our server. Of one that is there already, only the program's path changes,
/// and that only if it has to.
pub fn add(host: &Host, launcher: &Launcher, tools: Tools, old: Option<&str>) -> Result<String> {
    if let Some(old) = old
        && let Ok(Some(program)) = registered_program(host, &launcher.program, old)
        && launcher.keeps_program(&program)
    {
        return Ok(old.to_owned());
    }
    let program = launcher.direct_program();
    let command = ServerCommand { program, tools };
    file_of(host).add(command, old).map_err(|error| {
        error.with_hint(format!(
            "mend it and run this again, or add this by hand:\n{}",
            file_of(host).snippet(command)
        ))
    })
}

/// The settings without our server, under however many names they have it. `None` is no file.
pub fn remove(host: &Host, program: &str, old: Option<&str>) -> Result<Option<String>> {
    let Some(old) = old else {
        return Ok(None);
    };
    let mut text = old.to_owned();
    while may_have_ours(&text) {
        match file_of(host).remove_first(program, &text)? {
            Some(unchanged) if unchanged == text => break,
            Some(shorter) => text = shorter,
            None => return Ok(None),
        }
    }
    Ok(Some(text))
}

/// The program that our server in these settings starts, if it is there.
pub fn registered_program(host: &Host, own_program: &str, text: &str) -> Result<Option<String>> {
    if !may_have_ours(text) {
        return Ok(None);
    }
    file_of(host).registered_program(own_program, text)
}

/// A file that never names us is none of our business, even if it is broken.
fn may_have_ours(text: &str) -> bool {
    text.contains(NAME) && (text.contains("\"mcp\"") || text.contains("'mcp'"))
}

pub fn file_of(host: &Host) -> &dyn ServerFile {
    match &host.mcp.format {
        ServerFormat::Json(servers) => servers,
        ServerFormat::Custom(file) => *file,
    }
}

#[derive(Serialize)]
struct ServerSettings<'a> {
    command: &'a str,
    args: &'a [&'a str],
    #[serde(skip_serializing_if = "Option::is_none")]
    env: Option<Pairs<'a, &'a str, &'a str>>,
}

/// The value of `mcpServers`, with our server alone.
#[derive(Serialize)]
struct OnlyOurServer<'a> {
    ctxlog: ServerSettings<'a>,
}

/// A file with our server and nothing else.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ServersFile<'a> {
    mcp_servers: OnlyOurServer<'a>,
}

impl<'a> ServersFile<'a> {
    fn new(servers: &JsonServers, command: ServerCommand<'a>) -> Self {
        let ctxlog = ServerSettings {
            command: command.program,
            args: command.tools.arguments(),
            env: (!servers.env.is_empty()).then_some(Pairs(servers.env)),
        };
        Self {
            mcp_servers: OnlyOurServer { ctxlog },
        }
    }
}

impl ServerFile for JsonServers {
    fn key(&self) -> &'static str {
        JSON_KEY
    }

    fn snippet(&self, command: ServerCommand<'_>) -> String {
        let file = ServersFile::new(self, command);
        serde_json::to_string_pretty(&file).expect("our settings serialize")
    }

    fn add(&self, command: ServerCommand<'_>, old: Option<&str>) -> Result<String> {
        let program = command.program;
        let wanted = ServersFile::new(self, command);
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
            return Ok(document.with_string(ours.command_node, program));
        }
        let Some(servers) = root.get(JSON_KEY) else {
            return Ok(document.with_property(root, JSON_KEY, &wanted.mcp_servers));
        };
        if !servers.is_object() {
            return Err(Error::new(format!("{JSON_KEY:?} is not an object")));
        }
        if servers.has(NAME) {
            return Err(server::name_is_taken());
        }
        Ok(document.with_property(servers, NAME, &wanted.mcp_servers.ctxlog))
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

/// Our server in a JSON file.
struct OurServer<'a> {
    /// The root, the servers, and ours among them.
    path: [Node<'a>; 3],
    command_node: Node<'a>,
    program: &'a str,
}

fn find_ours<'a>(document: &'a Document<'_>, own_program: &str) -> Option<OurServer<'a>> {
    let root = document.root()?;
    let servers = root.get(JSON_KEY)?;
    servers.children().into_iter().find_map(|settings| {
        let command_node = settings.get("command")?;
        let program = command_node.as_str()?;
        let first_argument = settings.get("args")?.children().first()?.as_str()?;
        server::is_ours(program, first_argument, own_program).then_some(OurServer {
            path: [root, servers, settings],
            command_node,
            program,
        })
    })
}
