//! Hotspots and fragile files: those that exist, weighted to recent change.

use crate::history::History;
use crate::history::detect::message;
use crate::paths::file_kind::FileKind;

/// A change counts half as much after this long.
const HALF_LIFE_SECONDS: f64 = 365.0 * 86_400.0;
/// A commit that changes more files than these says nothing about any one of them.
const SWEEP_FILES: usize = 50;
const FIX_FILES: usize = 10;
const MIN_FIXES: u32 = 3;
const COSMETIC: &[&str] = &[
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
    /// The same two, with old commits counting less.
    pub heat: f64,
    pub fragility: f64,
}

impl History {
    /// The files at HEAD that have changed, the hottest first.
    pub fn hotspots(&self) -> Vec<FileChurn<'_>> {
        let (records, lineages) = (self.records(), self.lineages());
        let mut tallies = vec![(0, 0, 0.0, 0.0); lineages.all.len()];
        let newest = self
            .events
            .first()
            .map_or(0, |&pos| records.summary(pos).time);
        for &pos in self
            .events
            .iter()
            .filter(|&&pos| lineages.of(pos).len() <= SWEEP_FILES)
        {
            let (summary, details) = records.get(pos);
            let weight =
                0.5f64.powf(newest.saturating_sub(summary.time).max(0) as f64 / HALF_LIFE_SECONDS);
            let is_fix = details.changes.len() <= FIX_FILES
                && message::is_fix(summary.subject)
                && !message::has_word(summary.subject, COSMETIC);
            for (&lineage, _) in
                lineages
                    .of(pos)
                    .iter()
                    .zip(&details.changes)
                    .filter(|(_, change)| {
                        change.renamed_from.is_none() || change.adds + change.dels > 0
                    })
            {
                for lineage in lineages.with_heir(lineage, pos) {
                    let (commits, fixes, heat, fragility) = &mut tallies[lineage as usize];
                    (*commits, *heat) = (*commits + 1, *heat + weight);
                    if is_fix {
                        (*fixes, *fragility) = (*fixes + 1, *fragility + weight.sqrt());
                    }
                }
            }
        }
        let live = lineages
            .all
            .iter()
            .zip(tallies)
            .filter(|(lineage, (commits, ..))| lineage.exists && *commits > 0);
        let mut places: Vec<FileChurn<'_>> = live
            .map(|(lineage, (commits, fixes, heat, fragility))| FileChurn {
                path: &lineage.path,
                class: FileKind::of(&lineage.path),
                commits,
                fixes,
                heat,
                fragility,
            })
            .collect();
        places.retain(|place| place.class != FileKind::Gen);
        places.sort_by(|a, b| b.heat.total_cmp(&a.heat).then(a.path.cmp(b.path)));
        places
    }
}

/// The source files that keep being fixed, the worst first.
pub fn fragile<'p, 'a>(places: &'p [FileChurn<'a>]) -> Vec<&'p FileChurn<'a>> {
    let mut fragile: Vec<_> = places
        .iter()
        .filter(|place| place.class == FileKind::Src && place.fixes >= MIN_FIXES)
        .collect();
    fragile.sort_by(|a, b| b.fragility.total_cmp(&a.fragility));
    fragile
}

/// The source files, or all if there are none. A changelog or a manifest changes with everything, and says nothing.
pub fn hotspots<'p, 'a>(places: &'p [FileChurn<'a>]) -> impl Iterator<Item = &'p FileChurn<'a>> {
    let has_source = places.iter().any(|place| place.class == FileKind::Src);
    places
        .iter()
        .filter(move |place| place.class == FileKind::Src || !has_source)
}
