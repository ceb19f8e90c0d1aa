//! When the store was last synced, and what has long been waiting. The remote is not asked.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::error::Result;
use crate::sync::{self, auto};
use crate::text::safe;

pub const PART: &str = "sync";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    if let Some(last) = sync::last(checkup.store)? {
        let message = format!(
            "last synced with {} {}",
            last.target,
            last.time.ago(checkup.now)
        );
        report(Finding::ok(PART, message))?;
    }
    let is_auto = checkup.store.repository().is_some_and(auto::is_on);
    if is_auto {
        report(check_auto(checkup)?)?;
    }
    if let Some(overdue) = sync::overdue(checkup.store, checkup.now)? {
        let mut hint = "`ctxlog sync` sends them, or says why they are held back".to_owned();
        if !is_auto {
            hint += "; `ctxlog sync --auto on` lets hooks do it";
        }
        let message = format!("this clone has {overdue}");
        report(Finding::info(PART, message).with_hint(hint))?;
    }
    Ok(())
}

/// A failure is no problem of the store's, since a laptop is often offline.
fn check_auto(checkup: &Checkup<'_>) -> Result<Finding> {
    let Some(failure) = auto::last_failure(checkup.store)? else {
        return Ok(Finding::ok(
            PART,
            "hooks sync when a session starts and ends",
        ));
    };
    let message = format!(
        "a hook's sync failed {}: {}",
        failure.time.ago(checkup.now),
        safe::one_line(&failure.message)
    );
    let hint = "run `ctxlog sync`, which has no deadline and may ask for a password";
    Ok(Finding::info(PART, message).with_hint(hint))
}
