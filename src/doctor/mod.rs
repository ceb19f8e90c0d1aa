//! `doctor`: checks each part, and says what is wrong and how to mend it.

mod checkup;
mod finding;
mod history;
mod hooks;
mod jobs;
mod knowledge;
mod recoverable;
mod safety_copy;
mod sessions;
mod store;
mod strays;
mod sync;
mod worklog;

use self::checkup::Checkup;
use self::finding::report_failure;
pub use self::finding::{Finding, Level, Report};
pub use self::recoverable::Recoverable;
use crate::env::Env;
use crate::error::Result;
use crate::store::Store;
use crate::text::time::Timestamp;

/// What `doctor` may change. Without either, it only reports.
pub struct CheckRequest {
    /// Whether to mend what can be mended without losing anything.
    pub repair: bool,
    /// Whether to bring back what was removed or overwritten behind ctxlog's back.
    pub recover: bool,
}

struct Check {
    /// The part that is blamed if the check itself fails.
    part: &'static str,
    run: fn(&Checkup<'_>, Report<'_>) -> Result<()>,
}

/// The checks, in the order of their findings.
const CHECKS: &[Check] = &[
    // This goes first, so that the other checks see what it has brought back.
    Check {
        part: safety_copy::PART,
        run: safety_copy::check,
    },
    Check {
        part: store::PART,
        run: store::check,
    },
    Check {
        part: jobs::PART,
        run: jobs::check,
    },
    Check {
        part: worklog::PART,
        run: worklog::check,
    },
    Check {
        part: sync::PART,
        run: sync::check,
    },
    Check {
        part: history::PART,
        run: history::check,
    },
    Check {
        part: sessions::PART,
        run: sessions::check,
    },
    Check {
        part: knowledge::PART,
        run: knowledge::check,
    },
    Check {
        part: hooks::PART,
        run: hooks::check,
    },
];

/// Runs every check. One that fails is a finding, and the others still run.
pub fn check(
    store: &Store,
    env: &Env,
    now: Timestamp,
    request: &CheckRequest,
    report: &mut dyn FnMut(Finding) -> Result<()>,
) -> Result<()> {
    let checkup = Checkup {
        store,
        env,
        now,
        repairs: request.repair,
        recovers: request.recover,
    };
    for check in CHECKS {
        let outcome = (check.run)(&checkup, report);
        report_failure(check.part, outcome, report)?;
    }
    Ok(())
}
