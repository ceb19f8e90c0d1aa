//! The one ranked page of what to know before changing some files.

use crate::context::Context;
use crate::error::Result;
use crate::leads::{Brief, BriefRequest};

/// The page for `request`, in at most `budget` bytes.
pub fn page(context: &Context<'_>, request: &BriefRequest, budget: usize) -> Result<Brief> {
    Brief::new(context, request, budget)
}
