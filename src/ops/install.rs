//! Teaching agent hosts to use ctxlog, and undoing that.
//!
//! Each host is done by itself. If one fails, it is reported, and the others keep their changes.

use std::time::Duration;

use super::Reporter;
use super::history;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::install::{self, Extras, FileChange, InstallScope, Installation};

const HOOKS_ADVICE: &str = "With --hooks, ctxlog records your prompts and the tool calls, \
                            and gives both back after a compaction, with no help from the model.";

pub struct InstallRequest<'a> {
    /// A host's name, or `all`.
    pub host: Option<&'a str>,
    pub scope: InstallScope,
    /// Whether only to show the changes.
    pub dry_run: bool,
}

/// Hears of each step as it is taken, so that a later failure does not hide it.
pub trait InstallVisitor: Reporter {
    /// These hosts are left out of `all`, because they have never been started here.
    fn skipped(&mut self, hosts: &[&str]);

    /// A dry run would make this change, if it is needed.
    fn planned(&mut self, change: &FileChange) -> Result<()>;

    fn applied(&mut self, host: &Host, change: &FileChange) -> Result<()>;

    fn nothing_to_remove(&mut self, host: &Host, scope: InstallScope) -> Result<()>;
}

/// Installs the skill and the extras, and returns what the user should still know or do.
pub fn install(
    context: &Context<'_>,
    request: &InstallRequest<'_>,
    extras: Extras,
    visitor: &mut impl InstallVisitor,
) -> Result<Vec<String>> {
    let mut targets = installations(context, request)?;
    if targets.len() > 1 {
        targets = without_missing_hosts(targets, visitor)?;
    }
    let mut advice = Vec::new();
    for target in &targets {
        let outcome = target
            .install(extras)
            .and_then(|changes| carry_out(target.host, &changes, request, visitor));
        if visitor.carry_on(outcome)?.is_none() {
            continue;
        }
        let has_hooks = extras.hooks || matches!(target.registered(), Ok(Some(_)));
        advice.extend(target.advice(extras));
        if !has_hooks {
            advice.push(HOOKS_ADVICE.to_owned());
        }
    }
    // Several hosts may give the same advice.
    advice.sort();
    advice.dedup();
    Ok(advice)
}

pub fn uninstall(
    context: &Context<'_>,
    request: &InstallRequest<'_>,
    visitor: &mut impl InstallVisitor,
) -> Result<()> {
    for target in installations(context, request)? {
        let outcome = uninstall_one(&target, request, visitor);
        visitor.carry_on(outcome)?;
    }
    Ok(())
}

fn uninstall_one(
    target: &Installation<'_>,
    request: &InstallRequest<'_>,
    visitor: &mut impl InstallVisitor,
) -> Result<()> {
    let mut changes = target.uninstall()?;
    // An install that was killed may have left a copy of a file that it never got to change.
    if !request.dry_run {
        for change in &changes {
            change.remove_leftovers();
        }
    }
    changes.retain(FileChange::is_needed);
    if changes.is_empty() {
        return visitor.nothing_to_remove(target.host, request.scope);
    }
    carry_out(target.host, &changes, request, visitor)
}

/// Builds the history index that hooks read, and says whether that was done.
pub fn index_history(context: &Context<'_>) -> bool {
    /// Hooks read the rest of a longer history.
    const MAX_INDEXING_TIME: Duration = Duration::from_secs(20);

    let Ok(store) = context.store() else {
        return false;
    };
    let Some(repository) = store.repository() else {
        return false;
    };
    // The index would create the store, and `uninstall` would not take that away again.
    if !store.local().dir().exists() {
        return false;
    }
    history::catch_up(context, repository, MAX_INDEXING_TIME).is_ok()
}

fn installations<'e>(
    context: &Context<'e>,
    request: &InstallRequest<'_>,
) -> Result<Vec<Installation<'e>>> {
    install::hosts(request.host)?
        .iter()
        .map(|host| Installation::new(host, request.scope, context.env))
        .collect()
}

fn without_missing_hosts<'e>(
    targets: Vec<Installation<'e>>,
    visitor: &mut impl InstallVisitor,
) -> Result<Vec<Installation<'e>>> {
    let mut present = Vec::new();
    let mut missing = Vec::new();
    for target in targets {
        if target.require_host().is_ok() {
            present.push(target);
        } else {
            missing.push(target.host.name);
        }
    }
    if present.is_empty() {
        let error = Error::not_found("no agent host's settings folder was found");
        return Err(error.with_flag_hint("start the host once, or use --project"));
    }
    if !missing.is_empty() {
        visitor.skipped(&missing);
    }
    Ok(present)
}

fn carry_out(
    host: &Host,
    changes: &[FileChange],
    request: &InstallRequest<'_>,
    visitor: &mut impl InstallVisitor,
) -> Result<()> {
    if !request.dry_run {
        return apply(host, changes, visitor);
    }
    for change in changes {
        visitor.planned(change)?;
    }
    Ok(())
}

pub(super) fn apply(
    host: &Host,
    changes: &[FileChange],
    visitor: &mut impl InstallVisitor,
) -> Result<()> {
    for change in changes {
        change.apply()?;
        visitor.applied(host, change)?;
    }
    Ok(())
}
