//! Exchanging shards, activities and notables with other clones.

use std::thread;
use std::time::Duration;

use super::{Reporter, losses};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::{Prompts, Repository};
use crate::platform;
use crate::shard::ShardName;
use crate::store::Store;
use crate::sync::{self, Choices, Consent, OwnStore, Report, Sync, auto};
use crate::text::time::Timestamp;

pub struct SyncRequest {
    pub choices: Choices,
    /// What the user has agreed to beforehand.
    pub consent: Consent,
    /// Whether only to list what would go.
    pub dry_run: bool,
}

/// Can put questions to the user.
pub trait SyncReviewer: Reporter {
    /// Shows what is about to go, and returns the cleared shards whose clears may spread.
    /// An error calls the sync off.
    fn review(&mut self, preview: Report) -> Result<Vec<ShardName>>;
}

pub fn sync(
    context: &Context<'_>,
    request: SyncRequest,
    reviewer: &mut impl SyncReviewer,
) -> Result<Report> {
    let OwnStore { store, repository } = own_store(context, reviewer)?;
    let mut sync = Sync::new(
        &store,
        repository,
        context.env,
        context.now,
        request.choices,
    )?;
    sync.consent = request.consent;
    let mut report = if request.dry_run {
        sync.preview()?
    } else {
        if sync.consent.is_to_be_asked() {
            sync.consent.clears = reviewer.review(sync.preview()?)?;
        }
        sync.run()?
    };
    // What was sent before has just come back from the ref, so only what was unsent is counted.
    for warning in losses::warnings_of_shards(&store, context.now) {
        report.warn(warning);
    }
    Ok(report)
}

/// Lets hooks sync, and returns anything that the user should be told. It uses no network.
pub fn switch_auto_on(
    context: &Context<'_>,
    request: SyncRequest,
    reviewer: &mut impl SyncReviewer,
) -> Result<Option<String>> {
    let OwnStore { store, repository } = own_store(context, reviewer)?;
    let mut sync = Sync::new(
        &store,
        repository,
        context.env,
        context.now,
        request.choices,
    )?;
    // A hook cannot ask before the first sync, so that is asked now.
    if request.consent.is_to_be_asked() {
        let mut preview = sync.preview()?;
        preview.clears.clear();
        reviewer.review(preview)?;
    }
    sync.switch_auto_on()
}

pub fn switch_auto_off(context: &Context<'_>) -> Result<()> {
    let own = sync::store_for(context.store()?, context.env)?;
    auto::switch_off(&own.repository)
}

/// The sync that a hook starts. It asks nothing, and records a failure for `doctor`. At the
/// deadline it ends the whole process, which loses nothing, like any other kill.
pub fn sync_unattended(context: &Context<'_>) -> Result<()> {
    platform::leave_terminal();
    let OwnStore { store, repository } = sync::store_for(context.store()?, context.env)?;
    end_process_at_deadline(store.clone(), context.now);
    match run_unattended(context, &store, repository) {
        Ok(()) => Ok(()),
        Err(error) => {
            auto::record_failure(&store, &error, context.now)?;
            Err(error)
        }
    }
}

fn run_unattended(context: &Context<'_>, store: &Store, repository: Repository) -> Result<()> {
    let choices = Choices::default();
    let mut sync = Sync::new(store, repository, context.env, context.now, choices)?;
    sync.consent.prompts = Prompts::Never;
    match sync.run()?.failures.pop() {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

fn end_process_at_deadline(store: Store, now: Timestamp) {
    thread::spawn(move || {
        thread::sleep(auto::DEADLINE);
        let message = format!("it did not finish within {:?}", auto::DEADLINE);
        // The process must end whether or not that can be recorded, so no lock is waited for.
        let store = store.with_lock_timeout(Duration::ZERO);
        let _ = auto::record_failure(&store, &Error::new(message), now);
        platform::kill_own_group();
    });
}

fn own_store(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<OwnStore> {
    let chosen = context.store()?;
    let mut own = sync::store_for(chosen, context.env)?;
    // A subfolder may have a store of its own, but every clone must sync the same one.
    if chosen.is_found() && !chosen.root().ends_with(own.store.root()) {
        reporter.warn(format!(
            "only {} is synced, and not {}",
            own.store.root().display(),
            chosen.root().display()
        ));
    }
    own.store = own.store.with_lock_timeout(chosen.lock_timeout());
    Ok(own)
}
