//! The files that a revert is about, as against those that it only brushed.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::history::detect::reverts::{Chain, CommitGraph, Role};
use crate::history::facts::FileChange;
use crate::history::facts::tracked_files::FileId;
use crate::paths::file_kind::{self, FileKind};
use crate::paths::file_name;
use crate::paths::language::Language;
use crate::text::terms;

/// A file is at the heart if it has this much of the weight that the main file has.
const MIN_PERCENT_OF_MAIN: u32 = 30;
/// A file of a lesser kind is there too if it has this many times the weight of all the main kind.
const OUTWEIGHING_FACTOR: u32 = 2;
/// This keeps the cache small when a revert takes out a whole folder.
const MAX_FILES: usize = 200;

/// From the files that say most about a change to those that say least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    Code,
    /// A source file in no language that we know, which may as well be a list of words.
    OtherSource,
    Sample,
    Config,
    Test,
    Doc,
    Bookkeeping,
}

impl Tier {
    fn of(path: &str, kind: FileKind) -> Self {
        match kind {
            _ if file_kind::is_bookkeeping(path) || is_word_list(path) => Self::Bookkeeping,
            FileKind::Src if file_kind::is_sample(path) => Self::Sample,
            FileKind::Src if Language::of(path).is_some() => Self::Code,
            FileKind::Src => Self::OtherSource,
            FileKind::Config => Self::Config,
            FileKind::Test => Self::Test,
            FileKind::Doc => Self::Doc,
            FileKind::Gen => Self::Bookkeeping,
        }
    }
}

struct Candidate<'a> {
    file: FileId,
    path: &'a str,
    tier: Tier,
    weight: u32,
}

/// The main file comes first.
pub fn files(graph: &CommitGraph<'_>, chain: &Chain) -> Vec<FileId> {
    let mut candidates = undone_files(graph, chain);
    candidates.sort_by_key(|candidate| (candidate.tier, Reverse(candidate.weight)));
    candidates.truncate(MAX_FILES);
    let said = terms::terms(graph.subject(chain.main));
    let mut heart = most_changed(&candidates, &said);

    // A feature is often a new file, which went with the revert, and a line or two that call it.
    // Those lines are then where an agent would begin to try it again.
    if heart.iter().all(|&file| !graph.files.get(file).exists) {
        candidates.retain(|it| graph.files.get(it.file).exists && it.tier <= Tier::Config);
        heart.splice(..0, most_changed(&candidates, &said));
    }
    heart
}

/// An update of a dependency is about its manifest, whatever code had to follow it.
pub fn add_manifests(graph: &CommitGraph<'_>, chain: &mut Chain) {
    for candidate in undone_files(graph, chain).into_iter().take(MAX_FILES) {
        if candidate.tier == Tier::Config && !chain.heart.contains(&candidate.file) {
            chain.heart.push(candidate.file);
        }
    }
}

/// `candidates` are sorted, and `said` are the terms of the attempt's subject.
fn most_changed(candidates: &[Candidate<'_>], said: &[u64]) -> Vec<FileId> {
    let Some(main) = candidates.first() else {
        return Vec::new();
    };
    let main_tier = candidates.iter().filter(|it| it.tier == main.tier);
    let main_tier_weight: u32 = main_tier.map(|it| it.weight).sum();
    let mut heart = Vec::new();
    for candidate in candidates {
        let is_at_heart = if candidate.tier == main.tier {
            100 * candidate.weight >= MIN_PERCENT_OF_MAIN * main.weight
                || is_named(candidate.path, said)
        } else {
            // A style sheet or a setting may be what a small change to the code beside it is for.
            matches!(candidate.tier, Tier::OtherSource | Tier::Config)
                && candidate.weight > OUTWEIGHING_FACTOR * main_tier_weight
        };
        if is_at_heart {
            heart.push(candidate.file);
        }
    }
    heart
}

/// A revert may do other things too, so the files that were also tried count, if any are known.
fn undone_files<'a>(graph: &CommitGraph<'a>, chain: &Chain) -> Vec<Candidate<'a>> {
    let mut tried_weights: HashMap<FileId, u32> = HashMap::new();
    for tried in chain.with_role(Role::Tried) {
        for tracked in graph.tracked_changes(tried) {
            *tried_weights.entry(tracked.file).or_default() += weight(&tracked.change);
        }
    }
    let mut changes = graph.tracked_changes(chain.last(Role::Reverted).unwrap_or_default());
    if changes
        .iter()
        .any(|it| tried_weights.contains_key(&it.file))
    {
        changes.retain(|it| tried_weights.contains_key(&it.file));
    }
    let mut candidates = Vec::new();
    for tracked in changes {
        let path = graph.files.get(tracked.file).path.as_str();
        let tried_weight = tried_weights.get(&tracked.file).copied();
        candidates.push(Candidate {
            file: tracked.file,
            path,
            tier: Tier::of(path, tracked.change.kind),
            weight: weight(&tracked.change).min(tried_weight.unwrap_or(u32::MAX)),
        });
    }
    candidates
}

fn weight(change: &FileChange<'_>) -> u32 {
    change.added_lines.total_weight() + change.removed_lines.total_weight()
}

/// Whether a subject has every word of a file's name.
fn is_named(path: &str, said: &[u64]) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let words = terms::terms(&stem.replace('_', " "));
    !words.is_empty() && words.iter().all(|word| said.contains(word))
}

fn is_word_list(path: &str) -> bool {
    const MARKS: &[&str] = &["word", ".dic", "dictionary", "spell"];

    let name = file_name(path).to_ascii_lowercase();
    MARKS.iter().any(|mark| name.contains(mark)) && Language::of(path).is_none()
}
