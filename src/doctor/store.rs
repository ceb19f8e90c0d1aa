//! Checks of the store: its size and locks, leftovers and damaged lines.

use std::path::{Path, PathBuf};

use super::checkup::Checkup;
use super::finding::{Finding, Report, report_failure};
use super::strays;
use crate::error::Result;
use crate::paths;
use crate::shard::{self, Repair, Shard, ShardLine};
use crate::store::{FORMAT_VERSION, Store, lock, replace};
use crate::text;

pub const PART: &str = "store";
const LOCKS_PART: &str = "locks";
pub const SHARDS_PART: &str = "shards";

/// A file with more damaged lines than this is hardly a shard, and the rest are only counted.
const MAX_LISTED_DAMAGE: u64 = 1000;

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let store = checkup.store;
    let root = store.root();
    if root.exists() || store.local().dir().exists() {
        report_failure(PART, check_size(store, report), report)?;
        report_failure(LOCKS_PART, check_locks(store, report), report)?;
        report_failure(SHARDS_PART, check_leftovers(checkup, report), report)?;
        report_failure(SHARDS_PART, check_shards(checkup, report), report)?;
    } else {
        let message = format!(
            "{} does not exist yet; the first write creates it",
            root.display()
        );
        report(Finding::ok(PART, message).with_path(root))?;
    }
    report_failure(SHARDS_PART, strays::check(store, report), report)
}

fn check_size(store: &Store, report: Report<'_>) -> Result<()> {
    let local_dir = store.local().dir();
    let shared_bytes = total_bytes(store.root(), &store.shared_files()?);
    let local_bytes = total_bytes(&local_dir, &paths::files_below(&local_dir, |_| true)?);
    let message = format!(
        "{}, format {FORMAT_VERSION}, {} of shards, {} in .local",
        store.root().display(),
        text::size(shared_bytes),
        text::size(local_bytes)
    );
    report(Finding::ok(PART, message).with_path(store.root()))
}

/// A file that another process has removed since it was listed counts as empty.
fn total_bytes(dir: &Path, files: &[PathBuf]) -> u64 {
    files
        .iter()
        .filter_map(|file| dir.join(file).symlink_metadata().ok())
        .map(|metadata| metadata.len())
        .sum()
}

/// Some network file systems grant every lock, so this takes one twice to see.
fn check_locks(store: &Store, report: Report<'_>) -> Result<()> {
    if store.root().exists() {
        lock::check_exclusion(store.root())?;
    } else {
        lock::check_exclusion(&store.local().dir())?;
    }
    report(Finding::ok(LOCKS_PART, "a lock keeps a second writer out"))
}

fn check_leftovers(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let store = checkup.store;
    for relative in store.shared_files()? {
        let file = store.root().join(relative);
        let Some(target) = replace::leftover_target(&file, shard::EXTENSION) else {
            continue;
        };
        let description = format!(
            "{}, the unfinished copy of an interrupted rewrite",
            file.display()
        );
        let finding = if checkup.repairs {
            store.remove_leftover_of(&target)?;
            Finding::repaired(SHARDS_PART, format!("removed {description}"))
        } else {
            let command = checkup.repair_command();
            let hint = format!("the shard's next write removes it, and so does {command}");
            Finding::info(SHARDS_PART, description).with_hint(hint)
        };
        report(finding.with_path(file))?;
    }
    Ok(())
}

fn check_shards(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let names = checkup.store.shard_names()?;
    let mut total_entries = 0;
    for name in &names {
        match check_shard(checkup, name.as_str(), report) {
            Ok(entries) => total_entries += entries,
            Err(error) => report_failure(SHARDS_PART, Err(error), report)?,
        }
    }
    let entries = text::count(total_entries, "entry");
    let shards = text::count(names.len() as u64, "shard");
    report(Finding::ok(SHARDS_PART, format!("{entries} in {shards}")))
}

/// Returns how many entries the shard has.
fn check_shard(checkup: &Checkup<'_>, name: &str, report: Report<'_>) -> Result<u64> {
    let shard = checkup.store.shard(name)?;
    let mut damaged_lines = 0;
    let summary = shard.summary_of_every_line(&mut |shard_line| {
        let ShardLine::Damaged { line, damage } = shard_line else {
            return Ok(());
        };
        damaged_lines += 1;
        if checkup.repairs || damaged_lines > MAX_LISTED_DAMAGE {
            return Ok(());
        }
        let message = format!("{} line {line} is damaged: {damage}", shard.label());
        let finding = Finding::problem(SHARDS_PART, message).with_path(shard.path());
        report(finding.with_line(line))
    })?;
    if damaged_lines > 0 {
        if checkup.repairs {
            repair_shard(&shard, report)?;
        } else {
            let count = text::count(damaged_lines, "damaged line");
            let message = format!("{} has {count}", shard.label());
            let finding = Finding::problem(SHARDS_PART, message).with_path(shard.path());
            report(finding.with_hint(checkup.damaged_lines_hint()))?;
        }
    }
    Ok(summary.map_or(0, |summary| summary.entries))
}

fn repair_shard(shard: &Shard<'_>, report: Report<'_>) -> Result<()> {
    // Another process may have mended the shard since it was read.
    let Some(Repair { lines, side_file }) = shard.repair()? else {
        return Ok(());
    };
    let count = text::count(lines, "damaged line");
    let message = format!("moved {count} to {}", side_file.display());
    report(Finding::repaired(SHARDS_PART, message).with_path(shard.path()))
}
