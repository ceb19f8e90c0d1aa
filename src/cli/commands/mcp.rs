//! `mcp`.

use clap::Args;

use crate::cli::args::StoreArgs;
use crate::cli::command::{Invocation, Run};
use crate::error::Result;
use crate::mcp::{self, Group};

/// Serve ctxlog's tools to a host, as an MCP server on stdin and stdout
#[derive(Args)]
#[command(after_help = "Examples:
  ctxlog install -type=claude --mcp
  ctxlog mcp --tools core,history")]
pub struct Mcp {
    /// The groups of tools to offer [default: all]
    #[arg(
        long,
        value_name = "GROUP,..",
        value_delimiter = ',',
        ignore_case = true
    )]
    tools: Vec<Group>,
    #[command(flatten)]
    store: StoreArgs,
}

impl Run for Mcp {
    fn run(self, invocation: &mut Invocation<'_>) -> Result<()> {
        mcp::serve(&self.tools, invocation.env, self.store.options())
    }
}
