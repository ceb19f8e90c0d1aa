//! Checks of the transcripts. A host's files are not ours to mend, so their flaws fail no check.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::error::Result;
use crate::text;
use crate::transcript::SessionCatalog;

pub const PART: &str = "sessions";
/// When a host changes its format, every transcript has the same flaw, and a few are enough to see.
const MAX_LISTED_PROBLEMS: usize = 10;

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    for health in SessionCatalog::health(checkup.env) {
        let source = &health.source;
        let sessions = text::count(health.sessions as u64, "session");
        let mut message = format!("{source}: {sessions}");
        if !health.problems.is_empty() {
            let problems = text::count(health.problems.len() as u64, "problem");
            message += &format!(", {problems}");
        }
        report(Finding::ok(PART, message))?;
        for problem in health.problems.iter().take(MAX_LISTED_PROBLEMS) {
            report(Finding::info(PART, format!("{source}: {problem}")))?;
        }
    }
    Ok(())
}
