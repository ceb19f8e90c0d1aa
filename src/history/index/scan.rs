//! Turning commits into records of facts, with one `git diff-tree` for each core.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::git::{FileDiff, Patch, Repository};
use crate::history::ScanOptions;
use crate::history::detect::message;
use crate::history::detect::suppressions;
use crate::history::detect::weakened_tests::{self, assertions};
use crate::history::facts::{
    self, Change, Details, Fate, Hashes, Sighting, SightingKind, Summary, Weighted,
};
use crate::parallel;
use crate::paths::file_kind::{self, FileKind};
use crate::paths::language::Language;
use crate::text::terms;

/// Of each side of one file's change, this many lines are kept.
const MAX_LINES: usize = 400;
/// A change of at most this many lines keeps its words, by which it is known again in another wording.
const SMALL_LINES: u32 = 16;
/// A commit's changed identifiers are taken from this many lines of each file, and this many are kept.
const WORDED_LINES: usize = 200;
const MAX_CODE_WORDS: usize = 60;
const MAX_PATHS: usize = 12;
const BODY_BYTES: usize = 8 << 10;

/// A record for each of `commits`, in their order.
pub fn scan(
    repository: &Repository,
    commits: &[&str],
    options: &ScanOptions<'_>,
) -> Result<Vec<Vec<u8>>> {
    // Each run of git begins with no deltas cached, so there are few of them.
    let size = commits
        .len()
        .div_ceil(2 * parallel::threads())
        .max(20)
        .min(options.batch);
    let (done, has_failed, boundary) = (
        AtomicUsize::new(0),
        AtomicBool::new(false),
        repository.shallow_boundary(),
    );
    let tick = || {
        let done = done.fetch_add(1, Relaxed) + 1;
        if done % 100 == 0 || done == commits.len() {
            (options.progress)(done, commits.len());
        }
    };
    let batches = parallel::map(commits.chunks(size), |batch| {
        if has_failed.load(Relaxed) {
            return Ok(Vec::new());
        }
        let records = scan_batch(repository, batch, &boundary, &tick)
            .inspect_err(|_| has_failed.store(true, Relaxed))?;
        Ok(records)
    });
    Ok(batches
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn scan_batch(
    repository: &Repository,
    commits: &[&str],
    boundary: &str,
    tick: &dyn Fn(),
) -> Result<Vec<Vec<u8>>> {
    let (mut records, mut doubtful, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
    let mut take = |at: usize, mut patch: Patch| {
        // Where a shallow clone ends, git shows the whole tree as new.
        if boundary.contains(&patch.oid) {
            patch.files.iter_mut().for_each(|file| file.hunks.clear());
        }
        let sightings = suppressions::sightings(&patch, at, &mut doubtful);
        record(&patch, sightings)
    };
    let is_read = |path: &str| FileKind::of(path) != FileKind::Gen;
    repository.patches(commits, false, is_read, &mut |patch| {
        // The attribute `-diff` hides a patch.
        let hides_code = patch.files.iter().any(|file| {
            file.is_binary && Language::of(&file.path).is_some() && is_read(&file.path)
        });
        tick();
        hidden.extend(hides_code.then_some(records.len()));
        records.push(if hides_code {
            Vec::new()
        } else {
            take(records.len(), patch)
        });
    })?;
    if !hidden.is_empty() {
        let (again, mut places): (Vec<&str>, _) = (
            hidden.iter().map(|&at| commits[at]).collect(),
            hidden.iter(),
        );
        repository.patches(&again, true, is_read, &mut |patch| {
            places
                .next()
                .into_iter()
                .zip([patch])
                .for_each(|(&at, patch)| records[at] = take(at, patch))
        })?;
    }
    if records.len() != commits.len() {
        return Err(Error::new(format!(
            "git diff-tree gave {} of {} commits",
            records.len(),
            commits.len()
        ))
        .with_hint("`git fsck` says more"));
    }
    suppressions::confirm(repository, &doubtful, &mut records)?;
    Ok(records)
}

/// What came and went in one file.
#[derive(Default)]
struct Difference {
    fingerprint: u64,
    added: Vec<u8>,
    removed: Vec<u8>,
    gained: Vec<u8>,
    lost: Vec<u8>,
}

fn record(patch: &Patch, sightings: Vec<Vec<Sighting>>) -> Vec<u8> {
    let (subject, body) = message::split(&patch.message);
    let (subject, body) = (
        &subject[..subject.floor_char_boundary(1000)],
        &body[..body.floor_char_boundary(BODY_BYTES)],
    );
    let classes: Vec<FileKind> = patch
        .files
        .iter()
        .map(|file| FileKind::of(&file.path))
        .collect();
    let mut code_words = FxHashMap::default();
    let differences: Vec<Difference> = patch
        .files
        .iter()
        .zip(&classes)
        .map(|(file, class)| difference(file, *class, &mut code_words))
        .collect();
    let terms = terms(patch, subject, body, code_words);
    let weakened = weakened_tests::find(patch, &classes, subject);
    let summary = Summary {
        terms: Hashes(&terms),
        length: Hashes(&terms).mass(),
        oid: &patch.oid,
        parents: &patch.parents,
        time: patch.time,
        day: &patch.day,
        subject,
        signal: message::signal(subject, body),
        asserts: assertions::count(
            patch
                .files
                .iter()
                .zip(&classes)
                .filter(|(_, class)| class.is_scanned())
                .map(|(file, _)| file),
        ),
        suppresses: sightings
            .iter()
            .flatten()
            .any(|sighting| sighting.kind == SightingKind::New),
        weakens: !weakened.is_empty(),
    };
    let changes = patch
        .files
        .iter()
        .zip(classes)
        .zip(&differences)
        .zip(sightings)
        .map(|(((file, class), difference), directives)| Change {
            path: &file.path,
            renamed_from: file.renamed_from.as_deref(),
            fate: match (&file.old_blob, &file.new_blob) {
                (None, _) => Fate::Created,
                (_, None) => Fate::Deleted,
                _ => Fate::Edited,
            },
            class,
            adds: file.adds,
            dels: file.dels,
            fingerprint: difference.fingerprint,
            added: Hashes(&difference.added),
            removed: Hashes(&difference.removed),
            gained: Hashes(&difference.gained),
            lost: Hashes(&difference.lost),
            directives,
        });
    let hunks = patch.files.iter().flat_map(|file| &file.hunks);
    let deprecates = hunks
        .flat_map(|hunk| [&hunk.added, &hunk.removed])
        .chain([&patch.message])
        .any(|text| text.contains("eprecat"));
    facts::encode(
        &summary,
        &Details {
            author: &patch.author,
            body,
            deprecates,
            changes: changes.collect(),
            weakened,
        },
    )
}

/// Adds to `code_words` how much more or less often each identifier now occurs.
fn difference<'a>(
    file: &'a FileDiff,
    class: FileKind,
    code_words: &mut FxHashMap<&'a str, u32>,
) -> Difference {
    if class == FileKind::Gen || file_kind::is_changelog(&file.path) {
        return Difference::default();
    }
    if file.is_binary {
        let [old, new] = [&file.old_blob, &file.new_blob].map(|blob| {
            blob.as_ref()
                .map_or(0, |oid| crate::text::fast_hash(oid.as_str()))
        });
        return Difference {
            fingerprint: new.wrapping_sub(old),
            ..Difference::default()
        };
    }
    let signed = |most| {
        file.added()
            .take(most)
            .map(|line| (line, 1))
            .chain(file.removed().take(most).map(|line| (line, -1i32)))
    };
    let mut lines: Vec<((u64, u32), i32)> = signed(usize::MAX)
        .map(|(line, sign)| (facts::line_hash(line), sign))
        .collect();
    let fingerprint = lines.iter().fold(0u64, |sum, ((hash, _), sign)| {
        sum.wrapping_add(hash.wrapping_mul(i64::from(*sign).cast_unsigned()))
    });
    let lines = net(&mut lines);
    let side = |sign| {
        Hashes::pack(
            lines
                .iter()
                .filter(|((_, weight), net)| *weight > 0 && net.signum() == sign)
                .map(|((hash, weight), _)| Weighted::new(*hash, *weight)),
            MAX_LINES,
        )
    };

    let mut identifiers = FxHashMap::<&str, i32>::with_capacity_and_hasher(64, Default::default());
    for (line, sign) in signed(WORDED_LINES) {
        terms::identifiers(line).for_each(|word| *identifiers.entry(word).or_default() += sign);
    }
    identifiers.retain(|_, net| *net != 0);
    for (word, net) in identifiers.iter().filter(|(word, _)| word.len() > 1) {
        *code_words.entry(word).or_default() +=
            net.unsigned_abs().min(3) * if class.is_core() { 2 } else { 1 };
    }
    let most_words = if file.adds + file.dels <= SMALL_LINES {
        64
    } else {
        0
    };
    let words = |sign| {
        Hashes::pack(
            identifiers
                .iter()
                .filter(|(_, net)| most_words > 0 && net.signum() == sign)
                .map(|(word, _)| Weighted::new(crate::text::fast_hash(word), 1)),
            most_words,
        )
    };
    Difference {
        fingerprint,
        added: side(1),
        removed: side(-1),
        gained: words(1),
        lost: words(-1),
    }
}

/// The sum for each key, where that is not 0.
fn net<K: Ord + Copy>(signed: &mut [(K, i32)]) -> Vec<(K, i32)> {
    signed.sort_unstable_by_key(|(key, _)| *key);
    let sums = signed
        .chunk_by(|a, b| a.0 == b.0)
        .map(|run| (run[0].0, run.iter().map(|(_, sign)| sign).sum()));
    sums.filter(|(_, sum)| *sum != 0).collect()
}

fn terms(patch: &Patch, subject: &str, body: &str, code_words: FxHashMap<&str, u32>) -> Vec<u8> {
    let mut code_words: Vec<(&str, u32)> = code_words.into_iter().collect();
    code_words.sort_unstable_by_key(|&(word, count)| {
        (std::cmp::Reverse(count as usize * word.len().min(12)), word)
    });
    let paths = patch.files.iter().take(MAX_PATHS).map(|file| {
        file.path
            .rsplit_once('.')
            .map_or(file.path.as_str(), |(stem, _)| stem)
    });
    let mut once = Vec::new();
    paths
        .chain(
            code_words
                .iter()
                .take(MAX_CODE_WORDS)
                .map(|(word, _)| *word),
        )
        .for_each(|text| terms::add_terms(text, &mut once));
    once.sort_unstable();
    once.dedup();
    let prose = body
        .lines()
        .filter(|line| !line.contains("-by: "))
        .flat_map(terms::terms)
        .map(|term| (term, 2));
    let mut all: Vec<(u64, i32)> = terms::terms(subject)
        .into_iter()
        .map(|term| (term, 5))
        .chain(prose)
        .chain(once.into_iter().map(|term| (term, 2)))
        .collect();
    Hashes::pack(
        net(&mut all)
            .into_iter()
            .map(|(term, weight)| Weighted::new(term, weight.unsigned_abs())),
        usize::MAX,
    )
}
