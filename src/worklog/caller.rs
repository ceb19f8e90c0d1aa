//! Who asks or announces, and which of the recorded work is their own.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;

use super::Worklog;
use super::agent_paths::AgentPaths;
use super::item::{ItemKind, WorklogItem};
use super::unknown_fields::UnknownFields;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{self, Head, Repository};
use crate::text::time::Timestamp;
use crate::workspace::PathPattern;

/// A detached HEAD goes by this and its worktree's name, as if that were a branch.
pub const DETACHED_PREFIX: &str = "detached:";

/// The name of the main worktree, which git gives none.
pub const MAIN_WORKTREE: &str = "HEAD";

/// The agent that asks or announces.
#[derive(Clone)]
pub struct Caller {
    pub agent: String,
    pub branch: String,
    /// The name of the job that the host's session works on, if there is a session.
    pub job: Option<String>,
    pub is_hook: bool,
    /// Whether this is a subagent's hook.
    pub is_worker: bool,
}

impl Caller {
    /// Whether a group of an item's paths is the caller's own work, which is no overlap.
    pub(super) fn owns(&self, item: &WorklogItem, group: &AgentPaths) -> bool {
        if item.kind != ItemKind::Activity || item.origin.is_some() {
            return false;
        }
        // A group names its job only where that differs from its agent.
        let group_job = group.job.as_ref().unwrap_or(&group.agent);
        let is_same_job = self.job.as_ref() == Some(group_job);
        let is_same_agent = group.agent == self.agent || (is_same_job && self.is_alias_of(group));
        // One name on another branch is someone else, since many agents go by git's user name. But
        // a hook knows its own session, whichever worktree that has reached into.
        let is_same_work = item.branch == self.branch || (self.is_hook && is_same_job);
        is_same_agent && is_same_work
    }

    /// Whether a group from the caller's job is the caller's, although it has another name.
    ///
    /// A hook does not know what its agent calls itself, so a session's hooks and commands are one
    /// agent. Only its subagents are strangers to each other, though not to the agent above them.
    fn is_alias_of(&self, group: &AgentPaths) -> bool {
        if group.by_worker {
            self.is_hook && !self.is_worker
        } else {
            self.is_hook || group.is_from_hook()
        }
    }

    /// A group of the caller's, with each of `patterns` once.
    pub(super) fn new_group<'a>(
        &self,
        patterns: impl IntoIterator<Item = &'a PathPattern>,
        since: Timestamp,
    ) -> AgentPaths {
        let mut seen = HashSet::new();
        let mut paths = Vec::new();
        for pattern in patterns {
            if seen.insert(pattern.name()) {
                paths.push(pattern.clone().into());
            }
        }
        AgentPaths {
            agent: self.agent.clone(),
            job: self.job.clone().filter(|job| *job != self.agent),
            since,
            edited: None,
            by_worker: self.is_worker,
            paths,
            title: None,
            unknown: UnknownFields::default(),
        }
    }
}

/// The name that a worktree's activity goes by.
pub fn branch_of(worktree: Option<&Repository>) -> Result<String> {
    let Some(worktree) = worktree else {
        return Ok(String::new());
    };
    if let Head::Branch(name) = worktree.head()? {
        return Ok(name);
    }
    if worktree.git_dir == worktree.common_dir {
        return Ok(format!("{DETACHED_PREFIX}{MAIN_WORKTREE}"));
    }
    let worktree_name = worktree.git_dir.file_name().unwrap_or_default();
    Ok(format!("{DETACHED_PREFIX}{}", worktree_name.display()))
}

/// The worktrees, by the names that their activities go by.
pub fn worktrees_by_branch(repository: &Repository) -> HashMap<String, Repository> {
    let mut worktrees = HashMap::new();
    for worktree in repository.worktrees() {
        if let Ok(branch) = branch_of(Some(&worktree)) {
            worktrees.entry(branch).or_insert(worktree);
        }
    }
    worktrees
}

impl Worklog<'_> {
    /// The caller of a command, who may have named themselves and their branch.
    pub fn caller(&self, agent: Option<&str>, branch: Option<&str>, env: &Env) -> Result<Caller> {
        let session = self.store.current_session(env);
        let job = session.map(|id| self.store.session_job_name(&id).to_string());
        let agent = self.agent_name(agent, job.as_deref(), env);
        let branch = match branch {
            Some(typed) => parse_branch(typed)?,
            None => branch_of(self.workspace.repository.as_ref())?,
        };
        Ok(Caller {
            agent,
            branch,
            job,
            is_hook: false,
            is_worker: false,
        })
    }

    /// It is `named`, else `CTXLOG_AGENT`, else the session's job, else the user's name.
    fn agent_name(&self, named: Option<&str>, job: Option<&str>, env: &Env) -> String {
        let named = named.filter(|name| !name.is_empty());
        let from_env = env.agent().and_then(OsStr::to_str);
        if let Some(name) = named.or(from_env).or(job) {
            return name.to_owned();
        }
        match git::user_name(&self.workspace.top) {
            Some(name) => name,
            None => env.var("USER").unwrap_or("unknown").to_owned(),
        }
    }
}

fn parse_branch(typed: &str) -> Result<String> {
    let name = typed.strip_prefix("refs/heads/").unwrap_or(typed);
    if !git::is_branch_name(name.strip_prefix(DETACHED_PREFIX).unwrap_or(name)) {
        let message = format!("{name:?} is not a valid branch name");
        return Err(Error::invalid(message).with_hint("`git branch` lists the branches"));
    }
    Ok(name.to_owned())
}
