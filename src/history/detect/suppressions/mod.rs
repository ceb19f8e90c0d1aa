//! Telling a new suppression from one that was moved or edited.

pub mod rules;

use std::collections::{HashMap, HashSet};

use self::rules::Directive;
use crate::error::Result;
use crate::git::{Object, Oid, Patch, Repository};
use crate::history::facts::{self, Record, Sighting, SightingKind, line_hash};
use crate::paths::file_kind::FileKind;
use crate::paths::language::{Language, Lexer};
use crate::text::decode;
use crate::text::terms::identifiers;

const MAX_FILE: u64 = 2 << 20;
/// A directive is compared with at most this many removed ones.
const MAX_COMPARED: usize = 200;

/// A file with new directives. Only the whole of it shows whether they lie in a string.
pub struct Doubt {
    record: usize,
    change: usize,
    blob: Oid,
}

struct Seen<'a> {
    file: usize,
    hunk: usize,
    directive: Directive<'a>,
    hash: u64,
    /// The names in the code that it is on.
    names: HashSet<String>,
}

/// Without a name to go by, the commonest languages of scripts are tried.
fn languages(path: &str) -> Vec<Language> {
    let is_script = !path.rsplit('/').next().unwrap_or(path).contains('.');
    let guesses = [Language::Python, Language::Shell, Language::Js]
        .into_iter()
        .filter(|_| is_script);
    Language::of(path).into_iter().chain(guesses).collect()
}

fn seen(patch: &Patch, added: bool) -> Vec<Seen<'_>> {
    let mut all = Vec::new();
    for (file, diff) in patch.files.iter().enumerate() {
        for language in languages(&diff.path)
            .into_iter()
            .filter(|_| FileKind::of(&diff.path).is_scanned())
        {
            for (hunk, text) in diff
                .hunks
                .iter()
                .map(|hunk| if added { &hunk.added } else { &hunk.removed })
                .enumerate()
                .filter(|(_, text)| rules::may_occur_in(text, language))
            {
                // A hunk may begin inside a string, so each line is read by itself.
                all.extend(
                    text.lines()
                        .filter(|line| rules::may_occur_in(line, language))
                        .flat_map(|line| {
                            rules::find(line, language, FileKind::of(&diff.path) == FileKind::Test)
                        })
                        .map(|directive| {
                            // A test is known by its title.
                            let title =
                                directive.line.split(['"', '\'', '`']).nth(1).filter(|_| {
                                    language == Language::Js && directive.idiom.skips_tests()
                                });
                            let names = identifiers(
                                title.unwrap_or(&Lexer::new(language).line(directive.line).code),
                            )
                            .map(str::to_owned)
                            .collect();
                            Seen {
                                file,
                                hunk,
                                hash: line_hash(directive.line).0,
                                directive,
                                names,
                            }
                        }),
                );
            }
        }
    }
    all
}

/// How surely `new` is `old` again, if it may be.
fn likeness(old: &Seen<'_>, new: &Seen<'_>) -> Option<usize> {
    let (is_same_file, shared) = (
        old.file == new.file,
        old.names.intersection(&new.names).count(),
    );
    let (is_same_hunk, fewer) = (
        is_same_file && old.hunk == new.hunk,
        old.names.len().min(new.names.len()),
    );
    let needed = if is_same_hunk {
        33
    } else if is_same_file {
        60
    } else {
        80
    };
    let percent = (100 * shared)
        .checked_div(fewer)
        .unwrap_or(if is_same_hunk { needed } else { 0 });
    // A narrower code, or another checker's spelling, on the same line is still the old suppression.
    let is_same_kind = old.directive.idiom.name == new.directive.idiom.name
        || (is_same_hunk && old.directive.idiom.skips_tests() == new.directive.idiom.skips_tests());
    (is_same_kind && percent >= needed).then_some(
        percent
            + 100 * usize::from(is_same_hunk)
            + 200 * usize::from(old.directive.idiom.name == new.directive.idiom.name),
    )
}

/// The sightings in each file of a commit.
pub fn sightings(patch: &Patch, record: usize, doubts: &mut Vec<Doubt>) -> Vec<Vec<Sighting>> {
    let (added, removed) = (seen(patch, true), seen(patch, false));
    let mut by_line: HashMap<(u64, &str), Vec<usize>> = HashMap::new();
    for (at, old) in removed.iter().enumerate().rev() {
        by_line
            .entry((old.hash, old.directive.idiom.name))
            .or_default()
            .push(at);
    }
    let mut earlier: Vec<Option<usize>> = added
        .iter()
        .map(|new| {
            by_line
                .get_mut(&(new.hash, new.directive.idiom.name))?
                .pop()
        })
        .collect();
    let mut unclaimed: Vec<usize> = by_line.into_values().flatten().collect();
    unclaimed.sort_unstable();
    for (new, earlier) in added
        .iter()
        .zip(&mut earlier)
        .filter(|(_, earlier)| earlier.is_none())
    {
        let near = unclaimed
            .partition_point(|&at| removed[at].file < new.file)
            .saturating_sub(MAX_COMPARED / 2);
        let candidates = unclaimed.iter().enumerate().skip(near).take(MAX_COMPARED);
        let best = candidates
            .filter_map(|(place, &at)| {
                Some((likeness(&removed[at], new)?, std::cmp::Reverse(place)))
            })
            .max();
        *earlier = best.map(|(_, place)| unclaimed.remove(place.0));
    }

    let mut files = vec![Vec::new(); patch.files.len()];
    let kinds = earlier.iter().map(|earlier| {
        earlier.map_or(SightingKind::New, |at| SightingKind::Kept(removed[at].hash))
    });
    for (seen, kind) in added.iter().zip(kinds).chain(
        unclaimed
            .iter()
            .map(|&at| (&removed[at], SightingKind::Dropped)),
    ) {
        files[seen.file].push(Sighting {
            idiom: seen.directive.idiom.name.to_owned(),
            line: seen.hash,
            kind,
        });
    }
    let with_new = files.iter().enumerate().filter(|(_, sightings)| {
        sightings
            .iter()
            .any(|sighting| sighting.kind == SightingKind::New)
    });
    doubts.extend(with_new.filter_map(|(change, _)| {
        Some(Doubt {
            record,
            change,
            blob: patch.files[change].new_blob.clone()?,
        })
    }));
    files
}

/// Takes the new sightings that are not working directives out of their records.
pub fn confirm(repository: &Repository, doubts: &[Doubt], records: &mut [Vec<u8>]) -> Result<()> {
    let blobs: Vec<String> = doubts.iter().map(|doubt| doubt.blob.to_string()).collect();
    repository.objects(&blobs, MAX_FILE, &mut |at, object| {
        let (Doubt { record, change, .. }, Object::Found(contents)) = (&doubts[at], object) else {
            return;
        };
        let (mut summary, mut details) = (
            Record(&records[*record]).summary(),
            Record(&records[*record]).details(),
        );
        let (text, file) = (decode::text(contents), &mut details.changes[*change]);
        let working = Language::of_file(file.path, &text)
            .map(|language| rules::find(&text, language, file.class == FileKind::Test))
            .unwrap_or_default();
        let working: HashSet<(u64, &str)> = working
            .iter()
            .map(|directive| (line_hash(directive.line).0, directive.idiom.name))
            .collect();
        let before = file.directives.len();
        file.directives.retain(|sighting| {
            sighting.kind != SightingKind::New
                || working.contains(&(sighting.line, &sighting.idiom))
        });
        if file.directives.len() < before {
            summary.suppresses = details
                .changes
                .iter()
                .flat_map(|change| &change.directives)
                .any(|sighting| sighting.kind == SightingKind::New);
            records[*record] = facts::encode(&summary, &details);
        }
    })
}
