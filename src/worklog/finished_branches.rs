//! Archiving the activities whose branches were merged or deleted.
//!
//! Git is asked only when a tip has moved since its last answer, and never while the lock is held.

use std::cell::OnceCell;
use std::time::{Duration, Instant};

use super::Worklog;
use super::files::{Loaded, Records};
use super::item::{Reason, Status, Watch, WorklogItem};
use crate::error::Result;
use crate::git::{DefaultBranch, Refs, Repository};
use crate::text;

impl Worklog<'_> {
    /// The entries of `live.jsonl` as they stand. What has changed is written back, where the store allows that.
    pub fn load(&self) -> Result<Loaded> {
        self.load_until(None)
    }

    /// Past the deadline, git is asked no more, and the rest is left for the next time.
    pub fn load_until(&self, deadline: Option<Instant>) -> Result<Loaded> {
        let mut loaded = self.records()?.load(self.now);
        self.settle(&mut loaded.entries, deadline);
        if loaded.needs_tidying(self.now) {
            let _ = self.at_once(|worklog| worklog.tidy());
        }
        let _ = self.purge();
        Ok(loaded)
    }

    pub(super) fn settle(&self, entries: &mut [WorklogItem], deadline: Option<Instant>) {
        let Some(repository) = &self.workspace.repository else {
            return;
        };
        let (refs, default, mut changed) = (repository.refs(), OnceCell::new(), Vec::new());
        // Only an activity's own clone knows what became of its branch.
        for entry in entries
            .iter_mut()
            .filter(|entry| !entry.branch.is_empty() && entry.is_activity_on(&entry.branch))
        {
            let before = (entry.watch.clone(), entry.branch.clone());
            let default = default.get_or_init(|| refs.default_branch().unwrap_or_default());
            let default = default
                .as_ref()
                .filter(|_| deadline.is_none_or(|deadline| Instant::now() < deadline));
            // If git cannot say, the activity stays until it expires.
            let _ = self.look_at_branch(entry, repository, &refs, default);
            changed.extend(
                (!entry.is_live() || (&entry.watch, &entry.branch) != (&before.0, &before.1))
                    .then(|| entry.without_claims()),
            );
        }
        if !changed.is_empty() {
            let _ = self.at_once(|worklog| worklog.write_back(&changed));
        }
    }

    /// A reader does its housekeeping only if the lock is free.
    fn at_once(&self, work: impl FnOnce(&Worklog<'_>) -> Result<()>) -> Result<()> {
        work(&Worklog {
            store: &self.store.clone().with_lock_timeout(Duration::ZERO),
            ..self.clone()
        })
    }

    fn look_at_branch(
        &self,
        entry: &mut WorklogItem,
        repository: &Repository,
        refs: &Refs<'_>,
        default: Option<&DefaultBranch>,
    ) -> Result<()> {
        let Some(tip) = refs.branch(&entry.branch)? else {
            // `git gc` may have packed it since the other refs were read.
            if self.is_deleted(entry) {
                match repository
                    .renamed_branch(&entry.branch, entry.created.0)
                    .unwrap_or_default()
                    .filter(|new| !self.has_activity(new))
                {
                    Some(new) => entry.branch = new,
                    None => entry.archive(Reason::BranchDeleted, self.now),
                }
            }
            return Ok(());
        };
        entry.watch.seen = true;
        let before = &entry.watch.before;
        let has_moved =
            |default: &&DefaultBranch| default.tips.iter().any(|tip| !before.contains(tip));
        let Some(default) = default
            .filter(|default| default.name != entry.branch)
            .filter(has_moved)
        else {
            return Ok(());
        };
        let tips = text::short_hash(format!("{tip} {:?}", default.tips).as_bytes());
        if entry.watch.checked == tips || before.contains(&tip) {
            return Ok(());
        }
        entry.watch.checked = tips;
        if repository.is_merged(&entry.branch, &tip, &default.tips, before)?
            && !self.goes_on(entry, repository)?
        {
            entry.status = Status::Merged;
            entry.archive(Reason::Merged, self.now);
        }
        Ok(())
    }

    fn has_activity(&self, branch: &str) -> bool {
        self.records().is_ok_and(|records| {
            records
                .load(self.now)
                .entries
                .iter()
                .any(|entry| entry.is_activity_on(branch))
        })
    }

    /// Whether files that hooks saw edited on a merged branch still have changes that are not committed.
    fn goes_on(&self, entry: &WorklogItem, repository: &Repository) -> Result<bool> {
        let is_on_branch = |worktree: &Repository| {
            super::branch_of(Some(worktree)).is_ok_and(|branch| branch == entry.branch)
        };
        let Some(worktree) = repository.worktrees().into_iter().find(is_on_branch) else {
            return Ok(false);
        };
        // A skimmed entry lacks claims.
        let (entries, changed) = (
            self.records()?.load(self.now).entries,
            worktree.uncommitted()?,
        );
        let claims = entries
            .iter()
            .filter(|whole| whole.id == entry.id)
            .flat_map(|whole| &whole.claims);
        Ok(claims
            .filter(|claim| claim.edited.is_some())
            .flat_map(|claim| &claim.paths)
            .any(|path| changed.iter().any(|file| file == path.name())))
    }

    /// Others may have changed the entries meanwhile, so only what was found out is carried over.
    fn write_back(&self, findings: &[WorklogItem]) -> Result<()> {
        let mut lock = self.lock()?;
        let current = Records::of(lock.contents())?.load(self.now).entries;
        let record = |found: &WorklogItem| {
            let entry = current
                .iter()
                .find(|entry| entry.id == found.id && entry.is_live())?;
            let status = if found.is_live() {
                entry.status
            } else {
                found.status
            };
            Some(WorklogItem {
                watch: found.watch.clone(),
                branch: found.branch.clone(),
                archived: found.archived,
                status,
                ..entry.without_claims()
            })
        };
        Self::append(
            &mut lock,
            &findings.iter().filter_map(record).collect::<Vec<_>>(),
        )
    }

    pub(super) fn new_watch(&self, branch: &str) -> Watch {
        let Some(refs) = self.workspace.repository.as_ref().map(Repository::refs) else {
            return Watch::default();
        };
        let before = refs
            .default_branch()
            .unwrap_or_default()
            .map(|default| default.tips)
            .unwrap_or_default();
        Watch {
            seen: matches!(refs.branch(branch), Ok(Some(_))),
            before,
            checked: 0,
        }
    }

    /// What a hook can tell without git.
    pub(super) fn is_deleted(&self, entry: &WorklogItem) -> bool {
        let is_gone = |repository: &Repository| match entry.branch.strip_prefix("detached:") {
            Some(worktree) => worktree != "HEAD" && !repository.has_linked_worktree(worktree),
            None => entry.watch.seen && matches!(repository.refs().branch(&entry.branch), Ok(None)),
        };
        entry.origin.is_none() && self.workspace.repository.as_ref().is_some_and(is_gone)
    }
}
