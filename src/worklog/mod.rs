//! The worklog: who is working where (activities), and what to know before starting (notables).
//!
//! Entries only ever warn, and go away by themselves.

mod change;
mod collision;
mod files;
mod finished_branches;
mod item;
mod overlap;
mod partial_load;
pub mod shared;
pub mod show;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use crate::workspace::{MAX_PATH_BYTES, PathPattern, Workspace};
pub use change::{ActivityUpdate, NewNotable, UpdatedActivity};
pub use item::{ItemKind, Level, Status, WorklogItem};
pub use overlap::{Overlap, OverlapQuery};

use self::files::Records;
use self::item::AgentPaths;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{self, Head, Repository};
use crate::store::Store;
use crate::store::lock::WriteLock;
use crate::text::time::Timestamp;

#[derive(Clone)]
pub struct Worklog<'a> {
    store: &'a Store,
    pub workspace: Workspace,
    /// Below `.local/`.
    dir: PathBuf,
    now: Timestamp,
}

/// The agent that asks or announces.
#[derive(Clone)]
pub struct Caller {
    pub agent: String,
    pub branch: String,
    /// The host's session, if there is one.
    pub session: Option<String>,
    pub is_hook: bool,
    /// Whether this is a subagent's hook.
    pub is_worker: bool,
}

impl Caller {
    /// A hook does not know what its agent calls itself, so a session's hooks and commands are one agent. Only its
    /// subagents are strangers to each other.
    fn owns(&self, entry: &WorklogItem, claim: &AgentPaths) -> bool {
        let is_same_session =
            self.session.as_ref() == Some(claim.session.as_ref().unwrap_or(&claim.agent));
        let is_by_session = is_same_session
            && if claim.by_worker {
                self.is_hook && !self.is_worker
            } else {
                self.is_hook || claim.edited.is_some()
            };
        let is_by_name = claim.agent == self.agent
            && (entry.branch == self.branch || (self.is_hook && is_same_session));
        entry.kind == ItemKind::Activity
            && entry.origin.is_none()
            && (is_by_name || (is_by_session && (self.is_hook || entry.branch == self.branch)))
    }
}

/// The name that a worktree's activity goes by.
pub fn branch_of(worktree: Option<&Repository>) -> Result<String> {
    let Some(worktree) = worktree else {
        return Ok(String::new());
    };
    Ok(match worktree.head()? {
        Head::Branch(name) => name,
        Head::Detached if worktree.git_dir == worktree.common_dir => "detached:HEAD".to_owned(),
        Head::Detached => format!(
            "detached:{}",
            worktree.git_dir.file_name().unwrap_or_default().display()
        ),
    })
}

impl<'a> Worklog<'a> {
    pub fn open(store: &'a Store, cwd: &Path, now: Timestamp) -> Self {
        let workspace = Workspace::new(store, cwd);
        Self {
            dir: store.repo_subdir("worklog", workspace.repository.as_ref()),
            store,
            workspace,
            now,
        }
    }

    /// The agent is `agent`, else `CTXLOG_AGENT`, else the host's session, else git's user name.
    pub fn caller(&self, agent: Option<&str>, branch: Option<&str>, env: &Env) -> Result<Caller> {
        let session = self
            .store
            .current_session(env)
            .map(|id| self.store.session_job_name(&id).to_string());
        let user = || git::user_name(&self.workspace.top);
        let named = agent
            .filter(|name| !name.is_empty())
            .or(env.agent().and_then(std::ffi::OsStr::to_str))
            .map(str::to_owned);
        let agent = named
            .or(session.clone())
            .or_else(user)
            .or(env.var("USER").map(str::to_owned));
        let branch = match branch.map(|name| name.strip_prefix("refs/heads/").unwrap_or(name)) {
            None => branch_of(self.workspace.repository.as_ref())?,
            Some(name) if git::is_branch_name(name.strip_prefix("detached:").unwrap_or(name)) => {
                name.to_owned()
            }
            Some(name) => {
                return Err(Error::new(format!("{name:?} is not a valid branch name"))
                    .with_hint("`git branch` lists them"));
            }
        };
        Ok(Caller {
            agent: agent.unwrap_or_else(|| "unknown".to_owned()),
            branch,
            session,
            is_hook: false,
            is_worker: false,
        })
    }

    /// The archived entries that are still kept, the oldest first.
    pub fn archived(&self, mut recent: Vec<WorklogItem>) -> Result<Vec<WorklogItem>> {
        let mut seen = HashSet::new();
        recent.extend(self.archive()?);
        recent.retain(|entry| {
            seen.insert(entry.id.clone()) && !entry.is_live() && !entry.is_purged(self.now)
        });
        recent.sort_by_key(|entry| entry.archived.map(|archived| archived.at));
        Ok(recent)
    }

    /// Others' live work on `targets`, and the notables that apply. Also returns the numbers of damaged lines.
    pub fn check(
        &self,
        targets: &[PathPattern],
        who: &Caller,
    ) -> Result<(Vec<Overlap>, Vec<usize>)> {
        const MAX_SKIMMED: usize = 8;
        let starts: Vec<&str> = targets.iter().map(overlap::neighbourhood).collect();
        let file = self
            .store
            .snapshot(&self.live_path()?)?
            .filter(|_| targets.len() <= MAX_SKIMMED);
        let skimmed = file
            .map(|file| partial_load::skim(&file, &starts, None, self.now))
            .transpose()?
            .flatten();
        let (entries, damaged) = match skimmed.filter(|skimmed| !skimmed.needs_tidying) {
            Some(mut skimmed) => {
                self.settle(&mut skimmed.entries, None);
                (skimmed.entries, Vec::new())
            }
            None => self.load().map(|loaded| (loaded.entries, loaded.damaged))?,
        };
        Ok((self.overlaps(&entries, targets, who), damaged))
    }

    pub fn overlaps(
        &self,
        entries: &[WorklogItem],
        targets: &[PathPattern],
        who: &Caller,
    ) -> Vec<Overlap> {
        OverlapQuery::new(&self.workspace, targets).overlaps(entries, who)
    }

    /// What covers each of these files, for a hook: it starts no git. Files that `who` `has_edited` join its activity.
    pub fn touch(&self, files: &[String], who: &Caller, has_edited: bool) -> Result<Vec<Overlap>> {
        const MAX_LOOKED_UP: usize = 20;
        let lock = has_edited.then(|| self.lock()).transpose()?;
        let unlocked = if has_edited {
            None
        } else {
            self.store.snapshot(&self.live_path()?)?
        };
        let Some(file) = lock.as_ref().map(WriteLock::contents).or(unlocked.as_ref()) else {
            return Ok(Vec::new());
        };
        let starts: Vec<&str> = files.iter().map(String::as_str).collect();
        let entries =
            match partial_load::skim(file, &starts, has_edited.then_some(&who.branch), self.now)? {
                Some(skimmed) => skimmed.entries,
                None => Records::of(file)?.load(self.now).entries,
            };
        let mut covering = Vec::new();
        for file in files.iter().take(MAX_LOOKED_UP) {
            let overlaps = self
                .overlaps(&entries, &[PathPattern::Path(file.clone())], who)
                .into_iter();
            let strong = overlaps.filter(|overlap| {
                overlap.severity > Level::Low && !self.is_deleted(&overlap.entry)
            });
            covering.extend(strong);
        }
        lock.map_or(Ok(()), |lock| self.note_edits(lock, &entries, who, files))?;
        Ok(covering)
    }
}
