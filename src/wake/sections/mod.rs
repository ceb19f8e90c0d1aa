//! What a wake-up shows below the pins. A new section is a file here and a row in [`PROVIDERS`].

mod failing;
mod folds;
mod git;
mod lists;
mod next_step;
mod plan;
mod recent_actions;
mod reports;
mod shard;
mod shard_tail;
mod statement;
mod todos;
mod workers;

use super::section::Section;
use super::state::State;
use super::{Topic, Wake, Wording};
use crate::error::Result;
use crate::job::{Fold, JobView};
use crate::shard::Shard;

/// Loads any number of sections. One without lines is not shown.
type Provider = fn(&Sources<'_>) -> Result<Vec<Section>>;

/// In the order of showing. The next step comes last, so that the agent goes on from there.
const PROVIDERS: &[(Provider, DrawsOn, Topic)] = &[
    (folds::load, DrawsOn::Journal, Topic::Background),
    (lists::load, DrawsOn::Journal, Topic::Journal),
    (recent_actions::load, DrawsOn::Journal, Topic::Journal),
    (shard::load, DrawsOn::Other, Topic::Background),
    (workers::load, DrawsOn::Other, Topic::Standing),
    (reports::load, DrawsOn::State, Topic::Standing),
    (plan::load, DrawsOn::State, Topic::Standing),
    (todos::load, DrawsOn::State, Topic::Standing),
    (git::load, DrawsOn::State, Topic::Standing),
    (failing::load, DrawsOn::State, Topic::Standing),
    (statement::load, DrawsOn::State, Topic::Standing),
    (next_step::load, DrawsOn::Journal, Topic::Standing),
];

/// Where a section's lines come from. Those of a journal that git tracks are untrusted.
#[derive(PartialEq)]
enum DrawsOn {
    Journal,
    State,
    Other,
}

pub struct LoadedSection {
    pub section: Section,
    pub topic: Topic,
    /// Whether it says where the work stands. Those get room before the record of how it got there.
    pub is_state: bool,
}

/// What sections draw on.
struct Sources<'a> {
    view: &'a JobView<'a>,
    state: &'a State,
    /// Two sections show a part of it, and it can be long, so it is read once for both.
    last_fold: Option<Fold>,
    shard: Option<&'a Shard<'a>>,
    used_shards: &'a [Shard<'a>],
    /// The size of the whole wake-up. No section needs to load more.
    budget: usize,
    wording: Wording,
}

/// Every section of a wake-up of `budget` bytes, in the order of showing.
pub fn load(wake: &Wake<'_>, budget: usize) -> Result<Vec<LoadedSection>> {
    let view = &wake.view;
    let last_fold = match view.fold_count() {
        0 => None,
        count => Some(view.fold(count - 1)?),
    };
    let sources = Sources {
        view,
        state: wake.state(),
        last_fold,
        shard: wake.shard,
        used_shards: &wake.used_shards,
        budget,
        wording: Wording::for_budget(budget),
    };
    let mut sections = Vec::new();
    for (provider, draws_on, topic) in PROVIDERS {
        for mut section in provider(&sources)? {
            if *draws_on == DrawsOn::Journal && view.is_journal_tracked() {
                section.mark_untrusted();
            }
            let is_state = *draws_on == DrawsOn::State;
            sections.push(LoadedSection {
                section,
                topic: *topic,
                is_state,
            });
        }
    }
    Ok(sections)
}
