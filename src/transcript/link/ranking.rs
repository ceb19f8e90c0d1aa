//! Weighing the evidence for one session against that for the others.

use super::edits::EditOverlap;
use super::lines::Share;
use super::proof::Proof;
use crate::text;
use crate::text::time::Timestamp;

/// Writing any telling part of a commit earns this score.
const BASE_SCORE: f64 = 0.55;
/// Writing all of it adds this, which stays below every proof.
const MAX_BONUS: f64 = 0.3;
/// A session that gives way to the author scores this much less.
const STEP_DOWN: f64 = 0.05;

/// A command of a session's that made the commit.
#[derive(Clone, Copy)]
pub struct Committing {
    pub proof: Proof,
    pub time: Option<Timestamp>,
}

/// All that ties one session to a commit.
pub struct Findings {
    pub committing: Option<Committing>,
    pub overlap: Option<EditOverlap>,
    pub share: Share,
}

/// Why a session is linked to a commit.
pub struct Evidence {
    pub score: f64,
    pub reason: String,
    /// The times of the first and the last command or edit that it rests on.
    pub first_time: Option<Timestamp>,
    pub last_time: Option<Timestamp>,
}

impl Findings {
    /// The evidence as if there were no other session.
    fn evidence(&self) -> Option<Evidence> {
        if let Some(committing) = self.committing {
            return Some(Evidence {
                score: committing.proof.score(),
                reason: committing.proof.reason().to_owned(),
                first_time: committing.time,
                last_time: committing.time,
            });
        }
        let share = self.share;
        let by_lines = BASE_SCORE + MAX_BONUS * share.fraction();
        let wrote = format!(
            "wrote {} of its {}",
            share.written,
            text::count(share.total as u64, "line")
        );
        let Some(overlap) = &self.overlap else {
            return share.is_telling().then_some(Evidence {
                score: by_lines,
                reason: wrote,
                first_time: share.first_edit,
                last_time: share.last_edit,
            });
        };
        let mut evidence = Evidence {
            score: overlap.score(),
            reason: overlap.reason(),
            first_time: Some(overlap.last_edit),
            last_time: Some(overlap.last_edit),
        };
        if share.is_authors() || share.is_telling() {
            evidence.score = evidence.score.max(by_lines);
            evidence.reason += &format!(", and {wrote}");
            evidence.first_time = share.first_edit;
        }
        Some(evidence)
    }

    /// Whether the work was lying there to be committed. Lines that were written long before may
    /// have come back by a revert, which is then the committer's doing.
    pub fn is_fresh(&self) -> bool {
        self.committing.is_some() || self.overlap.is_some()
    }
}

/// The evidence for each session. The one that wrote the commit comes before one that ran it.
pub fn weigh(all: &[Findings]) -> Vec<Option<Evidence>> {
    let mut evidence: Vec<Option<Evidence>> = all.iter().map(Findings::evidence).collect();
    let authors = all
        .iter()
        .zip(&evidence)
        .filter_map(|(findings, evidence)| {
            findings
                .share
                .is_authors()
                .then_some((findings, evidence.as_ref()?.score))
        });
    let best = authors.max_by_key(|(findings, _)| (findings.is_fresh(), findings.share.written));
    let Some((author, author_score)) = best else {
        return evidence;
    };
    for (findings, slot) in all.iter().zip(&mut evidence) {
        let is_redundant = author.share.is_nearly_all()
            && author.is_fresh()
            && findings.share.written < author.share.written;
        if findings.committing.is_none() && (findings.share.written == 0 || is_redundant) {
            // Its edits were not what was committed, even if some lines are the same.
            *slot = None;
        } else if let Some(own) = slot
            && gives_way(findings, author)
        {
            own.score = own.score.min(author_score - STEP_DOWN);
            if findings.committing.is_some() {
                own.reason += ", but another session wrote it";
            }
        }
    }
    evidence
}

fn gives_way(findings: &Findings, author: &Findings) -> bool {
    let written = findings.share.written;
    if findings.committing.is_none() {
        return written < author.share.written || (author.is_fresh() && !findings.is_fresh());
    }
    author.is_fresh() && !findings.share.is_authors() && 2 * written < author.share.written
}
