//! Activities and notables, and what later records and the passing of time do to them.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::time::Duration;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::agent_paths::AgentPaths;
use super::unknown_fields::UnknownFields;
use crate::git::Oid;
use crate::platform;
use crate::text::time::{Timestamp, days};
use crate::workspace::PathPattern;

/// How long an activity lives after its last update, and an edited file after its last edit.
pub const ACTIVITY_LIFE: Duration = days(1);
pub const NOTABLE_LIFE: Duration = days(7);
/// How long an archived item is kept.
pub const ARCHIVE_LIFE: Duration = days(7);

/// An id is this many hexadecimal digits.
pub const ID_LENGTH: usize = 10;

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
pub enum ArchiveReason {
    Ended,
    Resolved,
    Expired,
    Merged,
    BranchDeleted,
}

crate::text::display_by_name!(Level, Status, ArchiveReason);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Archived {
    pub at: Timestamp,
    pub reason: ArchiveReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Activity,
    Notable,
}

/// An activity or a notable. The fields that only the other kind has are left at their defaults.
///
/// It is serialized as a record of the worklog's files; see `record`.
#[derive(Clone, Debug, PartialEq)]
pub struct WorklogItem {
    pub id: String,
    pub kind: ItemKind,
    /// An activity's title, or a notable's text.
    pub text: String,
    pub level: Level,
    pub created: Timestamp,
    pub updated: Timestamp,
    pub expires: Timestamp,
    pub archived: Option<Archived>,
    pub area: String,
    /// It is empty without git, and `detached:WORKTREE` on a detached HEAD.
    pub branch: String,
    pub status: Status,
    /// Whether a hook started it, and nobody has given it a title.
    pub automatic: bool,
    pub merge_tracking: MergeTracking,
    /// The clone that it came from, if that is not this one.
    pub origin: Option<String>,
    pub agent_paths: Vec<AgentPaths>,
    pub unknown: UnknownFields,
    /// Those that were stored inside `archived`, which is shown to users as it is.
    pub unknown_in_archived: UnknownFields,
}

/// What it takes to notice that an activity's branch was merged or deleted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MergeTracking {
    /// Whether the branch has been seen to exist. One that is only planned is not deleted.
    #[serde(rename = "seen")]
    pub has_seen_branch: bool,
    /// Where the default branch stood when the activity began, here and on remotes.
    #[serde(rename = "before")]
    pub default_tips_at_start: Vec<Oid>,
    /// A hash of the tips at which git last said that the branch is not merged.
    #[serde(rename = "checked")]
    pub checked_tips: u64,
    /// `record` fills these in when it reads.
    #[serde(flatten, skip_deserializing)]
    pub unknown: UnknownFields,
}

impl WorklogItem {
    /// An item with a new id and no paths, which expires at once unless it is given a life.
    pub(super) fn new(kind: ItemKind, text: String, now: Timestamp) -> Self {
        let mut id = format!("{:016x}", platform::random());
        id.truncate(ID_LENGTH);
        Self {
            id,
            kind,
            text,
            level: Level::default(),
            created: now,
            updated: now,
            expires: now,
            archived: None,
            area: String::new(),
            branch: String::new(),
            status: Status::default(),
            automatic: false,
            merge_tracking: MergeTracking::default(),
            origin: None,
            agent_paths: Vec::new(),
            unknown: UnknownFields::default(),
            unknown_in_archived: UnknownFields::default(),
        }
    }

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
        let mut paths = Vec::new();
        for pattern in self.patterns() {
            if seen.insert(pattern.name()) {
                paths.push(pattern.text());
            }
        }
        paths
    }

    /// Each agent once, in the order of joining.
    pub fn agents(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let mut agents = Vec::new();
        for group in &self.agent_paths {
            if seen.insert(&group.agent) {
                agents.push(group.agent.as_str());
            }
        }
        agents
    }

    /// What an agent last called its part of the activity, if it did.
    pub(super) fn title_given_by(&self, agent: &str) -> Option<&str> {
        let groups = self.agent_paths.iter().rev();
        let mut own = groups.filter(|group| group.agent == agent);
        own.find_map(|group| group.title.as_deref())
    }

    /// Every agent's paths. One that two agents named comes twice.
    pub(super) fn patterns(&self) -> impl Iterator<Item = &PathPattern> {
        self.agent_paths.iter().flat_map(AgentPaths::patterns)
    }

    pub(super) fn archive(&mut self, reason: ArchiveReason, time: Timestamp) {
        self.archived = Some(Archived { at: time, reason });
    }

    /// Ends it in the way that another copy of it has ended.
    pub(super) fn end_like(&mut self, ended: &Self) {
        self.archived = ended.archived;
        self.unknown_in_archived = ended.unknown_in_archived.clone();
        self.status = ended.status;
    }

    /// Applies the passing of time.
    pub(super) fn age(&mut self, now: Timestamp) {
        if !self.is_live() {
            return;
        }
        if self.expires <= now {
            self.archive(ArchiveReason::Expired, self.expires);
            return;
        }
        let lapsed = now.minus(ACTIVITY_LIFE);
        self.agent_paths
            .retain(|group| group.edited.is_none_or(|edited| edited > lapsed));
    }

    pub(super) fn is_purged(&self, now: Timestamp) -> bool {
        self.archived
            .is_some_and(|archived| archived.at <= now.minus(ARCHIVE_LIFE))
    }

    /// As a record, this changes the item's fields and leaves its paths alone.
    pub(super) fn without_paths(&self) -> Self {
        Self {
            id: self.id.clone(),
            text: self.text.clone(),
            area: self.area.clone(),
            branch: self.branch.clone(),
            merge_tracking: self.merge_tracking.clone(),
            origin: self.origin.clone(),
            agent_paths: Vec::new(),
            unknown: self.unknown.clone(),
            unknown_in_archived: self.unknown_in_archived.clone(),
            ..*self
        }
    }

    /// Takes in a later record: its fields win, known or not, and its paths are added. Once all
    /// records are in, [`Self::drop_superseded_paths`] must follow.
    pub(super) fn absorb(&mut self, mut later: Self) {
        let mut groups = mem::take(&mut self.agent_paths);
        groups.append(&mut later.agent_paths);
        *self = later;
        self.agent_paths = groups;
    }

    /// An agent holds each path once, so one that it has named again leaves its earlier group. A
    /// group without paths stays only as its agent's last.
    pub(super) fn drop_superseded_paths(&mut self) {
        if self.agent_paths.len() < 2 {
            return;
        }
        let mut names_by_agent: HashMap<String, HashSet<String>> = HashMap::new();
        for mut group in mem::take(&mut self.agent_paths).into_iter().rev() {
            let is_last = !names_by_agent.contains_key(&group.agent);
            let later_names = names_by_agent.entry(group.agent.clone()).or_default();
            for path in mem::take(&mut group.paths) {
                if later_names.insert(path.pattern.name().to_owned()) {
                    group.paths.push(path);
                }
            }
            if is_last || !group.paths.is_empty() {
                self.agent_paths.push(group);
            }
        }
        self.agent_paths.reverse();
    }
}

/// This clone's live activity on `branch`. Should there be two, the later one counts.
pub fn activity_on<'a>(items: &'a [WorklogItem], branch: &str) -> Option<&'a WorklogItem> {
    items.iter().rfind(|item| item.is_activity_on(branch))
}
