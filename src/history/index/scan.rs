//! Turning commits into pieces, with one `git diff-tree` at a time on each core.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::cache::Cache;
use crate::error::{Error, Result};
use crate::git::{BinaryFiles, Patch, Repository};
use crate::history::detect;
use crate::history::detect::suppressions::{self, UnconfirmedFile};
use crate::history::facts::piece::Piece;
use crate::parallel;
use crate::paths::file_kind::FileKind;
use crate::paths::language::Language;

/// Each run of git begins with no deltas cached, so there are few runs, and no tiny ones.
const MAX_BATCHES_OF_LEAST_SIZE: usize = 50;
const MIN_BATCH_COMMITS: usize = 20;
/// A batch becomes a piece, so this is the most that an interrupted thread loses.
const MAX_BATCH_COMMITS: usize = 2500;
const MAX_BATCH_COMMITS_IN_SHORT_SCAN: usize = 500;
const SHORT_SCAN: Duration = Duration::from_secs(1);
const COMMITS_PER_PROGRESS_REPORT: usize = 100;

/// Is called with the number of commits that are scanned, and the number to scan.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

#[derive(Clone, Copy)]
pub struct ScanSettings<'a> {
    /// The most commits for one run of git.
    pub max_batch_commits: usize,
    /// After this time no batch is begun, but for the first.
    pub max_time: Option<Duration>,
    pub progress: Progress<'a>,
    /// Where each piece is saved as soon as it is done.
    pub cache: Option<&'a Cache>,
}

/// Pieces with the records of `commits`, or if the time runs out, of the first of them.
pub fn scan(
    repository: &Repository,
    commits: &[&str],
    settings: ScanSettings<'_>,
) -> Result<Vec<Piece>> {
    let scan = Scan {
        repository,
        shallow_boundary: repository.shallow_boundary(),
        settings,
        start: Instant::now(),
        total: commits.len(),
        done: AtomicUsize::new(0),
        has_failed: AtomicBool::new(false),
    };
    let batches = into_batches(commits, settings).into_iter().enumerate();
    let pieces = parallel::map(batches, |(number, batch)| {
        if number > 0 && scan.should_stop() {
            return None;
        }
        Some(scan.make_piece(batch))
    });
    pieces.into_iter().flatten().collect()
}

/// Batches get smaller towards the end, so that the threads finish together.
fn into_batches<'a>(commits: &'a [&'a str], settings: ScanSettings<'_>) -> Vec<&'a [&'a str]> {
    let mut max_size = MAX_BATCH_COMMITS;
    if settings.max_time.is_some_and(|time| time < SHORT_SCAN) {
        max_size = MAX_BATCH_COMMITS_IN_SHORT_SCAN;
    }
    let min_size = (commits.len() / MAX_BATCHES_OF_LEAST_SIZE).clamp(MIN_BATCH_COMMITS, max_size);
    let mut batches = Vec::new();
    let mut rest = commits;
    while !rest.is_empty() {
        let share = parallel::share_of(rest.len() * 2 / 3, min_size);
        let size = share
            .min(max_size)
            .min(settings.max_batch_commits)
            .min(rest.len());
        batches.push(&rest[..size]);
        rest = &rest[size..];
    }
    batches
}

/// What the threads of one scan share.
struct Scan<'a> {
    repository: &'a Repository,
    shallow_boundary: String,
    settings: ScanSettings<'a>,
    start: Instant,
    total: usize,
    done: AtomicUsize,
    has_failed: AtomicBool,
}

impl Scan<'_> {
    /// One failed batch fails the scan, so the rest are not worth starting.
    fn should_stop(&self) -> bool {
        let max_time = self.settings.max_time;
        self.has_failed.load(Ordering::Relaxed)
            || max_time.is_some_and(|max_time| self.start.elapsed() >= max_time)
    }

    fn make_piece(&self, commits: &[&str]) -> Result<Piece> {
        let records = self.run(commits);
        if records.is_err() {
            self.has_failed.store(true, Ordering::Relaxed);
        }
        let piece = Piece::of(&records?);
        if let Some(cache) = self.settings.cache {
            cache.save_piece(&piece);
        }
        Ok(piece)
    }

    fn run(&self, commits: &[&str]) -> Result<Vec<Vec<u8>>> {
        let mut records = Vec::with_capacity(commits.len());
        let mut unconfirmed = Vec::new();
        let mut with_hidden_code = Vec::new();
        self.repository.patches(
            commits,
            BinaryFiles::WithoutLines,
            is_worth_reading,
            &mut |patch| {
                self.count_commit();
                let index = records.len();
                if hides_code(&patch) {
                    with_hidden_code.push(index);
                    records.push(Vec::new());
                } else {
                    records.push(self.record(patch, index, &mut unconfirmed));
                }
            },
        )?;

        // Forcing text everywhere would stream real binary files, so only these are read again.
        if !with_hidden_code.is_empty() {
            let again: Vec<&str> = with_hidden_code
                .iter()
                .map(|&index| commits[index])
                .collect();
            let mut indexes = with_hidden_code.into_iter();
            self.repository.patches(
                &again,
                BinaryFiles::AsText,
                is_worth_reading,
                &mut |patch| {
                    if let Some(index) = indexes.next() {
                        records[index] = self.record(patch, index, &mut unconfirmed);
                    }
                },
            )?;
        }
        if records.len() != commits.len() {
            let message = format!(
                "git diff-tree gave {} of {} commits",
                records.len(),
                commits.len()
            );
            return Err(Error::new(message).with_hint("`git fsck` says more"));
        }
        suppressions::confirm(self.repository, &unconfirmed, &mut records)?;
        Ok(records)
    }

    fn record(
        &self,
        mut patch: Patch,
        index: usize,
        unconfirmed: &mut Vec<UnconfirmedFile>,
    ) -> Vec<u8> {
        // Where a shallow clone ends, git shows the whole tree as new.
        if self.shallow_boundary.contains(&patch.oid) {
            for file in &mut patch.files {
                file.hunks.clear();
            }
        }
        let changes = suppressions::changes(&patch);
        unconfirmed.extend(suppressions::unconfirmed_files(&patch, &changes, index));
        detect::record(&patch, changes)
    }

    fn count_commit(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(COMMITS_PER_PROGRESS_REPORT) || done == self.total {
            (self.settings.progress)(done, self.total);
        }
    }
}

fn is_worth_reading(path: &str) -> bool {
    FileKind::of(path) != FileKind::Gen
}

/// The attribute `-diff` makes git treat a source file as binary.
fn hides_code(patch: &Patch) -> bool {
    patch.files.iter().any(|file| {
        file.is_binary && Language::of(&file.path).is_some() && is_worth_reading(&file.path)
    })
}
