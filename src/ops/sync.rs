//! Exchanging shards, activities and notables with other clones.

use super::Reporter;
use crate::context::Context;
use crate::error::Result;
use crate::shard::ShardName;
use crate::sync::{self, Choices, Consent, OwnStore, Report, Sync};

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
    let chosen = context.store()?;
    let OwnStore { store, repository } = sync::store_for(chosen, context.env)?;
    // A subfolder may have a store of its own, but every clone must sync the same one.
    if chosen.is_found() && !chosen.root().ends_with(store.root()) {
        reviewer.warn(format!(
            "only {} is synced, and not {}",
            store.root().display(),
            chosen.root().display()
        ));
    }
    let store = store.with_lock_timeout(chosen.lock_timeout());

    let mut sync = Sync::new(
        &store,
        repository,
        context.env,
        context.now,
        request.choices,
    )?;
    sync.consent = request.consent;
    if request.dry_run {
        return sync.preview();
    }
    if sync.consent.may_prompt && !sync.consent.all {
        sync.consent.clears = reviewer.review(sync.preview()?)?;
    }
    sync.run()
}
