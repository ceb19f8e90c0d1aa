//! Registering our MCP server in a host's settings, and removing it.
//!
//! The JSON that most hosts share is edited here. A host with a format of its own edits that.

use serde::Serialize;

use super::launcher::Launcher;
use crate::error::Result;
use crate::hosts::Host;
use crate::hosts::common::host::{JsonServers, ServerFile, ServerFormat};
use crate::hosts::common::server::{NAME, ServerCommand, Tools};
use crate::hosts::common::server_list::{ServerList, WrittenCommand};
use crate::text::json::Pairs;
use crate::text::jsonc::Node;

const LIST: ServerList = ServerList {
    key: "mcpServers",
    command_of,
};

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
            "fix the file and run this again, or add this by hand:\n{}",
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

impl<'a> ServerSettings<'a> {
    fn new(servers: &JsonServers, command: ServerCommand<'a>) -> Self {
        Self {
            command: command.program,
            args: command.tools.arguments(),
            env: (!servers.env.is_empty()).then_some(Pairs(servers.env)),
        }
    }
}

impl ServerFile for JsonServers {
    fn key(&self) -> &'static str {
        LIST.key
    }

    fn snippet(&self, command: ServerCommand<'_>) -> String {
        LIST.snippet(&ServerSettings::new(self, command))
    }

    fn add(&self, command: ServerCommand<'_>, old: Option<&str>) -> Result<String> {
        LIST.add(command.program, &ServerSettings::new(self, command), old)
    }

    fn remove_first(&self, program: &str, old: &str) -> Result<Option<String>> {
        LIST.remove_first(program, old)
    }

    fn registered_program(&self, program: &str, text: &str) -> Result<Option<String>> {
        LIST.registered_program(program, text)
    }
}

fn command_of(settings: Node<'_>) -> Option<WrittenCommand<'_>> {
    let first_argument = settings.get("args")?.children().first()?.as_str()?;
    Some(WrittenCommand {
        program: settings.get("command")?,
        first_argument,
    })
}
