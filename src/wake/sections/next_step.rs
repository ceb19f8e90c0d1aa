//! The step that the last `sleep` left to do next.

use super::Sources;
use crate::error::Result;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new("Next step", sources.budget);
    if let Some(fold) = &sources.last_fold
        && let Some(step) = &fold.next
    {
        section.add_older(&format!("next: {step}"));
    }
    Ok(vec![section])
}
