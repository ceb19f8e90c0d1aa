//! Finding the leads for a session's start, and for the files that a tool call names.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::background;
use crate::context::Context;
use crate::error::Result;
use crate::hosts::common::event::Worker;
use crate::job::JobName;
use crate::leads::unasked::{self, UnaskedContext, UnaskedLead};
use crate::paths::RepoPath;
use crate::store::STORE_DIR;
use crate::text::budget;
use crate::worklog::{self, Caller, ItemKind, Overlap, Worklog};
use crate::workspace::MAX_PATH_BYTES;

/// A subagent's id becomes part of its name in the worklog, where others read it.
const MAX_WORKER_ID_BYTES: usize = 40;

/// Placing a file by its folder misses how a file system that ignores case spells its name, so it
/// is done only for a patch with more files than this.
const MAX_PLACED_SINGLY: usize = 20;

/// The worklog and history, as one agent of a session sees them.
pub struct LeadFinder<'a> {
    unasked: UnaskedContext<'a>,
    /// The folder where the session started.
    start: &'a Path,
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

/// A file or a folder in the worktree of one branch.
#[derive(Clone)]
struct Place {
    branch: String,
    path: RepoPath,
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
            start: folders.start,
            agent,
            job: job.to_string(),
            is_worker: worker.is_some(),
        })
    }

    /// This also sees to it that the worklog is brought up to date, which may ask git.
    pub fn for_session_start(&self) -> Result<Vec<UnaskedLead>> {
        let upkeep = self.unasked.worklog.keep_up()?;
        if upkeep.is_left_to_do {
            // The leads matter more, and any command that reads the worklog makes up for this.
            let _ = background::start(self.unasked.context, self.start, &["activity", "list"]);
        }
        Ok(unasked::for_session_start(&self.unasked, upkeep.notables))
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
                if !self.is_settled(&overlap, &caller.branch)
                    && let Some(lead) = unasked::for_overlap(&self.unasked, &overlap)
                {
                    leads.push(lead);
                }
            }
        }
        Ok(())
    }

    /// Whether an overlap is only with sessions that committed the file to this branch and ended.
    fn is_settled(&self, overlap: &Overlap, branch: &str) -> bool {
        let is_edit = overlap.item.kind == ItemKind::Activity && overlap.theirs == overlap.path;
        let mut agents = overlap.agents.iter();
        is_edit
            && !overlap.agents.is_empty()
            && agents.all(|agent| self.has_committed(agent, &overlap.path, branch))
    }

    fn has_committed(&self, agent: &str, file: &str, branch: &str) -> bool {
        // Hooks name an agent after its job, and a subagent after both.
        let Ok(name) = agent.split('/').next().unwrap_or_default().parse() else {
            return false;
        };
        let Ok(store) = self.unasked.context.store() else {
            return false;
        };
        let progress = store.job(name).progress();
        let Some(uncommitted) = progress.left_uncommitted else {
            return false;
        };
        let is_left = uncommitted
            .iter()
            .any(|path| Path::new(file).starts_with(path));
        progress.place.branch.as_deref() == Some(branch) && !is_left
    }

    /// An agent may reach into another worktree. Files outside the repository concern nobody.
    fn by_branch(&self, paths: &[PathBuf]) -> Result<Vec<BranchFiles>> {
        let mut groups: Vec<BranchFiles> = Vec::new();
        let mut folders = HashMap::new();
        for path in paths {
            let place = if paths.len() > MAX_PLACED_SINGLY {
                self.place_by_folder(path, &mut folders)?
            } else {
                self.place(path)?
            };
            let Some(Place { branch, path }) = place else {
                continue;
            };
            if !is_project_file(&path) {
                continue;
            }
            let file = String::from(path);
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

    /// Finding a place takes dozens of system calls, so the files of a patch share their folder's.
    fn place_by_folder<'p>(
        &self,
        path: &'p Path,
        folders: &mut HashMap<&'p Path, Option<Place>>,
    ) -> Result<Option<Place>> {
        // A link may lead elsewhere, and a folder may be the top of another worktree.
        let is_special = path.symlink_metadata().is_ok_and(|found| !found.is_file());
        let Some((folder, name)) = path.parent().zip(path.file_name()) else {
            return self.place(path);
        };
        if is_special {
            return self.place(path);
        }
        if !folders.contains_key(folder) {
            folders.insert(folder, self.place(folder)?);
        }
        let mut place = folders[folder].clone();
        if let Some(place) = &mut place {
            place.path = RepoPath::from_relative(Path::new(place.path.as_str()).join(name));
        }
        Ok(place)
    }

    fn place(&self, path: &Path) -> Result<Option<Place>> {
        let Some(found) = self.unasked.worklog.workspace.worktree_path(path) else {
            return Ok(None);
        };
        Ok(Some(Place {
            branch: worklog::branch_of(found.worktree.as_ref())?,
            path: found.path,
        }))
    }
}

/// Git's files and our own are nobody's work.
fn is_project_file(path: &RepoPath) -> bool {
    !path.is_top()
        && path.len() <= MAX_PATH_BYTES
        && !path.has_part(".git")
        && !path.has_part(STORE_DIR)
}
