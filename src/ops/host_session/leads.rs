//! Finding the leads for a session's start, and for the files that a tool call names.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::Result;
use crate::hosts::common::event::Worker;
use crate::job::JobName;
use crate::leads::unasked::{self, UnaskedContext, UnaskedLead};
use crate::paths::RepoPath;
use crate::store::STORE_DIR;
use crate::text::budget;
use crate::worklog::{self, Caller, Worklog};
use crate::workspace::MAX_PATH_BYTES;

/// A subagent's id becomes part of its name in the worklog, where others read it.
const MAX_WORKER_ID_BYTES: usize = 40;

/// The worklog and history, as one agent of a session sees them.
pub struct LeadFinder<'a> {
    unasked: UnaskedContext<'a>,
    agent: String,
    job: String,
    is_worker: bool,
}

/// Where a session works.
pub struct SessionFolders<'a> {
    /// Where it started, which decides its repository.
    pub start: &'a Path,
    /// Where its agent stands now.
    pub current: &'a Path,
}

/// The files that a call names in the worktree of one branch.
struct BranchFiles {
    branch: String,
    files: Vec<String>,
}

impl<'a> LeadFinder<'a> {
    pub fn new(
        context: &'a Context<'a>,
        folders: SessionFolders<'a>,
        job: &JobName,
        worker: Option<&Worker>,
    ) -> Result<Self> {
        let given_name = context.env.agent().and_then(OsStr::to_str);
        let mut agent = given_name.unwrap_or(job.as_str()).to_owned();
        if let Some(worker) = worker {
            agent += &format!("/{}", budget::cut(&worker.id, MAX_WORKER_ID_BYTES));
        }
        let unasked = UnaskedContext {
            context,
            worklog: Worklog::open(context.store()?, folders.start, context.now),
            agent_folder: folders.current,
        };
        Ok(Self {
            unasked,
            agent,
            job: job.to_string(),
            is_worker: worker.is_some(),
        })
    }

    pub fn for_session_start(&self) -> Result<Vec<UnaskedLead>> {
        unasked::for_session_start(&self.unasked)
    }

    /// Adds the leads on these absolute paths. If the agent `has_edited` them, they also join
    /// their branch's activity.
    pub fn for_files(
        &self,
        paths: &[PathBuf],
        has_edited: bool,
        leads: &mut Vec<UnaskedLead>,
    ) -> Result<()> {
        for BranchFiles { branch, files } in self.by_branch(paths)? {
            leads.extend(unasked::for_reverts(&self.unasked, &files)?);
            let caller = Caller {
                agent: self.agent.clone(),
                branch,
                job: Some(self.job.clone()),
                is_hook: true,
                is_worker: self.is_worker,
            };
            let overlaps = if has_edited {
                self.unasked.worklog.look_up_and_record(&files, &caller)?
            } else {
                self.unasked.worklog.look_up(&files, &caller)?
            };
            for overlap in overlaps {
                if let Some(lead) = unasked::for_overlap(&self.unasked, &overlap) {
                    leads.push(lead);
                }
            }
        }
        Ok(())
    }

    /// An agent may reach into another worktree. Files outside the repository concern nobody.
    fn by_branch(&self, paths: &[PathBuf]) -> Result<Vec<BranchFiles>> {
        let mut groups: Vec<BranchFiles> = Vec::new();
        for path in paths {
            let Some(found) = self.unasked.worklog.workspace.worktree_path(path) else {
                continue;
            };
            if !is_project_file(&found.path) {
                continue;
            }
            let branch = worklog::branch_of(found.worktree.as_ref())?;
            let file = String::from(found.path);
            match groups.iter_mut().find(|group| group.branch == branch) {
                Some(group) => group.files.push(file),
                None => groups.push(BranchFiles {
                    branch,
                    files: vec![file],
                }),
            }
        }
        Ok(groups)
    }
}

/// Git's files and our own are nobody's work.
fn is_project_file(path: &RepoPath) -> bool {
    !path.is_top()
        && path.len() <= MAX_PATH_BYTES
        && !path.has_part(".git")
        && !path.has_part(STORE_DIR)
}
