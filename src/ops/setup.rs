//! Everything that a new user needs, planned whole so that it can be shown and agreed to once.

use std::time::Duration;

use super::install::{self, InstallVisitor};
use super::recall::{self, RecallRequest};
use super::{Reporter, history};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::query::active_reverts;
use crate::hosts::{self, Host};
use crate::install::{Extras, FileChange, InstallScope, Installation, project_top};
use crate::platform;
use crate::sync::exclude;
use crate::text::{self, safe};

/// Hooks read the rest of a longer history.
const MAX_INDEXING_TIME: Duration = Duration::from_secs(60);
const QUOTED_BYTES: usize = 160;

pub struct Plan {
    pub hosts: Vec<HostPlan>,
    /// Whether git is to be told to ignore the shards that it does not track.
    pub excludes_shards: bool,
    /// What the user has to know or do once the plan is carried out.
    pub steps_left: Vec<String>,
}

pub struct HostPlan {
    pub host: &'static Host,
    /// Only those that are needed, so there are none for a host that is set up.
    pub changes: Vec<FileChange>,
}

impl Plan {
    pub fn changes_nothing(&self) -> bool {
        !self.excludes_shards && self.hosts.iter().all(|host| host.changes.is_empty())
    }
}

/// A host whose settings cannot be read is reported, and the others are still planned.
pub fn plan(
    context: &Context<'_>,
    scope: InstallScope,
    reporter: &mut impl Reporter,
) -> Result<Plan> {
    if scope == InstallScope::Project {
        refuse_home_as_project(context)?;
    }
    let mut plan = Plan {
        hosts: Vec::new(),
        excludes_shards: false,
        steps_left: Vec::new(),
    };
    for host in found_hosts(context)? {
        let installation = Installation::new(host, scope, context.env)?;
        let Some(mut changes) = reporter.carry_on(installation.install(Extras::ALL))? else {
            continue;
        };
        changes.retain(FileChange::is_needed);
        if !changes.is_empty() {
            plan.steps_left.extend(installation.advice(Extras::ALL));
        }
        plan.hosts.push(HostPlan { host, changes });
    }
    plan.steps_left.sort();
    plan.steps_left.dedup();
    if context.env.ctxlog_on_path().is_none() {
        let program = context.env.program()?;
        plan.steps_left.push(format!(
            "Put the folder of {program} on your PATH. Agents run `ctxlog` by its name."
        ));
    }
    if let Some(repository) = repository(context) {
        plan.excludes_shards = exclude::is_worth_offering(context.store()?, repository);
    }
    Ok(plan)
}

/// A project's settings in the home folder would take the place of the user's own.
fn refuse_home_as_project(context: &Context<'_>) -> Result<()> {
    let top = platform::canonical(project_top(context.env.cwd()?)).ok();
    let home = context.env.home().ok();
    if top.is_some() && top == home.and_then(|home| platform::canonical(home).ok()) {
        let error = Error::invalid("this project's top is your home folder");
        return Err(error.with_hint("run `ctxlog setup` for your own settings, or go to a project"));
    }
    Ok(())
}

fn found_hosts(context: &Context<'_>) -> Result<Vec<&'static Host>> {
    let found: Vec<&Host> = hosts::all()
        .filter(|host| host.is_present(context.env))
        .collect();
    if found.is_empty() {
        let names = hosts::names().join(", ");
        let error = Error::not_found("no agent host's settings folder was found");
        return Err(error.with_hint(format!(
            "start one of these hosts once, then run this again: {names}"
        )));
    }
    Ok(found)
}

fn repository<'a>(context: &'a Context<'_>) -> Option<&'a Repository> {
    context.store().ok()?.repository()
}

pub fn carry_out(
    context: &Context<'_>,
    plan: &Plan,
    visitor: &mut impl InstallVisitor,
) -> Result<()> {
    for HostPlan { host, changes } in &plan.hosts {
        let outcome = install::apply(host, changes, visitor);
        visitor.carry_on(outcome)?;
    }
    if plan.excludes_shards
        && let Some(repository) = repository(context)
    {
        let outcome = exclude::exclude_shards(context.store()?, repository);
        visitor.carry_on(outcome)?;
    }
    Ok(())
}

/// Builds history's index, and returns what it shows of this repository. There is nothing to show
/// outside a repository, or before its first commit.
pub fn index_history(context: &Context<'_>) -> Result<Option<String>> {
    let Some(repository) = repository(context) else {
        return Ok(None);
    };
    if repository.head_commit()?.is_none() {
        return Ok(None);
    }
    let history = history::open_whole(context, repository, MAX_INDEXING_TIME)?;
    let commits = text::count(history.commit_count() as u64, "commit");
    let mut reverts = history.active_reverts();
    reverts.retain(|revert| revert.is_fit_for_hooks(None));
    let Some(example) = active_reverts::best_example(&reverts) else {
        return Ok(Some(format!(
            "Read {commits}, and found no rejected change to warn of."
        )));
    };
    let rejected = text::count(reverts.len() as u64, "rejected change");
    let path = safe::one_line(&example.files[0].path);
    Ok(Some(format!(
        "Read {commits}, and found {rejected}. For example, in {path}:\n  {}",
        example.sentence(None, QUOTED_BYTES)
    )))
}

/// Builds recall's index of this repository's sessions and commits.
pub fn index_for_recall(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<()> {
    if repository(context).is_none() {
        return Ok(());
    }
    // Any search brings the index up to date first.
    let request = RecallRequest {
        text: "setup",
        kinds: &[],
        files: &[],
        since: None,
        is_everywhere: false,
        limit: Some(0),
    };
    recall::search(context, &request, reporter)?;
    Ok(())
}
