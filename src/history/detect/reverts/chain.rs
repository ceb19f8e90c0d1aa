//! A chain: what was tried, which commit undid it, and whether it came back.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::history::detect::message;
use crate::history::facts::RevertSignal;
use crate::history::facts::records::{Pos, Records};
use crate::history::facts::tracked_files::FileId;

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
    /// The tried commit of which most was undone. If none is known, it is the revert.
    pub main: Pos,
    /// The files that it is about, the main one first.
    pub heart: Vec<FileId>,
    /// Why it was undone, with secrets redacted. It is empty if no revert says.
    pub reason: String,
    pub standing: Standing,
}

/// What else there is to say of a chain's status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    Plain,
    /// The change was meant to be undone, so it was not rejected.
    Housekeeping,
    /// It asked for a version that HEAD has reached since, and so counts as re-landed.
    Overtaken,
    /// This later commit offers it as an option.
    BehindOption(Pos),
    /// It may be back in other code, perhaps by this commit.
    Doubtful(Option<Pos>),
}

impl Standing {
    pub fn later_commit(self) -> Option<Pos> {
        match self {
            Self::BehindOption(pos) => Some(pos),
            Self::Doubtful(pos) => pos,
            Self::Plain | Self::Housekeeping | Self::Overtaken => None,
        }
    }
}

/// A chain as its commits alone make it, before HEAD is asked.
#[derive(Serialize, Deserialize)]
pub struct LinkedChain {
    pub chain: Chain,
    /// A commit that has the change on a branch beside the revert. Only HEAD can show which of the
    /// two the merge kept.
    pub parallel_reland: Option<Pos>,
}

impl Chain {
    pub(super) fn new(tried: &[Pos], main: Pos, is_partial: bool) -> Self {
        let steps = tried.iter().map(|&pos| Step {
            pos,
            role: Role::Tried,
            undoes: Vec::new(),
        });
        Self {
            steps: steps.collect(),
            status: Status::Reverted,
            is_partial,
            main,
            heart: Vec::new(),
            reason: String::new(),
            standing: Standing::Plain,
        }
    }

    /// Marks it as back. No one commit need have brought it.
    pub fn reland(&mut self, commit: Option<Pos>) {
        self.status = Status::Relanded;
        if let Some(pos) = commit {
            self.push(Step {
                pos,
                role: Role::Relanded,
                undoes: Vec::new(),
            });
        }
    }

    /// What was tried, given the subject of the main commit. A revert's subject may quote it.
    pub fn tried_subject<'a>(&self, main_subject: &'a str) -> &'a str {
        if self.knows_tried() {
            return main_subject;
        }
        message::quoted_subject(main_subject).unwrap_or(main_subject)
    }

    pub fn ends_with(&self, pos: Pos) -> bool {
        self.steps.last().is_some_and(|step| step.pos == pos)
    }

    pub fn knows_tried(&self) -> bool {
        self.steps[0].role == Role::Tried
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
