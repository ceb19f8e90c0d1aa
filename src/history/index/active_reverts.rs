//! The reverts that are not back at HEAD and are no housekeeping, with their files.
//!
//! A hook has no time to load the index, so these have a small cache of their own.

use serde::{Deserialize, Serialize};

use super::Index;
use crate::git::Oid;
use crate::history::detect::housekeeping::is_housekeeping;
use crate::history::detect::message;
use crate::history::detect::reverts::{Chain, Role, Status};
use crate::history::facts::records::Pos;
use crate::history::facts::tracked_files::FileId;
use crate::text::time::Timestamp;

/// This keeps the cache small when a revert takes out a whole folder.
const MAX_FILES: usize = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct ActiveRevert {
    /// The id and the time of the revert.
    pub sha: String,
    pub time: Timestamp,
    /// The subject of what was tried. It is redacted, as is the reason.
    pub subject: String,
    pub reason: String,
    pub partly: bool,
    /// Whether a message says that it was undone.
    pub is_stated: bool,
    /// The ids of its whole chain, as an annotation may be on any of them.
    pub commits: Vec<String>,
    pub files: Vec<RevertedFile>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RevertedFile {
    /// Its present name.
    pub path: String,
    /// How many commits have changed it since the revert.
    pub later_commits: u32,
}

#[derive(Serialize, Deserialize)]
pub struct CachedReverts {
    pub head: Oid,
    /// Whether older commits are still to be read.
    pub is_unfinished: bool,
    pub reverts: Vec<ActiveRevert>,
}

impl Index {
    /// The newest first.
    pub fn active_reverts(&self) -> Vec<ActiveRevert> {
        let commits_by_file = self.tables.files.commits_by_file();
        let chains = self.tables.chains.iter().rev();
        chains
            .filter(|chain| chain.status == Status::Reverted)
            .filter_map(|chain| self.active_revert(chain, &commits_by_file))
            .collect()
    }

    fn active_revert(&self, chain: &Chain, commits_by_file: &[Vec<Pos>]) -> Option<ActiveRevert> {
        let records = self.records();
        let revert = chain.last(Role::Reverted)?;
        if is_housekeeping(self.tried_subject(chain), self.subject(revert)) {
            return None;
        }
        let mut files = Vec::new();
        for undone in self.undone_files(chain, revert).into_iter().take(MAX_FILES) {
            for id in self.tables.files.with_later_split(undone, revert) {
                let newest_first = commits_by_file[id as usize].iter().rev();
                let later_commits = newest_first.take_while(|&&pos| pos > revert).count();
                files.push(RevertedFile {
                    path: self.tables.files.get(id).path.clone(),
                    later_commits: later_commits as u32,
                });
            }
        }
        let summary = records.summary(revert);
        Some(ActiveRevert {
            sha: summary.oid.to_owned(),
            time: Timestamp(summary.time),
            subject: self.tried_subject(chain).to_owned(),
            reason: self.reason(chain),
            partly: chain.is_partial,
            is_stated: chain.is_stated(records),
            commits: chain
                .commits()
                .map(|pos| records.summary(pos).oid.to_owned())
                .collect(),
            files,
        })
    }

    /// A revert may do other things too, so the files that were also tried count, if any are known.
    fn undone_files(&self, chain: &Chain, revert: Pos) -> Vec<FileId> {
        let files = &self.tables.files;
        let changed = files.changed_by(revert);
        let also_tried: Vec<FileId> = changed
            .iter()
            .copied()
            .filter(|id| {
                chain
                    .with_role(Role::Tried)
                    .any(|pos| files.changed_by(pos).contains(id))
            })
            .collect();
        if also_tried.is_empty() {
            changed.to_vec()
        } else {
            also_tried
        }
    }

    /// The subject of what a chain tried. Where that commit is unknown, its revert may quote it.
    pub fn tried_subject(&self, chain: &Chain) -> &str {
        let first = &chain.steps[0];
        let subject = self.subject(first.pos);
        if first.role == Role::Reverted {
            return message::quoted_subject(subject).unwrap_or(subject);
        }
        subject
    }
}
