//! What git has removed from the store, and the safety copy still has.

use std::ops::Range;

use super::{Reporter, brief, losses};
use crate::context::Context;
use crate::doctor::Recoverable;
use crate::error::Result;

/// Warns of recent losses in every part of the store. It is cheap while there are none.
pub fn warn(context: &Context<'_>, reporter: &mut impl Reporter) {
    brief::warn_of_losses(context, reporter);
    // Whatever lists the jobs reports a folder that cannot be read.
    let _ = losses::warn_of_lost_jobs(context, reporter);
}

/// The files that lack something, or only the one with this label. `wanted` says which of each
/// file's lost pieces to read, counted from the newest.
pub fn list(
    context: &Context<'_>,
    label: Option<&str>,
    wanted: Range<usize>,
    reporter: &mut impl Reporter,
) -> Result<Vec<Recoverable>> {
    let store = context.store()?;
    let mut found = Vec::new();
    let Some(copy) = store.safety_copy() else {
        return Ok(found);
    };
    for file in copy.all_files()? {
        if label.is_some_and(|label| store.label_of(file.path()) != label) {
            continue;
        }
        let read = Recoverable::of(store, &file, wanted.clone(), context.now);
        if let Some(Some(recoverable)) = reporter.attempt(read) {
            found.push(recoverable);
        }
    }
    Ok(found)
}
