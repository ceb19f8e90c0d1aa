//! Checks of the store: its size and locks, damaged lines, leftovers and jobs.

use std::path::Path;

use super::{Finding, Level, Report};
use crate::error::Result;
use crate::paths;
use crate::shard::{self, Repair, Shard, ShardLine};
use crate::store::{FORMAT_VERSION, Store, lock, replace};
use crate::text;

/// A shard with more damaged lines than this is hardly a shard.
const LISTED_DAMAGE: u64 = 1000;

pub fn check(store: &Store, repair: bool, report: Report<'_>) -> Result<()> {
    if !store.root().exists() && !store.local().dir().exists() {
        let message = format!(
            "{} does not exist yet; the first write creates it",
            store.root().display()
        );
        report(Finding::new(Level::Ok, "store", message).at(store.root()))?;
    } else {
        guarded("store", report, |report| size(store, report))?;
        guarded("locks", report, |report| locks(store, report))?;
        guarded("shards", report, |report| leftovers(store, repair, report))?;
        guarded("shards", report, |report| shards(store, repair, report))?;
    }
    for stray in store.stray_shards() {
        let finding = Finding::new(
            Level::Note,
            "shards",
            format!("{} is not in the store", stray.display()),
        );
        report(
            finding
                .at(stray)
                .with_hint(format!("move it into {}", store.root().display())),
        )?;
    }
    guarded("jobs", report, |report| jobs(store, report))
}

/// Turns a check's failure into a finding.
pub(super) fn guarded(
    part: &'static str,
    report: Report<'_>,
    check: impl FnOnce(Report<'_>) -> Result<()>,
) -> Result<()> {
    match check(report) {
        Err(error) if !error.is_output() => report(Finding::failure(part, &error)),
        other => other,
    }
}

fn size(store: &Store, report: Report<'_>) -> Result<()> {
    let total = |dir: &Path, files: Vec<std::path::PathBuf>| -> u64 {
        files
            .iter()
            .filter_map(|file| dir.join(file).symlink_metadata().ok())
            .map(|file| file.len())
            .sum()
    };
    let local = store.local().dir();
    let shared = text::size(total(store.root(), store.shared_files()?));
    let private = text::size(total(&local, paths::files_below(&local, |_| true)?));
    let message = format!(
        "{}, format {FORMAT_VERSION}, {shared} of shards, {private} in .local",
        store.root().display()
    );
    report(Finding::new(Level::Ok, "store", message).at(store.root()))
}

fn locks(store: &Store, report: Report<'_>) -> Result<()> {
    let local = store.local().dir();
    lock::check_exclusion(if store.root().exists() {
        store.root()
    } else {
        &local
    })?;
    report(Finding::new(
        Level::Ok,
        "locks",
        "a lock keeps a second writer out",
    ))
}

fn leftovers(store: &Store, repair: bool, report: Report<'_>) -> Result<()> {
    for file in store
        .shared_files()?
        .iter()
        .map(|file| store.root().join(file))
    {
        let Some(target) = replace::leftover_target(&file, shard::EXTENSION) else {
            continue;
        };
        let what = format!(
            "{}, the unfinished copy of an interrupted rewrite",
            file.display()
        );
        let finding = if repair {
            store.remove_leftover_of(&target)?;
            Finding::new(Level::Repaired, "shards", format!("removed {what}"))
        } else {
            let hint = format!(
                "the shard's next write removes it, and so does `{}`",
                store.command("doctor --repair")
            );
            Finding::new(Level::Note, "shards", what).with_hint(hint)
        };
        report(finding.at(file))?;
    }
    Ok(())
}

fn shards(store: &Store, repair: bool, report: Report<'_>) -> Result<()> {
    let (names, mut entries) = (store.shard_names()?, 0);
    for name in &names {
        guarded("shards", report, |report| {
            entries += check_shard(store, &store.shard(name.as_str())?, repair, report)?;
            Ok(())
        })?;
    }
    let message = format!(
        "{} in {}",
        text::count(entries, "entry"),
        text::count(names.len() as u64, "shard")
    );
    report(Finding::new(Level::Ok, "shards", message))
}

/// Returns how many entries the shard has.
fn check_shard(store: &Store, shard: &Shard<'_>, repair: bool, report: Report<'_>) -> Result<u64> {
    let finding = |level, message: String| Finding::new(level, "shards", message).at(shard.path());
    let mut damaged = 0;
    let summary = shard.summary(&mut |item| {
        let ShardLine::Damaged { line, damage } = item else {
            return Ok(());
        };
        damaged += 1;
        if repair || damaged > LISTED_DAMAGE {
            return Ok(());
        }
        let message = format!("{} line {line} is damaged: {damage}", shard.label());
        report(Finding {
            line: Some(line),
            ..finding(Level::Problem, message)
        })
    })?;
    if damaged > 0 && !repair {
        let message = format!(
            "{} has {}",
            shard.label(),
            text::count(damaged, "damaged line")
        );
        let hint = format!(
            "`{}` moves damaged lines to a side file",
            store.command("doctor --repair")
        );
        report(finding(Level::Problem, message).with_hint(hint))?;
    } else if damaged > 0
        && let Some(Repair { lines, side_file }) = shard.repair()?
    {
        let message = format!(
            "moved {} to {}",
            text::count(lines, "damaged line"),
            side_file.display()
        );
        report(finding(Level::Repaired, message))?;
    }
    Ok(summary.map_or(0, |summary| summary.entries))
}

fn jobs(store: &Store, report: Report<'_>) -> Result<()> {
    let jobs = store.jobs()?;
    for job in &jobs {
        guarded("jobs", report, |_| job.summary().map(drop))?;
    }
    report(Finding::new(
        Level::Ok,
        "jobs",
        text::count(jobs.len() as u64, "job"),
    ))
}
