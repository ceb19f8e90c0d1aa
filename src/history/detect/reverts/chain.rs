//! A chain: what was tried, which commit undid it, and whether it came back.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::history::facts::RevertSignal;
use crate::history::facts::records::{Pos, Records};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Tried,
    Reverted,
    Relanded,
    /// It is in no chain.
    Related,
}

/// How a change stands at HEAD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Reverted,
    Relanded,
    /// It was never undone.
    Landed,
}

crate::text::display_by_name!(Role, Status);

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub pos: Pos,
    pub role: Role,
    /// The commits that it reverts. A re-land counts as a revert only if its message says so.
    pub undoes: Vec<Pos>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Chain {
    /// There is always a revert among them. What was tried may be unknown.
    pub steps: Vec<Step>,
    pub status: Status,
    /// Whether the first revert undid less than half of what was tried.
    pub is_partial: bool,
    /// Whether HEAD has the lines that the last revert took out.
    pub(super) is_back_at_head: bool,
    /// A hash of the objects that showed this, or 0 if none were read.
    pub(super) evidence_hash: u64,
}

impl Chain {
    pub(super) fn new(tried: &[Pos], is_partial: bool) -> Self {
        let steps = tried.iter().map(|&pos| Step {
            pos,
            role: Role::Tried,
            undoes: Vec::new(),
        });
        Self {
            steps: steps.collect(),
            status: Status::Reverted,
            is_partial,
            is_back_at_head: false,
            evidence_hash: 0,
        }
    }

    pub(super) fn push(&mut self, step: Step) {
        self.status = match step.role {
            Role::Reverted => Status::Reverted,
            _ => Status::Relanded,
        };
        self.steps.push(step);
    }

    pub fn commits(&self) -> impl Iterator<Item = Pos> {
        self.steps.iter().map(|step| step.pos)
    }

    pub fn with_role(&self, role: Role) -> impl DoubleEndedIterator<Item = Pos> {
        self.steps
            .iter()
            .filter(move |step| step.role == role)
            .map(|step| step.pos)
    }

    pub fn last(&self, role: Role) -> Option<Pos> {
        self.with_role(role).next_back()
    }

    /// Whether a message says that the change was undone. Otherwise only the diff shows it.
    pub fn is_stated(&self, records: Records<'_>) -> bool {
        self.with_role(Role::Reverted)
            .any(|pos| records.summary(pos).signal >= RevertSignal::Mention)
    }
}
