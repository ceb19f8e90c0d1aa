//! Adding and changing entries. Each change reads and appends under one lock, so of two agents one is second.

use std::collections::HashSet;
use std::time::Duration;

use super::files::Records;
use super::item::{
    ACTIVITY_LIFE, AgentPaths, ItemKind, Level, NOTABLE_LIFE, Reason, Status, Watch, WorklogItem,
};
use super::{Caller, Overlap, Worklog, show};
use crate::error::{Error, Result};
use crate::platform;
use crate::store::lock::WriteLock;
use crate::text;
use crate::workspace::PathPattern;

/// Hooks read the worklog on every edit, so it has to stay small.
pub(super) const MAX_TEXT_BYTES: usize = 16 << 10;
pub(super) const MAX_NAME_BYTES: usize = 256;
const MAX_PATHS: usize = 10_000;

const AUTOMATIC_TITLE: &str = "Edits by an agent";
/// Edits of one file that follow each other more closely than this are recorded once.
const RENEWAL: Duration = Duration::from_secs(60);
/// Whenever hooks have appended this much, one of them sees whether the file needs tidying.
const TIDYING_STEP: u64 = 64 << 10;

/// What `activity start` and `update` say. What is not given stays as it is.
#[derive(Default)]
pub struct ActivityUpdate {
    pub title: Option<String>,
    pub paths: Vec<PathPattern>,
    pub risk: Option<Level>,
    pub status: Option<Status>,
    pub ttl: Option<Duration>,
}

pub struct UpdatedActivity {
    pub activity: WorklogItem,
    pub is_new: bool,
    pub overlaps: Vec<Overlap>,
}

pub struct NewNotable {
    pub text: String,
    pub paths: Vec<PathPattern>,
    pub area: String,
    pub importance: Level,
    pub ttl: Option<Duration>,
}

fn check_text(what: &str, text: &str, limit: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::new(format!("the {what} is empty")));
    }
    if text.len() > limit {
        let limit = text::size(limit as u64);
        return Err(
            Error::new(format!("the {what} is longer than the limit of {limit}"))
                .with_hint("nothing was written; put details in a shard"),
        );
    }
    Ok(())
}

fn check_common(who: &Caller, paths: usize, ttl: Option<Duration>) -> Result<()> {
    if paths > MAX_PATHS {
        return Err(Error::new(format!(
            "an agent may name at most {MAX_PATHS} paths in an entry"
        ))
        .with_hint("name folders or globs"));
    }
    if ttl.is_some_and(|ttl| ttl.as_secs() == 0) {
        return Err(Error::new("the time to live must be at least 1s")
            .with_hint("use a duration such as 90s, 24h or 7d"));
    }
    check_text("agent's name", &who.agent, MAX_NAME_BYTES)
}

fn activity_on<'e>(entries: &'e [WorklogItem], branch: &str) -> Option<&'e WorklogItem> {
    entries.iter().rfind(|entry| entry.is_activity_on(branch))
}

impl Worklog<'_> {
    /// Checks and announces in one step. A branch that has a live activity gets that one updated.
    pub fn start(&self, who: &Caller, announcement: ActivityUpdate) -> Result<UpdatedActivity> {
        if let Some(status) = announcement.status.filter(|status| status.is_final()) {
            return Err(Error::new(format!("an activity cannot start as {status}"))
                .with_hint("use planned, active, blocked, draft-pr-open or in-review"));
        }
        self.announce(who, announcement, true)
    }

    pub fn update(&self, who: &Caller, announcement: ActivityUpdate) -> Result<UpdatedActivity> {
        self.announce(who, announcement, false)
    }

    pub fn end(&self, who: &Caller, status: Status) -> Result<UpdatedActivity> {
        if !status.is_final() {
            return Err(Error::new(format!("an activity cannot end as {status}"))
                .with_hint("use merged, done or abandoned"));
        }
        self.announce(
            who,
            ActivityUpdate {
                status: Some(status),
                ..ActivityUpdate::default()
            },
            false,
        )
    }

    fn announce(
        &self,
        who: &Caller,
        new: ActivityUpdate,
        may_start: bool,
    ) -> Result<UpdatedActivity> {
        check_common(who, new.paths.len(), new.ttl)?;
        new.title
            .as_ref()
            .map_or(Ok(()), |title| check_text("title", title, MAX_TEXT_BYTES))?;
        let ends = new.status.is_some_and(Status::is_final);
        let missing = || {
            let hint = format!(
                "`{}` begins one",
                self.store.command("activity start TITLE")
            );
            Error::new(format!(
                "there is no live activity {}",
                show::describe_branch(&who.branch)
            ))
            .with_hint(hint)
        };
        // Whoever ends an activity says how, even if its branch has just been merged.
        let settled = if ends {
            self.records()?.load(self.now)
        } else {
            self.load()?
        }
        .entries;
        if !may_start && activity_on(&settled, &who.branch).is_none() {
            return Err(missing());
        }
        let mut lock = self.lock()?;
        let mut entries = Records::of(lock.contents())?.load(self.now).entries;
        let mut records = Vec::new();
        // `load` writes back only if the lock is free.
        for ended in settled.iter().filter(|entry| !entry.is_live()) {
            if let Some(entry) = entries.iter_mut().find(|entry| {
                entry.id == ended.id && entry.is_live() && entry.expires == ended.expires
            }) {
                (entry.archived, entry.status) = (ended.archived, ended.status);
                records.push(entry.without_claims());
            }
        }
        let existing = activity_on(&entries, &who.branch);
        let mut activity = existing
            .cloned()
            .or_else(|| may_start.then(|| self.new_activity(who)))
            .ok_or_else(missing)?;
        let overlaps = if ends {
            Vec::new()
        } else {
            self.overlaps(&entries, &new.paths, who)
        };

        let is_kept = |claim: &&AgentPaths| claim.agent == who.agent && claim.edited.is_none();
        let named: Vec<&AgentPaths> = activity.claims.iter().filter(is_kept).collect();
        let claim = self.claim(who, &new.paths, named.iter().flat_map(|claim| &claim.paths));
        check_common(
            who,
            named
                .iter()
                .chain([&&claim])
                .map(|claim| claim.paths.len())
                .sum(),
            None,
        )?;
        let is_news = !claim.paths.is_empty() || (may_start && named.is_empty());
        let mut record = self.renewed(&activity, new.ttl);
        record.claims.extend(is_news.then_some(claim));
        record.automatic &= new.title.is_none();
        record.text = new.title.unwrap_or(record.text);
        record.level = new.risk.unwrap_or(record.level);
        record.status = new.status.unwrap_or(record.status);
        if ends {
            record.archive(Reason::Ended, self.now);
        }
        records.push(record.clone());
        Self::append(&mut lock, &records)?;
        activity.absorb(record);
        Ok(UpdatedActivity {
            activity,
            is_new: existing.is_none(),
            overlaps,
        })
    }

    /// Adds files that a hook saw edited to their branch's activity, which is among `entries` if there is one.
    pub(super) fn note_edits(
        &self,
        mut lock: WriteLock,
        entries: &[WorklogItem],
        who: &Caller,
        files: &[String],
    ) -> Result<()> {
        let new = activity_on(entries, &who.branch)
            .is_none()
            .then(|| self.new_activity(who));
        let Some(activity) = new.as_ref().or(activity_on(entries, &who.branch)) else {
            return Ok(());
        };
        let (mut record, recently) = (self.renewed(activity, None), self.now.minus(RENEWAL));
        record.watch.seen = record.watch.seen || self.new_watch(&who.branch).seen;
        for file in files {
            let names_it = |claim: &&AgentPaths| {
                claim.agent == who.agent && claim.paths.iter().any(|path| path.name() == file)
            };
            let since = match activity.claims.iter().find(names_it) {
                Some(claim) if claim.edited.is_none_or(|at| at > recently) => continue,
                Some(claim) => claim.since,
                None => self.now,
            };
            record.claims.push(AgentPaths {
                since,
                edited: Some(self.now),
                ..self.claim(who, &[PathPattern::Path(file.clone())], [])
            });
        }
        if record.claims.is_empty() && activity.updated > recently {
            return Ok(());
        }
        let before = lock.contents().len();
        Self::append(&mut lock, &[record])?;
        let is_due = lock.contents().len() / TIDYING_STEP > before / TIDYING_STEP
            && Records::of(lock.contents())?
                .load(self.now)
                .needs_tidying(self.now);
        drop(lock);
        if is_due { self.tidy() } else { Ok(()) }
    }

    pub fn add_notable(&self, who: &Caller, new: NewNotable) -> Result<WorklogItem> {
        check_common(who, new.paths.len(), new.ttl)?;
        check_text("text", &new.text, MAX_TEXT_BYTES)?;
        if !new.area.is_empty() {
            check_text("area", &new.area, MAX_NAME_BYTES)?;
        }
        let notable = WorklogItem {
            level: new.importance,
            expires: self.now.plus(new.ttl.unwrap_or(NOTABLE_LIFE)),
            area: new.area,
            claims: vec![self.claim(who, &new.paths, [])],
            ..self.new_entry(ItemKind::Notable, new.text)
        };
        Self::append(&mut self.lock()?, std::slice::from_ref(&notable))?;
        Ok(notable)
    }

    pub fn resolve(&self, id: &str) -> Result<()> {
        let find = |records: Records| {
            let is_meant = |entry: &WorklogItem| {
                entry.kind == ItemKind::Notable
                    && entry.is_live()
                    && entry.id.eq_ignore_ascii_case(id.trim())
            };
            records
                .load(self.now)
                .entries
                .into_iter()
                .find(is_meant)
                .ok_or_else(|| {
                    let hint = format!("`{}` shows the ids", self.store.command("notable list"));
                    Error::new(format!("there is no live notable {id:?}")).with_hint(hint)
                })
        };
        // A command that fails must not create the store.
        find(self.records()?)?;
        let mut lock = self.lock()?;
        let mut record = WorklogItem {
            updated: self.now,
            ..find(Records::of(lock.contents())?)?.without_claims()
        };
        record.archive(Reason::Resolved, self.now);
        Self::append(&mut lock, &[record])
    }

    fn claim<'t>(
        &self,
        who: &Caller,
        paths: &'t [PathPattern],
        known: impl IntoIterator<Item = &'t PathPattern>,
    ) -> AgentPaths {
        let mut known: HashSet<&str> = known.into_iter().map(PathPattern::name).collect();
        let paths = paths
            .iter()
            .filter(|path| known.insert(path.name()))
            .cloned()
            .collect();
        let session = who.session.clone().filter(|session| *session != who.agent);
        AgentPaths {
            agent: who.agent.clone(),
            session,
            since: self.now,
            edited: None,
            by_worker: who.is_worker,
            paths,
        }
    }

    /// Without a `ttl`, an update never shortens an activity's life.
    fn renewed(&self, activity: &WorklogItem, ttl: Option<Duration>) -> WorklogItem {
        let expires = ttl.map_or(activity.expires.max(self.now.plus(ACTIVITY_LIFE)), |ttl| {
            self.now.plus(ttl)
        });
        WorklogItem {
            updated: self.now,
            expires,
            ..activity.without_claims()
        }
    }

    fn new_activity(&self, who: &Caller) -> WorklogItem {
        let (branch, watch) = (who.branch.clone(), self.new_watch(&who.branch));
        WorklogItem {
            branch,
            watch,
            automatic: true,
            ..self.new_entry(ItemKind::Activity, AUTOMATIC_TITLE.to_owned())
        }
    }

    fn new_entry(&self, kind: ItemKind, text: String) -> WorklogItem {
        WorklogItem {
            id: format!("{:010x}", platform::random() >> 24),
            kind,
            text,
            level: Level::default(),
            created: self.now,
            updated: self.now,
            expires: self.now,
            archived: None,
            area: String::new(),
            branch: String::new(),
            status: Status::default(),
            automatic: false,
            watch: Watch::default(),
            origin: None,
            claims: Vec::new(),
        }
    }
}
