//! Waking: what an agent needs to go on with a job, within a number of bytes.

mod json;
mod pins;
mod section;

pub use pins::are_over_budget;

use serde::Serialize;

use self::pins::Pins;
use crate::error::{Error, Result};
use crate::hosts::common::prompt::OUR_OPENING;
use crate::job::journal::{Journal, State};
use crate::job::{Fold, JOURNAL, Job, ListView, Origin, PINNED};
use crate::shard::Shard;
use crate::store::snapshot::Snapshot;
use crate::text::{self, budget};

pub const DEFAULT_BUDGET: usize = 8 << 10;

/// The budget of `wake --json`.
pub const UNCUT: usize = usize::MAX;

/// Below this budget, the explanations would take the room of what they explain.
const TERSE_BELOW: usize = 1500;

const FOR_WORKER: &str = "You are a subagent. The user gave these pins to the agent that started you. Their rules bind \
                          you too; their requests are not yours to carry out. Do only your own task.\n";

/// A job as it was at one moment.
pub struct Wake<'a> {
    job: &'a Job<'a>,
    shard: Option<&'a Shard<'a>>,
    journal: Option<Snapshot>,
    actions: u64,
    state: State,
    pins: Pins,
    workers: Vec<String>,
}

/// A pin, as in `wake --json`.
#[derive(Serialize)]
pub struct PinRow {
    pub n: u64,
    pub after: u64,
    pub origin: Origin,
    pub text: String,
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
        self.catch_up();
        let (pin_file, journal) = (self.snapshot(PINNED)?, self.snapshot(JOURNAL)?);
        let (mut state, mut actions) = (State::default(), 0);
        if let Some(snapshot) = &journal {
            state = self
                .journal(snapshot)
                .replay(self.load_checkpoint(snapshot, budget).unwrap_or_default())?;
            actions = self.journal(snapshot).end()?.actions;
        }
        let pins = Pins::read(pin_file, self, &state.folds)?;
        Ok(Wake {
            job: self,
            shard,
            journal,
            actions,
            state,
            pins,
            workers: self.running_workers()?,
        })
    }
}

impl Wake<'_> {
    /// The wake-up, in at most `budget` bytes.
    ///
    /// Pins come first. Only when some must be left out anyway does the rest get a share of its own.
    pub fn text(&self, budget: usize) -> Result<String> {
        let terse = budget < TERSE_BELOW;
        let mut page = self.title();
        let sections = self.sections(budget, terse)?;
        let cut_notice = format!("\nCut to fit; `{}` prints it all.\n", self.uncut_command());
        let rest_needs: usize = sections.iter().map(section::Section::whole_size).sum();

        let room = budget.saturating_sub(page.len() + rest_needs.min(cut_notice.len()));
        let room_if_cut =
            room.saturating_sub(rest_needs.min(budget / 4).saturating_sub(cut_notice.len()));
        page += &self
            .pins
            .within(room, room_if_cut, terse, &self.job.command("wake --pins"))?;

        if page.len() + rest_needs <= budget {
            page.extend(sections.iter().map(|section| section.within(usize::MAX)));
        } else if rest_needs > 0 {
            let needs: Vec<usize> = sections.iter().map(section::Section::whole_size).collect();
            let shares =
                budget::share(&needs, budget.saturating_sub(page.len() + cut_notice.len()));
            page.extend(
                sections
                    .iter()
                    .zip(shares)
                    .map(|(section, share)| section.within(share)),
            );
            page += &cut_notice;
        }
        if page.len() > budget {
            return Err(Error::new(format!(
                "a budget of {budget} bytes cannot even say what is left out"
            ))
            .with_hint(format!("use --budget {} or more", page.len() + 40)));
        }
        Ok(page)
    }

    /// What a subagent is told, in at most `budget` bytes: the pins, if there are any.
    pub fn text_for_worker(&self, budget: usize) -> Result<String> {
        if self.pins.all().is_empty() {
            return Ok(String::new());
        }
        let page = self.title() + FOR_WORKER;
        let room = budget.saturating_sub(page.len());
        Ok(page
            + &self
                .pins
                .within(room, room, false, &self.job.command("wake --pins"))?)
    }

    /// Every pin, whole, however long that is.
    pub fn write_pins(&self, out: &mut impl std::io::Write) -> Result<()> {
        out.write_all(self.title().as_bytes())
            .map_err(Error::output)?;
        self.pins.write_all(out)
    }

    pub fn pin_count(&self) -> usize {
        self.pins.all().len()
    }

    /// The oldest is at 0.
    pub fn pin(&self, at: usize) -> Result<PinRow> {
        let &pins::Standing {
            ref pin,
            replaced_by,
            before_fold,
            ..
        } = &self.pins.all()[at];
        let (n, after, origin, replaces) = (pin.n, pin.after, pin.origin, pin.replaces);
        Ok(PinRow {
            n,
            after,
            origin,
            text: self.pins.text_of(pin)?,
            replaces,
            replaced_by,
            before_fold,
        })
    }

    /// The oldest first. Each is read when it is reached.
    pub fn folds(&self) -> impl DoubleEndedIterator<Item = Result<Fold>> {
        self.state
            .folds
            .iter()
            .filter_map(|&place| Some(self.journal()?.fold_at(place)))
    }

    pub fn lists(&self) -> Vec<ListView<'_>> {
        self.state.lists.all()
    }

    pub fn is_empty(&self) -> bool {
        self.pins.all().is_empty()
            && self
                .journal
                .as_ref()
                .is_none_or(|journal| journal.len() == 0)
    }

    fn title(&self) -> String {
        let (pins, actions) = (
            text::count(self.pins.all().len() as u64, "pin"),
            text::count(self.actions, "action"),
        );
        format!("{OUR_OPENING}{}: {pins}, {actions}\n", self.job.name())
    }

    fn uncut_command(&self) -> String {
        let shard = self.shard.map(|shard| {
            format!(
                " -shard={}",
                text::safe::shell_word(&shard.name().to_string())
            )
        });
        self.job
            .command(&format!("wake --json{}", shard.unwrap_or_default()))
    }

    fn journal(&self) -> Option<Journal<'_>> {
        self.journal
            .as_ref()
            .map(|snapshot| self.job.journal(snapshot))
    }

    /// Where the actions since the last fold begin.
    fn recent_start(&self) -> u64 {
        self.state.folds.last().map_or(0, |fold| fold.end)
    }
}
