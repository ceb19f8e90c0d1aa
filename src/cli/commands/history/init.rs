//! `history init`, and `history` alone, which writes the same files but adds to no others.

use super::args::ScopeArgs;
use crate::cli::command::Invocation;
use crate::error::Result;
use crate::ops::history::{self, AgentFiles};

pub fn run(
    scope: &ScopeArgs,
    agent_files: AgentFiles,
    invocation: &mut Invocation<'_>,
) -> Result<()> {
    let context = scope.repository.context(invocation);
    let repository = scope.repository.open(&context)?;
    let ui = &mut invocation.ui;
    let status = history::write_logbook(&context, repository, scope.request(), agent_files, ui)?;
    scope.print_status(&status, ui);
    Ok(())
}
