//! Starting, updating and ending activities.
//!
//! Each change reads and appends under one lock, so of two agents in a dead heat one is second,
//! and hears of the other.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::agent_paths::{AgentPaths, short_title};
use super::caller::Caller;
use super::item::{
    ACTIVITY_LIFE, ArchiveReason, ItemKind, Level, Status, WorklogItem, activity_on,
};
use super::limits::{self, MAX_TEXT_BYTES};
use super::overlap::Overlap;
use super::{Worklog, files, show};
use crate::error::{Error, Result};
use crate::workspace::PathPattern;

const AUTOMATIC_TITLE: &str = "Edits by an agent";

/// How many agents the warning names when one of them ends an activity for all.
const MAX_AGENTS_NAMED: usize = 8;

/// What `activity start` and `update` say. What is not given stays as it is.
#[derive(Default)]
pub struct ActivityUpdate {
    pub title: Option<String>,
    pub paths: Vec<PathPattern>,
    pub risk: Option<Level>,
    pub status: Option<Status>,
    pub ttl: Option<Duration>,
}

impl ActivityUpdate {
    fn ends_activity(&self) -> bool {
        self.status.is_some_and(Status::is_final)
    }
}

pub struct UpdatedActivity {
    pub activity: WorklogItem,
    pub is_new: bool,
    pub overlaps: Vec<Overlap>,
}

impl UpdatedActivity {
    /// A line of status, and any warning.
    pub fn report(&self) -> String {
        let activity = &self.activity;
        let verb = if self.is_new {
            "started"
        } else if activity.is_live() {
            "updated"
        } else {
            "ended"
        };
        let branch = show::describe_branch(&activity.branch);
        let mut report = format!("ok: {verb} activity {} {branch}", activity.id);
        let agents = activity.agents();
        if !activity.is_live() && agents.len() > 1 {
            report += "\nwarning: this ends the activity for every agent that shares it: ";
            report += &show::some_of(&agents, MAX_AGENTS_NAMED);
        }
        report
    }
}

/// What to do if the caller's branch has no live activity.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfMissing {
    Start,
    Fail,
}

impl Worklog<'_> {
    /// Checks and announces in one step. A branch that has a live activity gets that one updated.
    pub fn start(&self, caller: &Caller, update: ActivityUpdate) -> Result<UpdatedActivity> {
        if let Some(status) = update.status
            && status.is_final()
        {
            let message = format!("an activity cannot start as {status}");
            let hint = "use planned, active, blocked, draft-pr-open or in-review";
            return Err(Error::invalid(message).with_hint(hint));
        }
        self.announce(caller, update, IfMissing::Start)
    }

    pub fn update(&self, caller: &Caller, update: ActivityUpdate) -> Result<UpdatedActivity> {
        self.announce(caller, update, IfMissing::Fail)
    }

    pub fn end(&self, caller: &Caller, status: Status) -> Result<UpdatedActivity> {
        if !status.is_final() {
            let message = format!("an activity cannot end as {status}");
            return Err(Error::invalid(message).with_hint("use merged, done or abandoned"));
        }
        let update = ActivityUpdate {
            status: Some(status),
            ..ActivityUpdate::default()
        };
        self.announce(caller, update, IfMissing::Fail)
    }

    fn announce(
        &self,
        caller: &Caller,
        update: ActivityUpdate,
        if_missing: IfMissing,
    ) -> Result<UpdatedActivity> {
        limits::check_request(&caller.agent, update.paths.len(), update.ttl)?;
        if let Some(title) = &update.title {
            limits::check_text("title", title, MAX_TEXT_BYTES)?;
        }
        // Git is asked about merges before the lock is taken. It is not asked when an activity is
        // ended, because whoever ends one says how, even if its branch has just been merged.
        let before_lock = if update.ends_activity() {
            self.replay_live()?.items
        } else {
            self.load_for(caller)?.items
        };
        // Taking the lock creates the store, which a command that fails must not do.
        if if_missing == IfMissing::Fail && activity_on(&before_lock, &caller.branch).is_none() {
            return Err(self.no_activity(caller));
        }

        let mut lock = self.lock()?;
        let mut items = self.replay_file(lock.contents())?.items;
        let mut records = carry_over_endings(&before_lock, &mut items);
        let existing = activity_on(&items, &caller.branch);
        let mut activity = match (existing, if_missing) {
            (Some(activity), _) => activity.clone(),
            (None, IfMissing::Start) => self.new_activity(caller),
            (None, IfMissing::Fail) => return Err(self.no_activity(caller)),
        };
        let mut overlaps = Vec::new();
        if !update.ends_activity() {
            overlaps = self.overlaps(&items, &update.paths, caller);
        }

        let record = self.record_of_update(&activity, caller, update, if_missing)?;
        records.push(record.clone());
        files::append(&mut lock, &records)?;
        activity.absorb(record);
        activity.drop_superseded_paths();
        Ok(UpdatedActivity {
            activity,
            is_new: existing.is_none(),
            overlaps,
        })
    }

    fn record_of_update(
        &self,
        activity: &WorklogItem,
        caller: &Caller,
        update: ActivityUpdate,
        if_missing: IfMissing,
    ) -> Result<WorklogItem> {
        let mut record = self.renewal(activity, update.ttl);

        let announced = announced_groups(activity, caller);
        let mut group = self.group_of_new_paths(caller, &update.paths, &announced)?;
        let last_title = activity.title_given_by(&caller.agent);
        group.title = update.title.as_deref().or(last_title).map(short_title);
        // A hook reads only the records with paths near its own, so those must have the new title.
        for earlier in announced
            .iter()
            .filter(|earlier| earlier.title != group.title)
        {
            record.agent_paths.push(AgentPaths {
                title: group.title.clone(),
                ..AgentPaths::clone(earlier)
            });
        }
        // Whoever starts joins the activity's agents, even without naming a path.
        let is_joining = if_missing == IfMissing::Start && announced.is_empty();
        if is_joining || !group.paths.is_empty() {
            group.inherit_unknown_fields(&activity.agent_paths);
            record.agent_paths.push(group);
        }

        if update.ends_activity() {
            record.archive(ArchiveReason::Ended, self.now);
        }
        if let Some(title) = update.title {
            record.text = title;
            record.automatic = false;
        }
        record.level = update.risk.unwrap_or(record.level);
        record.status = update.status.unwrap_or(record.status);
        Ok(record)
    }

    /// A path that was announced before is left out, so that it keeps the time of its first naming.
    fn group_of_new_paths(
        &self,
        caller: &Caller,
        paths: &[PathPattern],
        announced: &[&AgentPaths],
    ) -> Result<AgentPaths> {
        let known: HashSet<&str> = announced.iter().flat_map(|group| group.names()).collect();
        let new_paths = paths.iter().filter(|path| !known.contains(path.name()));
        let group = caller.new_group(new_paths, self.now);
        let announced_count: usize = announced.iter().map(|group| group.paths.len()).sum();
        limits::check_path_count(announced_count + group.paths.len())?;
        Ok(group)
    }

    /// The record that renews an activity. Without a `ttl`, it never shortens the activity's life.
    pub(super) fn renewal(&self, activity: &WorklogItem, ttl: Option<Duration>) -> WorklogItem {
        let mut record = activity.without_paths();
        record.updated = self.now;
        record.expires = match ttl {
            Some(ttl) => self.now.plus(ttl),
            None => activity.expires.max(self.now.plus(ACTIVITY_LIFE)),
        };
        record
    }

    /// An activity for the caller's branch, which is not recorded until it is renewed.
    pub(super) fn new_activity(&self, caller: &Caller) -> WorklogItem {
        WorklogItem {
            branch: caller.branch.clone(),
            merge_tracking: self.new_merge_tracking(&caller.branch),
            automatic: true,
            ..WorklogItem::new(ItemKind::Activity, AUTOMATIC_TITLE.to_owned(), self.now)
        }
    }

    fn no_activity(&self, caller: &Caller) -> Error {
        let branch = show::describe_branch(&caller.branch);
        let command = self.store.command("activity start TITLE");
        Error::not_found(format!("there is no live activity {branch}"))
            .with_hint("`ctxlog activity start TITLE` begins one")
            .with_flag_hint(format!("`{command}` begins one"))
    }
}

/// The groups that the caller named in commands. Those from hooks lapse, so they do not count.
fn announced_groups<'a>(activity: &'a WorklogItem, caller: &Caller) -> Vec<&'a AgentPaths> {
    let groups = activity.agent_paths.iter();
    groups
        .filter(|group| group.agent == caller.agent && !group.is_from_hook())
        .collect()
}

/// Ends those `items` that were found to have ended before the lock was taken, and returns the
/// records that say so. A reader writes such findings back only if the lock is free.
fn carry_over_endings(before_lock: &[WorklogItem], items: &mut [WorklogItem]) -> Vec<WorklogItem> {
    let ended = before_lock.iter().filter(|item| !item.is_live());
    let ended_by_id: HashMap<&str, &WorklogItem> = ended.map(|item| (&*item.id, item)).collect();
    let mut records = Vec::new();
    for item in items {
        // An item with another expiry has been renewed in the meantime.
        if let Some(ended) = ended_by_id.get(&*item.id)
            && item.is_live()
            && item.expires == ended.expires
        {
            item.end_like(ended);
            records.push(item.without_paths());
        }
    }
    records
}
