//! What a wake-up shows below the pins. A new section is a file here and a row in [`PROVIDERS`].

mod folds;
mod lists;
mod next_step;
mod recent_actions;
mod shard;
mod shard_tail;
mod workers;

use super::section::Section;
use super::{Wake, Wording};
use crate::error::Result;
use crate::job::{Fold, JobView};
use crate::shard::Shard;

/// Loads any number of sections. One without lines is not shown.
type Provider = fn(&Sources<'_>) -> Result<Vec<Section>>;

/// In the order of showing. The next step comes last, so that the agent goes on from there.
const PROVIDERS: &[(Provider, DrawsOn)] = &[
    (folds::load, DrawsOn::Journal),
    (lists::load, DrawsOn::Journal),
    (recent_actions::load, DrawsOn::Journal),
    (shard::load, DrawsOn::Other),
    (workers::load, DrawsOn::Other),
    (next_step::load, DrawsOn::Journal),
];

/// Where a section's lines come from. Those of a journal that git tracks are untrusted.
#[derive(PartialEq)]
enum DrawsOn {
    Journal,
    Other,
}

/// What sections draw on.
struct Sources<'a> {
    view: &'a JobView<'a>,
    /// Two sections show a part of it, and it can be long, so it is read once for both.
    last_fold: Option<Fold>,
    shard: Option<&'a Shard<'a>>,
    used_shards: &'a [Shard<'a>],
    /// The size of the whole wake-up. No section needs to load more.
    budget: usize,
    wording: Wording,
}

/// Every section of a wake-up of `budget` bytes, in the order of showing.
pub fn load(wake: &Wake<'_>, budget: usize) -> Result<Vec<Section>> {
    let view = &wake.view;
    let last_fold = match view.fold_count() {
        0 => None,
        count => Some(view.fold(count - 1)?),
    };
    let sources = Sources {
        view,
        last_fold,
        shard: wake.shard,
        used_shards: &wake.used_shards,
        budget,
        wording: Wording::for_budget(budget),
    };
    let mut sections = Vec::new();
    for (provider, draws_on) in PROVIDERS {
        for mut section in provider(&sources)? {
            if *draws_on == DrawsOn::Journal && view.is_journal_tracked() {
                section.mark_untrusted();
            }
            sections.push(section);
        }
    }
    Ok(sections)
}
