//! When the store was last synced. The remote is not asked.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::error::Result;
use crate::sync;

pub const PART: &str = "sync";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let Some(last) = sync::last(checkup.store)? else {
        return Ok(());
    };
    let message = format!(
        "last synced with {} {}",
        last.target,
        last.time.ago(checkup.now)
    );
    report(Finding::ok(PART, message))
}
