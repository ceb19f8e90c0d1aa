//! Knowing our MCP server in a host's settings, whatever their format.

use std::path::Path;

use crate::error::{Error, ErrorKind};
use crate::platform;

/// The name under which we register the server.
pub const NAME: &str = "ctxlog";
/// The one argument that makes our program a server.
pub const ARGUMENT: &str = "mcp";

/// How a host is to start our server.
#[derive(Clone, Copy)]
pub struct ServerCommand<'a> {
    pub program: &'a str,
    pub tools: Tools,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tools {
    All,
    /// Every tool's description costs tokens in each session, and most agents need only these.
    Core,
}

impl Tools {
    /// What makes our program a server with these tools.
    pub const fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::All => &[ARGUMENT],
            Self::Core => &[ARGUMENT, "--tools", "core"],
        }
    }
}

/// Whether a server is ours. It is known by its command, because the user may have renamed it.
pub fn is_ours(command: &str, first_argument: &str, own_program: &str) -> bool {
    let is_ctxlog = command == own_program || Path::new(command).ends_with(platform::PROGRAM);
    is_ctxlog && first_argument == ARGUMENT
}

pub fn name_is_taken() -> Error {
    Error::new(format!("it has another server called {NAME}")).with_kind(ErrorKind::NameTaken)
}
