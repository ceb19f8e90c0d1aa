//! Asking for the leads on the files that a tool call names.

pub use crate::leads::unasked::{FILE_BYTES, START_BYTES, UnaskedLead, page};

use super::location::HookLocation;
use crate::context::Context;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::event::Worker;
use crate::leads::unasked;
use crate::text::budget;
use crate::text::time::Timestamp;
use crate::worklog::{self, Caller, Worklog};

/// The worklog and history as one session's hooks see them.
pub struct LeadFinder<'a> {
    worklog: Worklog<'a>,
    place: &'a HookLocation,
    env: &'a Env,
    agent: String,
    session: String,
    is_worker: bool,
    now: Timestamp,
}

impl<'a> LeadFinder<'a> {
    pub fn new(
        place: &'a HookLocation,
        env: &'a Env,
        session: String,
        worker: Option<&Worker>,
        now: Timestamp,
    ) -> Self {
        let worklog = Worklog::open(&place.store, &place.start, now);
        let agent = env
            .agent()
            .and_then(std::ffi::OsStr::to_str)
            .unwrap_or(&session);
        let agent = worker.map_or(agent.to_owned(), |worker| {
            format!("{agent}/{}", budget::cut(&worker.id, 40))
        });
        Self {
            worklog,
            place,
            env,
            agent,
            session,
            is_worker: worker.is_some(),
            now,
        }
    }

    pub fn for_session_start(&self) -> Result<Vec<UnaskedLead>> {
        unasked::for_session_start(&self.worklog, self.now)
    }

    /// Finds the leads on files that a tool names, and adds those that it `has_edited` to their
    /// branch's activity.
    pub fn for_files(
        &self,
        paths: &[String],
        has_edited: bool,
        leads: &mut Vec<UnaskedLead>,
    ) -> Result<()> {
        let context = Context::for_store(self.env, self.now, self.place.store.clone());
        let spell_path = |file: &str| self.place.for_command(&self.worklog.workspace.top, file);
        for (caller, files) in self.by_branch(paths)? {
            leads.extend(unasked::for_reverts(
                &context,
                &self.worklog,
                &files,
                &spell_path,
            )?);
            for overlap in self.worklog.touch(&files, &caller, has_edited)? {
                if let Some(lead) = unasked::for_overlap(&overlap, self.now, &spell_path) {
                    leads.push(lead);
                }
            }
        }
        Ok(())
    }

    /// An agent may reach into another worktree. Files outside the repository are nobody's concern.
    fn by_branch(&self, paths: &[String]) -> Result<Vec<(Caller, Vec<String>)>> {
        let mut groups: Vec<(Caller, Vec<String>)> = Vec::new();
        for (worktree, file) in paths
            .iter()
            .filter_map(|path| self.worklog.workspace.locate(&self.place.absolute(path)))
        {
            if file.is_empty()
                || file.len() > crate::workspace::MAX_PATH_BYTES
                || file
                    .split('/')
                    .any(|part| part == ".git" || part == ".ctxlog")
            {
                continue;
            }
            let branch = worklog::branch_of(worktree.as_ref())?;
            match groups.iter_mut().find(|(who, _)| who.branch == branch) {
                Some((_, files)) => files.push(file),
                None => {
                    let (agent, session) = (self.agent.clone(), Some(self.session.clone()));
                    groups.push((
                        Caller {
                            agent,
                            branch,
                            session,
                            is_hook: true,
                            is_worker: self.is_worker,
                        },
                        vec![file],
                    ));
                }
            }
        }
        Ok(groups)
    }
}
