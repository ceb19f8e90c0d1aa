//! Checking every part of the installation.

use crate::context::Context;
use crate::doctor::{self, CheckRequest, Finding};
use crate::error::Result;

/// Passes on each finding as it is made, because a check of many shards takes a while.
pub fn check(
    context: &Context<'_>,
    request: &CheckRequest,
    visit: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    let store = context.store()?;
    doctor::check(store, context.env, context.now, request, visit)
}
