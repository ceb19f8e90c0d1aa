//! The reverts that are not back at HEAD and are no housekeeping, with their files.
//!
//! A hook has no time to load the index, so these have a small cache of their own.

use serde::{Deserialize, Serialize};

use super::Index;
use crate::git::Oid;
use crate::history::detect::message;
use crate::history::detect::reverts::{Chain, Role, Standing, Status};
use crate::history::facts::RevertSignal;
use crate::history::facts::records::Pos;
use crate::text::time::Timestamp;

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
    /// Those at its heart, the main one first.
    pub files: Vec<RevertedFile>,
    /// The revert's own subject, if that says more than that it is a revert.
    pub own_subject: Option<String>,
    /// Whether the change may be back in other code.
    pub is_doubtful: bool,
    /// The commit that may have brought it back, or without a doubt, that offers it as an option.
    pub later: Option<LaterCommit>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LaterCommit {
    pub sha: String,
    pub subject: String,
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
        let commits_by_file = self.tables.links.files.commits_by_file();
        let chains = self.tables.links.chains.iter().rev();
        chains
            .filter(|chain| chain.status == Status::Reverted)
            .filter_map(|chain| self.active_revert(chain, &commits_by_file))
            .collect()
    }

    fn active_revert(&self, chain: &Chain, commits_by_file: &[Vec<Pos>]) -> Option<ActiveRevert> {
        let records = self.records();
        let revert = chain.last(Role::Reverted)?;
        if chain.standing == Standing::Housekeeping {
            return None;
        }
        let mut files = Vec::new();
        for &undone in &chain.heart {
            for id in self.tables.links.files.with_later_split(undone, revert) {
                let newest_first = commits_by_file[id as usize].iter().rev();
                let later_commits = newest_first.take_while(|&&pos| pos > revert).count();
                files.push(RevertedFile {
                    path: self.tables.links.files.get(id).path.clone(),
                    later_commits: later_commits as u32,
                });
            }
        }
        let summary = records.summary(revert);
        let own_subject = self.subject(revert);
        let says_more = chain.knows_tried()
            && summary.signal < RevertSignal::Imperative
            && !chain
                .reason
                .contains(message::without_pull_request(own_subject));
        let later = chain.standing.later_commit().map(|pos| LaterCommit {
            sha: records.summary(pos).oid.to_owned(),
            subject: self.subject(pos).to_owned(),
        });
        Some(ActiveRevert {
            sha: summary.oid.to_owned(),
            time: Timestamp(summary.time),
            subject: self.tried_subject(chain).to_owned(),
            reason: chain.reason.clone(),
            partly: chain.is_partial,
            is_stated: chain.is_stated(records),
            commits: chain
                .commits()
                .map(|pos| records.summary(pos).oid.to_owned())
                .collect(),
            files,
            own_subject: says_more.then(|| own_subject.to_owned()),
            is_doubtful: matches!(chain.standing, Standing::Doubtful(_)),
            later,
        })
    }

    pub fn tried_subject(&self, chain: &Chain) -> &str {
        chain.tried_subject(self.subject(chain.main))
    }
}
