//! Activities and notables, as they are stored.

use std::collections::HashSet;
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::git::Oid;
use crate::text::time::Timestamp;
use crate::workspace::PathPattern;

const DAY: u64 = 24 * 3600;
pub const ACTIVITY_LIFE: Duration = Duration::from_secs(DAY);
pub const NOTABLE_LIFE: Duration = Duration::from_secs(7 * DAY);
pub const ARCHIVE_LIFE: Duration = Duration::from_secs(7 * DAY);

/// An activity's risk, a notable's importance, or an overlap's severity.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Planned,
    #[default]
    Active,
    Blocked,
    DraftPrOpen,
    InReview,
    Merged,
    Done,
    Abandoned,
}

impl Status {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Merged | Self::Done | Self::Abandoned)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Ended,
    Resolved,
    Expired,
    Merged,
    BranchDeleted,
}

crate::text::display_by_name!(Level, Status, Reason);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Archived {
    pub at: Timestamp,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Activity,
    Notable,
}

/// An activity or a notable. The fields that only the other kind has are left at their defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorklogItem {
    pub id: String,
    pub kind: ItemKind,
    /// An activity's title, or a notable's text.
    pub text: String,
    pub level: Level,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub expires: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archived: Option<Archived>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub area: String,
    /// Empty without git, and `detached:WORKTREE` on a detached HEAD.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub branch: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Status,
    /// Whether a hook started it, and nobody has given it a title.
    #[serde(default, skip_serializing_if = "is_default")]
    pub automatic: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub watch: Watch,
    /// The clone that it came from, if that is not this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<AgentPaths>,
}

/// What it takes to notice that an activity's branch was merged or deleted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    /// Whether the branch has been seen to exist. One that is only planned is not deleted.
    pub seen: bool,
    /// Where the default branch stood when the activity began.
    pub before: Vec<Oid>,
    /// A hash of the tips at which git last said that it is not merged.
    pub checked: u64,
}

/// The paths that one agent named at one time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentPaths {
    pub agent: String,
    /// The host's session, where the agent has another name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    pub since: Timestamp,
    /// When a hook last saw these files edited. They lapse a day later, or a busy branch would collect them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited: Option<Timestamp>,
    /// Whether a subagent of the session made the edits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by_worker: bool,
    pub paths: Vec<PathPattern>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl WorklogItem {
    pub fn is_live(&self) -> bool {
        self.archived.is_none()
    }

    /// Whether it is this clone's live activity on `branch`.
    pub fn is_activity_on(&self, branch: &str) -> bool {
        self.kind == ItemKind::Activity
            && self.is_live()
            && self.origin.is_none()
            && self.branch == branch
    }

    /// Each path once, in the order of naming.
    pub fn paths(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let targets = self.claims.iter().flat_map(|claim| &claim.paths);
        targets
            .filter(|target| seen.insert(target.name()))
            .map(PathPattern::text)
            .collect()
    }

    pub fn agents(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        self.claims
            .iter()
            .map(|claim| claim.agent.as_str())
            .filter(|agent| seen.insert(*agent))
            .collect()
    }

    pub(super) fn archive(&mut self, reason: Reason, at: Timestamp) {
        self.archived = Some(Archived { at, reason });
    }

    /// Applies the passing of time.
    pub(super) fn age(&mut self, now: Timestamp) {
        if self.is_live() && self.expires <= now {
            self.archive(Reason::Expired, self.expires);
        }
        if self.is_live() {
            self.claims
                .retain(|claim| claim.edited.is_none_or(|at| at > now.minus(ACTIVITY_LIFE)));
        }
    }

    pub(super) fn is_purged(&self, now: Timestamp) -> bool {
        self.archived
            .is_some_and(|archived| archived.at <= now.minus(ARCHIVE_LIFE))
    }

    /// As a record, this changes the entry's fields and leaves its claims alone.
    pub(super) fn without_claims(&self) -> Self {
        let (id, text, area, branch) = (
            self.id.clone(),
            self.text.clone(),
            self.area.clone(),
            self.branch.clone(),
        );
        Self {
            id,
            text,
            area,
            branch,
            watch: self.watch.clone(),
            origin: self.origin.clone(),
            claims: Vec::new(),
            ..*self
        }
    }

    /// Takes in a later record: its fields win, and its claims are added.
    pub(super) fn absorb(&mut self, mut later: Self) {
        let mut claims = std::mem::take(&mut self.claims);
        for new in later.claims.drain(..) {
            let names: HashSet<&str> = new.paths.iter().map(PathPattern::name).collect();
            claims.retain_mut(|old| {
                if old.agent != new.agent {
                    return true;
                }
                old.paths.retain(|path| !names.contains(path.name()));
                !old.paths.is_empty()
            });
            claims.push(new);
        }
        *self = Self { claims, ..later };
    }
}
