//! Editing the list of MCP servers in JSON settings. Hosts differ only in the list's key and in how
//! one server is described.

use serde::Serialize;

use super::server::{self, NAME};
use crate::error::{Error, Result};
use crate::text::json::Pairs;
use crate::text::jsonc::{Document, Node};

pub struct ServerList {
    pub key: &'static str,
    /// Finds the program and its first argument in one server's settings.
    pub command_of: for<'a> fn(Node<'a>) -> Option<WrittenCommand<'a>>,
}

/// Our server in a file.
pub struct OurServer<'a> {
    /// The root, the servers, and ours among them.
    path: [Node<'a>; 3],
    program_node: Node<'a>,
    program: &'a str,
}

/// How a server's settings start it.
pub struct WrittenCommand<'a> {
    pub program: Node<'a>,
    pub first_argument: &'a str,
}

impl ServerList {
    /// A file with our server and nothing else.
    pub fn snippet(&self, settings: &impl Serialize) -> String {
        let ours = [(NAME, settings)];
        let file = [(self.key, Pairs(&ours))];
        serde_json::to_string_pretty(&Pairs(&file)).expect("our settings serialize")
    }

    /// The text with our server. Of one that is there already, only the program changes.
    pub fn add(
        &self,
        program: &str,
        settings: &impl Serialize,
        old: Option<&str>,
    ) -> Result<String> {
        let ours = [(NAME, settings)];
        let file = [(self.key, Pairs(&ours))];
        let Some(old) = old else {
            return Ok(Document::new_file(&Pairs(&file)));
        };
        let document = Document::parse(old)?;
        let Some(root) = document.root() else {
            return Ok(document.with_root(&Pairs(&file)));
        };
        if !root.is_object() {
            return Err(Error::new("it is not a JSON object"));
        }
        if let Some(found) = self.find_ours(&document, program) {
            if found.program == program {
                return Ok(old.to_owned());
            }
            return Ok(document.with_string(found.program_node, program));
        }
        let Some(servers) = root.get(self.key) else {
            return Ok(document.with_property(root, self.key, &Pairs(&ours)));
        };
        if !servers.is_object() {
            return Err(Error::new(format!("{:?} is not an object", self.key)));
        }
        if servers.has(NAME) {
            return Err(server::name_is_taken());
        }
        Ok(document.with_property(servers, NAME, settings))
    }

    pub fn remove_first(&self, program: &str, old: &str) -> Result<Option<String>> {
        let document = Document::parse(old)?;
        Ok(match self.find_ours(&document, program) {
            Some(ours) => document.without(&ours.path),
            None => Some(old.to_owned()),
        })
    }

    pub fn registered_program(&self, program: &str, text: &str) -> Result<Option<String>> {
        let document = Document::parse(text)?;
        let ours = self.find_ours(&document, program);
        Ok(ours.map(|ours| ours.program.to_owned()))
    }

    pub fn find_ours<'a>(
        &self,
        document: &'a Document<'_>,
        own_program: &str,
    ) -> Option<OurServer<'a>> {
        let root = document.root()?;
        let servers = root.get(self.key)?;
        for settings in servers.children() {
            if let Some(command) = (self.command_of)(settings)
                && let Some(program) = command.program.as_str()
                && server::is_ours(program, command.first_argument, own_program)
            {
                return Some(OurServer {
                    path: [root, servers, settings],
                    program_node: command.program,
                    program,
                });
            }
        }
        None
    }
}
