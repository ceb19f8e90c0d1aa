//! What a revert's own message and patch say. A record has no room for this, and few commits are
//! reverts, so it is read from git once they are known.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::names::{self, Name};
use super::restored::RestoredLines;
use super::versions::VersionChanges;
use super::{housekeeping, reason};
use crate::error::Result;
use crate::git::{BinaryFiles, Patch, Repository};
use crate::history::detect::message;
use crate::history::detect::reverts::{CommitGraph, LinkedChain, Role};
use crate::parallel;
use crate::paths::file_kind::FileKind;
use crate::text::redact::redact;

/// Fewer commits than these are not worth another run of git.
const MIN_BATCH_COMMITS: usize = 20;
const MAX_BODY_BYTES: usize = 8 << 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RevertFacts {
    oid: String,
    /// With its secrets redacted. It is empty if none is given.
    pub reason: String,
    /// Whether its message says that the change has served its purpose, or was a slip.
    pub tidies_up: bool,
    pub names: Vec<Name>,
    pub restored: RestoredLines,
    pub versions: VersionChanges,
}

impl RevertFacts {
    fn of(patch: &Patch) -> Self {
        let text = redact(&patch.message);
        let message = message::split(&text);
        let body = &message.body[..message.body.floor_char_boundary(MAX_BODY_BYTES)];
        Self {
            oid: patch.oid.clone(),
            reason: reason::of_revert(&message.subject, body),
            tidies_up: housekeeping::says_it_tidies_up(&message.subject, body),
            names: names::removed_by(&patch.files, &message.subject),
            restored: RestoredLines::of(&patch.files),
            versions: VersionChanges::of(&patch.files),
        }
    }
}

/// For each chain, the facts of each of its reverts. Only those that are not `known` are read.
pub fn of_chains<'a>(
    repository: &Repository,
    graph: &CommitGraph<'_>,
    chains: &[LinkedChain],
    known: impl Iterator<Item = &'a RevertFacts>,
) -> Result<Vec<Vec<RevertFacts>>> {
    let mut by_id: HashMap<&str, &RevertFacts> =
        known.map(|facts| (facts.oid.as_str(), facts)).collect();
    let mut ids_by_chain = Vec::new();
    let mut unread = BTreeSet::new();
    for linked in chains {
        let mut ids = Vec::new();
        for revert in linked.chain.with_role(Role::Reverted) {
            let id = graph.records.summary(revert).oid;
            ids.push(id);
            if !by_id.contains_key(id) {
                unread.insert(revert);
            }
        }
        ids_by_chain.push(ids);
    }

    let unread = unread.into_iter().rev();
    let ids: Vec<&str> = unread.map(|pos| graph.records.summary(pos).oid).collect();
    let new_facts = read(repository, &ids)?;
    by_id.extend(new_facts.iter().map(|facts| (facts.oid.as_str(), facts)));

    let mut all = Vec::new();
    for ids in ids_by_chain {
        let found = ids.iter().filter_map(|id| by_id.get(id).copied());
        all.push(found.cloned().collect());
    }
    Ok(all)
}

fn read(repository: &Repository, ids: &[&str]) -> Result<Vec<RevertFacts>> {
    let batch_size = parallel::share_of(ids.len(), MIN_BATCH_COMMITS);
    let batches = parallel::map(ids.chunks(batch_size), |batch| {
        let mut facts = Vec::new();
        repository.patches(batch, BinaryFiles::WithoutLines, is_core, &mut |patch| {
            facts.push(RevertFacts::of(&patch));
        })?;
        Ok(facts)
    });
    let batches: Result<Vec<Vec<RevertFacts>>> = batches.into_iter().collect();
    Ok(batches?.concat())
}

fn is_core(path: &str) -> bool {
    FileKind::of(path).is_core()
}
