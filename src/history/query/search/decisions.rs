//! The commits among a search's results whose subjects turn away from something.

use super::distinct_words;
use super::scorer::Scorer;
use crate::history::annotations::Annotations;
use crate::history::detect::standing::is_decision;
use crate::history::facts::records::Pos;
use crate::history::{History, Status};
use crate::text::time::Timestamp;

/// A commit that scores less than this fraction of the best is about something else.
const MIN_STRENGTH: f32 = 0.55;

pub struct Decision<'a> {
    pub sha: &'a str,
    pub time: Timestamp,
    pub subject: &'a str,
    /// By their present names, with source files first.
    pub files: Vec<&'a str>,
    /// Its score, as a fraction of that of the best commit of any kind.
    pub strength: f32,
}

struct Scored {
    pos: Pos,
    score: f32,
}

impl History {
    /// The best first, and of equally good ones the newest.
    pub fn decisions(
        &self,
        plan: &str,
        limit: usize,
        annotations: &Annotations,
    ) -> Vec<Decision<'_>> {
        let scorer = Scorer::new(self, &distinct_words(plan), annotations);
        let mut ranked = Vec::new();
        for &pos in &scorer.candidates {
            let score = scorer.score([pos]);
            ranked.push(Scored { pos, score });
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        let best = ranked.first().map_or(0.0, |first| first.score);

        let mut decisions = Vec::new();
        for Scored { pos, score } in ranked {
            if score <= MIN_STRENGTH * best || decisions.len() == limit {
                break;
            }
            let summary = self.records().summary(pos);
            if is_decision(summary.raw_subject) && self.stands_by_itself(pos) {
                decisions.push(Decision {
                    sha: summary.oid,
                    time: Timestamp(summary.time),
                    subject: self.index.subject(pos),
                    files: self.present_paths(pos, &[]),
                    strength: score / best,
                });
            }
        }
        decisions
    }

    /// Whether a commit changed the program, and neither was undone nor is told as a revert.
    fn stands_by_itself(&self, pos: Pos) -> bool {
        let changes = self.records().changes(pos);
        let mut chains = self.chains_of(pos);
        changes.iter().any(|change| change.kind.is_core())
            && chains.all(|chain| chain.status == Status::Relanded && chain.ends_with(pos))
    }
}
