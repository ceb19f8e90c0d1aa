//! Checks of the worklog: its damaged lines, and how much in it is live.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::error::Result;
use crate::text;
use crate::worklog::{ItemKind, Worklog, WorklogItem};

pub const PART: &str = "worklog";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let worklog = Worklog::open(checkup.store, checkup.env.cwd()?, checkup.now);
    let loaded = worklog.load()?;
    let path = worklog.live_path()?;
    if let Some(&first_line) = loaded.damaged.first() {
        let count = text::count(loaded.damaged.len() as u64, "damaged line");
        let finding = if checkup.repairs {
            worklog.tidy()?;
            Finding::repaired(PART, format!("moved {count} to {}.damaged", path.display()))
        } else {
            let message = format!(
                "{} has {count}, the first at line {first_line}",
                path.display()
            );
            Finding::problem(PART, message)
                .with_line(first_line as u64)
                .with_hint(checkup.damaged_lines_hint())
        };
        report(finding.with_path(path))?;
    }
    let activities = count_live(&loaded.entries, ItemKind::Activity);
    let notables = count_live(&loaded.entries, ItemKind::Notable);
    let message = format!(
        "{}, {}",
        text::count(activities, "live activity"),
        text::count(notables, "notable")
    );
    report(Finding::ok(PART, message))
}

fn count_live(items: &[WorklogItem], kind: ItemKind) -> u64 {
    let live = items
        .iter()
        .filter(|item| item.kind == kind && item.is_live());
    live.count() as u64
}
