//! The job's lists as they stand now.

use super::Sources;
use crate::error::Result;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new("Lists", sources.budget);
    for list in sources.view.lists().iter().rev() {
        section.add_older_list(list);
    }
    Ok(vec![section])
}
