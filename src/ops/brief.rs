//! The one ranked page of what to know before changing some files.

use super::{Reporter, losses, worklog};
use crate::context::Context;
use crate::error::Result;
use crate::leads::{Brief, BriefRequest};
use crate::store::losses::Purpose;

/// Warns of the entries and notables that a brief would lack, because git has removed them.
pub fn warn_of_losses(context: &Context<'_>, reporter: &mut impl Reporter) {
    // The page itself names any part that cannot be read.
    let _ = losses::warn_of_all_shards(context, reporter);
    if let Ok(worklog) = worklog::open(context) {
        let _ = losses::warn_of_worklog(context, &worklog, Purpose::Read, reporter);
    }
}

/// The page for `request`, in at most `budget` bytes.
pub fn page(context: &Context<'_>, request: &BriefRequest, budget: usize) -> Result<Brief> {
    Brief::new(context, request, budget)
}
