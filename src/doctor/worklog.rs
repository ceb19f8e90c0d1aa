//! Checks of the worklog: its damaged lines, its unknown records, and how much in it is live.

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
        report(finding.with_path(&path))?;
    }
    // These may be a newer version's, and then nothing is wrong. But nothing else shows a typo.
    let newer_records = loaded.newer_record_count() as u64;
    if newer_records > 0 {
        let message = format!(
            "{} has {} with a kind or a value that this version does not know",
            path.display(),
            text::count(newer_records, "record")
        );
        let hint = "such records are not shown; upgrade ctxlog, or look for a typo in the file";
        report(
            Finding::info(PART, message)
                .with_hint(hint)
                .with_path(&path),
        )?;
    }
    let activities = count_live(&loaded.items, ItemKind::Activity);
    let notables = count_live(&loaded.items, ItemKind::Notable);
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
