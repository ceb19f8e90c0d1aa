//! The subagents that are still running, so that a woken agent does not start them again.

use super::Sources;
use crate::error::Result;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let workers = sources.view.workers();
    let title = format!("Workers still running ({})", workers.len());
    let mut section = Section::new(title, sources.budget);
    for worker in workers.iter().rev() {
        section.add_older(&format!("- {worker}"));
    }
    Ok(vec![section])
}
