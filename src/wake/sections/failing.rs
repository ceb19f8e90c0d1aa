//! The commands that failed when they were last run.

use std::ops::ControlFlow;

use super::Sources;
use crate::error::Result;
use crate::job::FILES_CHANGED;
use crate::text::budget;
use crate::wake::section::Section;

/// The reason must survive a cut of the line, and it comes after the command.
const MAX_COMMAND_BYTES: usize = 110;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new("Still failing when last run", sources.budget);
    section.keep_lines_whole();
    let progress = &sources.state.progress;
    if !progress.has_failures() {
        return Ok(Vec::new());
    }
    let last_edit = last_edit(sources)?;
    for failure in progress.failures(sources.view.action_count()).rev() {
        let since = if last_edit > failure.action {
            " (files were edited since)"
        } else {
            ""
        };
        let command = budget::cut(&failure.command, MAX_COMMAND_BYTES);
        let mut line = format!("- Action {}{since}, {command}", failure.action);
        if !failure.error.is_empty() {
            line += &format!(" → {}", failure.error);
        }
        section.add_older(&line);
    }
    Ok(vec![section])
}

/// The number of the last action that changed a file, or 0.
fn last_edit(sources: &Sources<'_>) -> Result<u64> {
    /// An edit further back than this is older than any failure that still matters.
    const MAX_VISITED: u64 = 500;
    let oldest = sources.view.action_count().saturating_sub(MAX_VISITED);
    let mut last_edit = 0;
    sources.view.visit_recent_actions_backwards(|numbered| {
        let number = numbered.number.unwrap_or_default();
        if numbered
            .action
            .changes
            .iter()
            .any(|change| change.list == FILES_CHANGED)
        {
            last_edit = number;
        }
        if last_edit > 0 || number < oldest {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok(last_edit)
}
