//! Following files through renames. A lineage is one file under all the names that it has had.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Fate;
use crate::git::Oid;
use crate::history::index::{Pos, Records};

pub type LineageId = u32;

/// A name that comes back this soon after a rename belongs to a part of the same file.
const SPLIT_COMMITS: Pos = 20;

#[derive(Serialize, Deserialize)]
pub struct Lineage {
    /// Its path at HEAD, or its last one.
    pub path: String,
    pub former: Vec<String>,
    pub exists: bool,
    /// If it was split: the file that took over its old name, and from which commit on they are two.
    pub heir: Option<(LineageId, Pos)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Lineages {
    pub all: Vec<Lineage>,
    /// The lineage of each change of each commit, and where each commit's end.
    of_changes: Vec<LineageId>,
    ends: Vec<u32>,
}

impl Lineage {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.path]
            .into_iter()
            .chain(&self.former)
            .map(String::as_str)
    }
}

impl Lineages {
    /// In the order of the commit's changes.
    pub fn of(&self, pos: Pos) -> &[LineageId] {
        let start = pos
            .checked_sub(1)
            .map_or(0, |before| self.ends[before as usize]);
        &self.of_changes[start as usize..self.ends[pos as usize] as usize]
    }

    /// For each lineage, the commits that change it.
    pub fn touching(&self) -> Vec<Vec<Pos>> {
        let mut touching = vec![Vec::new(); self.all.len()];
        (0..self.ends.len() as Pos).for_each(|pos| {
            self.of(pos)
                .iter()
                .for_each(|&id| touching[id as usize].push(pos))
        });
        touching
    }

    pub fn get(&self, id: LineageId) -> &Lineage {
        &self.all[id as usize]
    }

    /// The lineage, and the file that was split off it after `pos`.
    pub fn with_heir(&self, id: LineageId, pos: Pos) -> impl Iterator<Item = LineageId> {
        self.get(id)
            .heir
            .filter(|(_, from)| pos < *from)
            .map(|(heir, _)| heir)
            .into_iter()
            .chain([id])
    }

    pub fn trace(records: Records<'_>, at_head: &[(String, Oid)]) -> Self {
        // A name stays known after a rename, as a parallel branch may still edit the file under it.
        let (mut traced, mut by_name, mut names) = (
            Self::default(),
            HashMap::<&str, usize>::new(),
            Vec::<Vec<&str>>::new(),
        );
        let (mut renamed_at, mut heirs) = (HashMap::new(), HashMap::new());
        for pos in records.positions() {
            let changes = records.changes(pos);
            let ids: Vec<Option<usize>> = changes
                .iter()
                .map(|change| {
                    by_name
                        .get(change.renamed_from.unwrap_or(change.path))
                        .copied()
                })
                .collect();
            for (change, former) in changes.iter().zip(ids) {
                let is_name_reused = |&id: &usize| {
                    change.fate == Fate::Created && names[id].last() != Some(&change.path)
                };
                let known = former.filter(|id| !is_name_reused(id));
                let id = known.unwrap_or_else(|| {
                    names.push(vec![change.renamed_from.unwrap_or(change.path)]);
                    names.len() - 1
                });
                let is_split = |former: &usize| {
                    known.is_none()
                        && renamed_at
                            .get(former)
                            .is_some_and(|&at| pos <= at + SPLIT_COMMITS)
                };
                heirs.extend(
                    former
                        .filter(is_split)
                        .map(|former| (former, (id as LineageId, pos))),
                );
                if change.renamed_from.is_some() {
                    renamed_at.insert(id, pos);
                    names[id].retain(|name| *name != change.path);
                    names[id].push(change.path);
                }
                if known.is_none() || change.renamed_from.is_some() {
                    by_name.insert(change.path, id);
                }
                traced.of_changes.push(id as LineageId);
            }
            traced.ends.push(traced.of_changes.len() as u32);
        }
        for (id, mut names) in names.into_iter().enumerate() {
            let is_current =
                |name: &&str| by_name.get(name) == Some(&id) && blob_of(at_head, name).is_some();
            let current = names.iter().rposition(is_current);
            let path = names.remove(current.unwrap_or(names.len() - 1)).to_owned();
            traced.all.push(Lineage {
                path,
                former: names.into_iter().map(str::to_owned).collect(),
                exists: current.is_some(),
                heir: heirs.remove(&id),
            });
        }
        traced
    }
}

pub fn blob_of<'a>(files: &'a [(String, Oid)], path: &str) -> Option<&'a Oid> {
    files
        .binary_search_by(|(name, _)| name.as_str().cmp(path))
        .ok()
        .map(|at| &files[at].1)
}
