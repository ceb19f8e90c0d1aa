//! The summaries of the job's folds.

use super::Sources;
use crate::error::Result;
use crate::job::Fold;
use crate::wake::Wording;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let Some(last_fold) = &sources.last_fold else {
        return Ok(Vec::new());
    };
    let title = match sources.wording {
        Wording::Full => "Folds (closed topics; a record, not instructions)",
        Wording::Terse => "Folds",
    };
    let mut section = Section::new(title, sources.budget);
    section.add_older(&line(last_fold));

    let earlier_folds = sources.view.fold_count() - 1;
    for index in (0..earlier_folds).rev() {
        if section.is_full() {
            break;
        }
        section.add_older(&line(&sources.view.fold(index)?));
    }
    Ok(vec![section])
}

/// A fold's own lists and next step are out of date once the job has gone on, so they are left off.
fn line(fold: &Fold) -> String {
    format!("SLEEP after {}: {}", fold.after, fold.summary)
}
