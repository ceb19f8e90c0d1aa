//! What finished subagents have found, so that a woken agent does not send them out again.

use super::Sources;
use crate::error::Result;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new("Finished subagents (their words)", sources.budget);
    section.keep_lines_whole();
    let folded = sources.last_fold.as_ref().map_or(0, |fold| fold.after);
    for report in sources.state.reports.iter().rev() {
        if report.after > folded {
            // Its id means nothing once it has finished.
            let kind = report.worker.split(' ').next().unwrap_or_default();
            section.add_older(&format!(
                "- {kind}, at action {}: {}",
                report.after, report.text
            ));
        }
    }
    Ok(vec![section])
}
