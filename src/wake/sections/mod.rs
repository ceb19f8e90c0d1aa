//! What a wake-up shows below the pins. A new section is a file here and a row in [`PROVIDERS`].

mod folds;
mod lists;
mod next_step;
mod recent_actions;
mod shard;
mod workers;

use super::Wording;
use super::section::Section;
use crate::error::Result;
use crate::job::{Fold, JobView};
use crate::shard::Shard;

/// Loads any number of sections. One without lines is not shown.
type Provider = fn(&Sources<'_>) -> Result<Vec<Section>>;

/// In the order of showing. The next step comes last, so that the agent goes on from there.
const PROVIDERS: &[Provider] = &[
    folds::load,
    lists::load,
    recent_actions::load,
    shard::load,
    workers::load,
    next_step::load,
];

/// What sections draw on.
struct Sources<'a> {
    view: &'a JobView<'a>,
    /// Two sections show a part of it, and it can be long, so it is read once for both.
    last_fold: Option<Fold>,
    shard: Option<&'a Shard<'a>>,
    /// The size of the whole wake-up. No section needs to load more.
    budget: usize,
    wording: Wording,
}

/// Every section of a wake-up of `budget` bytes, in the order of showing.
pub fn load(view: &JobView<'_>, shard: Option<&Shard<'_>>, budget: usize) -> Result<Vec<Section>> {
    let last_fold = match view.fold_count() {
        0 => None,
        count => Some(view.fold(count - 1)?),
    };
    let sources = Sources {
        view,
        last_fold,
        shard,
        budget,
        wording: Wording::for_budget(budget),
    };
    let mut sections = Vec::new();
    for provider in PROVIDERS {
        sections.extend(provider(&sources)?);
    }
    Ok(sections)
}
