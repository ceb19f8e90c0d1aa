//! Hotspots and fragile files: those at HEAD that change most, or keep being fixed.

use crate::history::History;
use crate::history::detect::message;
use crate::history::facts::tracked_files::TrackedChange;
use crate::paths::file_kind::FileKind;
use crate::text::time::DAY;

/// A change counts half as much after this long.
const HALF_LIFE_SECONDS: f64 = (365 * DAY) as f64;
/// A commit that changes more files than these says nothing about any one of them.
const MAX_COMMIT_FILES: usize = 50;
/// A fix that changes more files than these does not show which of them was at fault.
const MAX_FIX_FILES: usize = 10;
const MIN_FRAGILE_FIXES: u32 = 3;
/// To fix one of these is to fix no bug.
const COSMETIC_STEMS: &[&str] = &[
    "typo",
    "doc",
    "lint",
    "comment",
    "spelling",
    "format",
    "style",
    "whitespace",
    "indent",
    "clippy",
    "warning",
    "flake8",
    "mypy",
    "grammar",
    "typing",
];

pub struct FileChurn<'a> {
    pub path: &'a str,
    pub class: FileKind,
    pub commits: u32,
    pub fixes: u32,
    /// The commits, with old ones counting less.
    pub heat: f64,
    /// The fixes, with old ones counting less.
    pub fragility: f64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    commits: u32,
    fixes: u32,
    heat: f64,
    fragility: f64,
}

impl History {
    /// The files at HEAD that have changed, the hottest first.
    pub fn file_churn(&self) -> Vec<FileChurn<'_>> {
        let mut churn = Vec::new();
        for (file, tally) in self.tracked_files().all.iter().zip(self.tally_changes()) {
            if !file.exists || tally.commits == 0 {
                continue;
            }
            let kind = FileKind::of(&file.path);
            if kind != FileKind::Gen {
                churn.push(FileChurn {
                    path: &file.path,
                    class: kind,
                    commits: tally.commits,
                    fixes: tally.fixes,
                    heat: tally.heat,
                    fragility: tally.fragility,
                });
            }
        }
        churn.sort_by(|a, b| b.heat.total_cmp(&a.heat).then(a.path.cmp(b.path)));
        churn
    }

    /// A tally for each tracked file.
    fn tally_changes(&self) -> Vec<Tally> {
        let records = self.records();
        let files = self.tracked_files();
        let mut tallies = vec![Tally::default(); files.all.len()];
        // Age is counted from the newest commit, so that the answer does not depend on the clock.
        let newest_time = self
            .commits
            .first()
            .map_or(0, |&pos| records.summary(pos).time);
        for &pos in &self.commits {
            let file_count = files.changed_by(pos).len();
            if file_count > MAX_COMMIT_FILES {
                continue;
            }
            let summary = records.summary(pos);
            let age = newest_time.saturating_sub(summary.time).max(0);
            let weight = 0.5f64.powf(age as f64 / HALF_LIFE_SECONDS);
            let is_fix = file_count <= MAX_FIX_FILES && fixes_bug(summary.raw_subject);
            for TrackedChange { file, change } in files.changes(records, pos) {
                let is_only_renamed = change.is_renamed && change.changed_count() == 0;
                if is_only_renamed {
                    continue;
                }
                for id in files.with_later_split(file, pos) {
                    let tally = &mut tallies[id as usize];
                    tally.commits += 1;
                    tally.heat += weight;
                    if is_fix {
                        tally.fixes += 1;
                        // The root doubles the half-life, as fixes are few.
                        tally.fragility += weight.sqrt();
                    }
                }
            }
        }
        tallies
    }
}

fn fixes_bug(subject: &str) -> bool {
    message::is_fix(subject) && !message::has_stem(subject, COSMETIC_STEMS)
}

/// The source files that keep being fixed, the worst first.
pub fn fragile<'list, 'a>(files: &'list [FileChurn<'a>]) -> Vec<&'list FileChurn<'a>> {
    let mut fragile: Vec<_> = files
        .iter()
        .filter(|file| file.class == FileKind::Src && file.fixes >= MIN_FRAGILE_FIXES)
        .collect();
    fragile.sort_by(|a, b| b.fragility.total_cmp(&a.fragility));
    fragile
}

/// The source files, or all if there are none. A changelog or a manifest changes with everything,
/// and so says nothing.
pub fn hotspots<'list, 'a>(
    files: &'list [FileChurn<'a>],
) -> impl Iterator<Item = &'list FileChurn<'a>> {
    let has_source = files.iter().any(|file| file.class == FileKind::Src);
    files
        .iter()
        .filter(move |file| file.class == FileKind::Src || !has_source)
}
