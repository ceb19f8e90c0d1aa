//! Checks of the worklog.

use super::{Finding, Level, Report};
use crate::error::Result;
use crate::store::Store;
use crate::text;
use crate::worklog::{ItemKind, Worklog};

pub fn check(store: &Store, worklog: &Worklog<'_>, repair: bool, report: Report<'_>) -> Result<()> {
    let (loaded, path) = (worklog.load()?, worklog.live_path()?);
    let damaged = text::count(loaded.damaged.len() as u64, "damaged line");
    if let Some(&first) = loaded.damaged.first() {
        let finding = if repair {
            worklog.tidy()?;
            Finding::new(
                Level::Repaired,
                "worklog",
                format!("moved {damaged} to {}.damaged", path.display()),
            )
        } else {
            let hint = format!(
                "`{}` moves damaged lines to a side file",
                store.command("doctor --repair")
            );
            let message = format!(
                "{} has {damaged}, the first at line {first}",
                path.display()
            );
            Finding {
                line: Some(first as u64),
                ..Finding::new(Level::Problem, "worklog", message).with_hint(hint)
            }
        };
        report(finding.at(path))?;
    }
    let live = |kind| {
        loaded
            .entries
            .iter()
            .filter(|entry| entry.kind == kind && entry.is_live())
            .count() as u64
    };
    let message = format!(
        "{}, {}",
        text::count(live(ItemKind::Activity), "live activity"),
        text::count(live(ItemKind::Notable), "notable")
    );
    report(Finding::new(Level::Ok, "worklog", message))
}
