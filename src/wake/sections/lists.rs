//! The job's lists as they stand now.

use super::Sources;
use crate::error::Result;
use crate::job::FILES_CHANGED;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new("Lists", sources.budget);
    for list in sources.view.lists().iter().rev() {
        // Git knows better which files are changed now, and the commits stand for the others.
        if list.name == FILES_CHANGED && sources.state.is_told_by_git(list) {
            continue;
        }
        section.add_older_list(list);
    }
    Ok(vec![section])
}
