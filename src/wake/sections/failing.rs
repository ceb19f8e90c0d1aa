//! The commands that failed when they were last run.

use super::Sources;
use crate::error::Result;
use crate::text::budget;
use crate::wake::section::Section;

/// The reason must survive a cut of the line, and it comes after the command.
const MAX_COMMAND_BYTES: usize = 110;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new("Still failing when last run", sources.budget);
    let progress = &sources.state.progress;
    for failure in progress.failures(sources.view.action_count()).rev() {
        let command = budget::cut(&failure.command, MAX_COMMAND_BYTES);
        let mut line = format!("- Action {}, {command}", failure.action);
        if !failure.error.is_empty() {
            line += &format!(" → {}", failure.error);
        }
        section.add_older(&line);
    }
    Ok(vec![section])
}
