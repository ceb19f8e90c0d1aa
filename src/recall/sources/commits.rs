//! The messages of the commits up to HEAD.
//!
//! They are kept in layers, each of which ends at a commit. After a commit, a checkout or a rebase,
//! the layers whose commits HEAD still has stay, and only the rest is read.

use super::{CatchUp, Origin, Sources};
use crate::error::Result;
use crate::git::{Commit, Oid, Repository};
use crate::history::MAX_WHOLE_COMMITS;
use crate::recall::document::{Document, Kind};
use crate::text;

const KEY: &str = "commits";

/// The first layer ends this far below HEAD, where branches seldom differ.
const BASE_DEPTH: usize = 200;
/// Past this many, all layers but the first are made one.
const MAX_LAYERS: usize = 30;
const MAX_MESSAGE_BYTES: usize = 8 << 10;

pub fn catch_up(sources: &Sources<'_>, run: &mut CatchUp<'_>) -> Result<()> {
    let Some(repository) = &sources.workspace.repository else {
        return Ok(());
    };
    let Some(Some(head)) = run.attempt(repository.head_commit()) else {
        return Ok(());
    };
    if !sources.request.wants(Kind::Commit) {
        // Git has the commits whatever we do, so the layers may wait for a query that wants them.
        run.take(KEY);
        return Ok(());
    }
    run.search(KEY, Origin::Commits);
    let stamp = text::fast_hash(head.as_str());
    if run.keep_if_current(KEY, stamp) {
        return Ok(());
    }
    let place = run
        .unclaimed
        .get(KEY)
        .map(|unit| unit.place.as_slice())
        .unwrap_or_default();
    let mut tips: Vec<Oid> = text::decode::lossy(place)
        .lines()
        .flat_map(str::parse)
        .collect();
    if tips.len() > MAX_LAYERS {
        tips.truncate(1);
    }
    // If HEAD has a layer's last commit, it has those of the layers below.
    tips.truncate(tips.partition_point(|tip| repository.contains(&head, tip)));
    let Some(new_layers) = run.attempt(read_layers(repository, &tips, head)) else {
        return Ok(());
    };

    let mut rewrite = run.rewrite(KEY, Kind::Commit)?;
    let mut place = String::new();
    let old_layers = tips.into_iter().map(|tip| Layer {
        tip,
        commits: Vec::new(),
    });
    for layer in old_layers.chain(new_layers) {
        // A layer is what its commit and the layers below it make it.
        place += &format!("{}\n", layer.tip);
        rewrite.add(text::fast_hash(&place), || {
            layer.commits.iter().map(document).collect()
        })?;
    }
    rewrite.finish(stamp, place.into_bytes())
}

struct Layer {
    tip: Oid,
    commits: Vec<Commit>,
}

/// The layers that lead from the last of `known` up to `head`.
fn read_layers(repository: &Repository, known: &[Oid], head: Oid) -> Result<Vec<Layer>> {
    let mut tips = Vec::new();
    if known.is_empty() {
        // A short history has no such commit.
        tips.extend(
            repository
                .commit_named(&format!("{head}~{BASE_DEPTH}"))
                .ok(),
        );
    }
    if known.last() != Some(&head) {
        tips.push(head);
    }
    let mut layers = Vec::new();
    let mut below = known.last().cloned();
    for tip in tips {
        let commits = repository.messages(&tip, below.as_ref(), MAX_WHOLE_COMMITS)?;
        below = Some(tip.clone());
        layers.push(Layer { tip, commits });
    }
    Ok(layers)
}

fn document(commit: &Commit) -> Document {
    let lines: Vec<&str> = commit
        .message
        .lines()
        .filter(|line| !is_trailer(line))
        .collect();
    let message = lines.join("\n");
    let message = text::quote::cut(&message, MAX_MESSAGE_BYTES);
    Document::of_text(
        commit.oid.to_string(),
        &commit.subject,
        &message,
        Some(commit.committed),
    )
}

/// Whether a line is like `Signed-off-by: …`, which says nothing about the change.
fn is_trailer(line: &str) -> bool {
    let name = line.split_once(": ").map_or("", |(name, _)| name);
    name.contains('-')
        && name.starts_with(char::is_uppercase)
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphabetic() || letter == '-')
}
