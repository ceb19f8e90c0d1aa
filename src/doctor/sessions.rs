//! Checks of the transcripts. A host's files are not ours to mend, so their flaws are notes.

use super::{Finding, Level, Report};
use crate::env::Env;
use crate::error::Result;
use crate::text;
use crate::transcript::SessionCatalog;

const MAX_PROBLEMS: usize = 10;

pub fn check(env: &Env, report: Report<'_>) -> Result<()> {
    for health in SessionCatalog::health(env) {
        let problems = if health.problems.is_empty() {
            String::new()
        } else {
            format!(", {}", text::count(health.problems.len() as u64, "problem"))
        };
        report(Finding::new(
            Level::Ok,
            "sessions",
            format!(
                "{}: {}{problems}",
                health.source,
                text::count(health.sessions as u64, "session")
            ),
        ))?;
        for problem in health.problems.iter().take(MAX_PROBLEMS) {
            report(Finding::new(
                Level::Note,
                "sessions",
                format!("{}: {problem}", health.source),
            ))?;
        }
    }
    Ok(())
}
