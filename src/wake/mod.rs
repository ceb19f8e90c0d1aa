//! Waking: what an agent needs to go on with a job, within a number of bytes.
//!
//! A wake-up is a title, the rules, the pins, and then the sections that `sections` lists. Only
//! rules and pins carry authority, so they get their room first.

mod git_state;
mod highlights;
mod json;
mod layout;
mod needs;
mod passage;
mod pins;
pub mod rules;
mod section;
mod sections;
mod shard_state;
mod state;

use std::cell::OnceCell;

use serde::Serialize;

pub use layout::{Topic, WakePart};
pub use pins::are_over_budget;

use self::pins::Pins;
use self::state::State;
use crate::error::Result;
use crate::job::{Fold, Job, JobView, ListView, MAX_PINS_BEFORE_TASK, Origin};
use crate::rule::Rule;
use crate::shard::Shard;
use crate::text::{instructions, page};

pub const DEFAULT_BUDGET: usize = page::DEFAULT_BYTES;

/// The budget of `wake --json`.
pub const UNCUT: usize = usize::MAX;

/// The state of more shards than this would crowd out the job's own.
const MAX_USED_SHARDS: usize = 3;

/// What a wake-up is made from.
pub struct Wake<'a> {
    view: JobView<'a>,
    /// They may be unreadable, which must not cost the agent its pins.
    rules: Result<Vec<Rule>>,
    pins: Pins,
    /// It takes asking git, so it is read only if it is shown.
    state: OnceCell<State>,
    shard: Option<&'a Shard<'a>>,
    /// The other shards that the job's sessions have used.
    used_shards: Vec<Shard<'a>>,
}

/// A pin, as in `wake --json`.
#[derive(Serialize)]
pub struct PinRow {
    pub n: u64,
    pub after: u64,
    pub origin: Origin,
    pub text: String,
    /// The agent's words that it replies to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub before_fold: bool,
}

impl Job<'_> {
    /// Reads the job, and `shard` from its last fold on, to show at most `budget` bytes of them.
    pub fn wake<'a>(&'a self, shard: Option<&'a Shard<'a>>, budget: usize) -> Result<Wake<'a>> {
        let view = self.view(budget)?;
        let mut used_shards = self.used_shards(MAX_USED_SHARDS);
        used_shards.retain(|used| shard.is_none_or(|asked| asked.path() != used.path()));
        Ok(Wake {
            rules: self.store().rules(),
            pins: Pins::of(&view),
            state: OnceCell::new(),
            view,
            shard,
            used_shards,
        })
    }
}

impl Wake<'_> {
    pub fn is_empty(&self) -> bool {
        self.view.is_empty() && self.used_shards.is_empty()
    }

    /// Whether the folds, lists, actions and next step came with the repository.
    pub fn is_journal_tracked(&self) -> bool {
        self.view.is_journal_tracked()
    }

    pub fn rules(&self) -> &[Rule] {
        self.rules.as_deref().unwrap_or_default()
    }

    fn state(&self) -> &State {
        self.state
            .get_or_init(|| State::read(&self.view, self.shard.is_some()))
    }

    pub fn pin_count(&self) -> usize {
        self.view.pins().len()
    }

    /// Reads a pin. The oldest is at 0.
    pub fn pin(&self, index: usize) -> Result<PinRow> {
        let status = &self.view.pins()[index];
        let pin = &status.pin;
        let text = self.view.pin_text(pin)?;
        Ok(PinRow {
            n: pin.number,
            after: pin.after,
            origin: pin.origin,
            answers: self.pins.question(pin, &text).map(str::to_owned),
            text,
            replaces: pin.replaces,
            replaced_by: status.replaced_by,
            before_fold: status.is_before_fold,
        })
    }

    pub fn index_of_pin(&self, number: u64) -> Option<usize> {
        let mut pins = self.view.pins().iter();
        pins.position(|status| status.pin.number == number)
    }

    /// The first pin that says what the work is, from which the job has its title.
    pub fn task(&self) -> Result<Option<PinRow>> {
        for index in 0..self.pin_count().min(MAX_PINS_BEFORE_TASK) {
            let pin = self.pin(index)?;
            if instructions::names_work(&pin.text) {
                return Ok(Some(pin));
            }
        }
        Ok(None)
    }

    /// The approved plan, unless it may have come with the repository.
    pub fn plan(&self) -> Option<&str> {
        Some(&self.state().plan.as_ref()?.text)
    }

    /// Every path that git says is uncommitted. The wake-up itself names only the first few.
    pub fn uncommitted_paths(&self) -> Vec<&str> {
        let git = self.state().git.as_ref();
        let changes = git.and_then(|git| git.uncommitted.as_deref());
        let paths = changes.unwrap_or_default().iter();
        paths.map(|change| change.path.as_str()).collect()
    }

    /// The oldest first. Each is read when it is reached.
    pub fn folds(&self) -> impl DoubleEndedIterator<Item = Result<Fold>> {
        (0..self.view.fold_count()).map(|index| self.view.fold(index))
    }

    pub fn lists(&self) -> Vec<ListView<'_>> {
        self.view.lists()
    }
}

/// How much a wake-up explains itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wording {
    Full,
    Terse,
}

impl Wording {
    fn for_budget(budget: usize) -> Self {
        /// Below this budget, the explanations would take the room of what they explain.
        const MIN_FULL_BUDGET: usize = 1500;

        if budget < MIN_FULL_BUDGET {
            Self::Terse
        } else {
            Self::Full
        }
    }
}
