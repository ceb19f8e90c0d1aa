//! Ranking chains and commits against a plan: by their words, then by their files and outcome.

mod answer;
mod decisions;
mod finding;
mod scorer;

use std::collections::BTreeSet;

pub use self::answer::Answer;
pub use self::decisions::Decision;
pub use self::finding::{Caveat, Finding};
use self::scorer::{MAX_PLAN_WORDS, Scorer};
use super::filter::MatchedFiles;
use crate::error::{Error, Result};
use crate::history::annotations::Annotations;
use crate::history::detect::reverts::{Chain, Standing};
use crate::history::facts::records::Pos;
use crate::history::{History, Status};
use crate::text::{self, budget, terms};

/// A search is for what went wrong before, so chains outrank the commits that simply landed.
const REVERTED_FACTOR: f32 = 2.0;
const RELANDED_FACTOR: f32 = 1.7;
const SAME_FILE_FACTOR: f32 = 2.0;
const OTHER_FILE_FACTOR: f32 = 0.7;
/// What was undone in the very file is worth a look, even if it shares no word with the plan.
const SAME_FILE_CHAIN_BONUS: f32 = 1.5;
/// What scores no more than this fraction of the best is noise.
const MIN_FRACTION_OF_BEST: f32 = 0.2;
const MAX_ECHOED_PLAN_BYTES: usize = 400;

struct Ranked<'a> {
    score: f32,
    /// The commit, or the first of the chain.
    pos: Pos,
    chain: Option<&'a Chain>,
}

/// How some commits stand to the files that a plan is about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FileOverlap {
    Unknown,
    Same,
    Other,
}

impl FileOverlap {
    fn factor(self) -> f32 {
        match self {
            Self::Unknown => 1.0,
            Self::Same => SAME_FILE_FACTOR,
            Self::Other => OTHER_FILE_FACTOR,
        }
    }
}

impl History {
    pub fn search(
        &self,
        plan: &str,
        files: &MatchedFiles,
        limit: usize,
        annotations: &Annotations,
    ) -> Result<Answer<'_>> {
        let words = distinct_words(plan);
        if words.is_empty() && files.is_unrestricted() {
            return Err(Error::invalid("the text has no word to search for")
                .with_hint("say what you plan to do, or name a file")
                .with_flag_hint("say what you plan to do, or give --file"));
        }
        let ranked = self.rank(&Scorer::new(self, &words, annotations), files);
        let findings = ranked.iter().take(limit).map(|found| match found.chain {
            Some(chain) => self.chain_finding(chain, annotations),
            None => self.commit_finding(found.pos, annotations),
        });

        let mut warnings = files.warnings.clone();
        warnings.extend(self.notices());
        if let Some(warning) = annotations.warning() {
            warnings.push(warning);
        }
        Ok(Answer {
            findings: findings.collect(),
            more: ranked.len().saturating_sub(limit),
            warnings,
            scope: self.describe_scope(&words),
        })
    }

    /// The chains that changed one of `files`. With a text, only those that have some of its words
    /// or a commit with that id, and the best first.
    pub fn search_chains(
        &self,
        text: &str,
        files: &MatchedFiles,
        annotations: &Annotations,
    ) -> Vec<Finding<'_>> {
        /// Fewer hex digits than these are more likely a word than a commit's id.
        const MIN_ID_DIGITS: usize = 6;

        let text = text.trim();
        let scorer = Scorer::new(self, &distinct_words(text), annotations);
        let mut ranked = Vec::new();
        for chain in self.chains() {
            if !files.is_unrestricted() && !chain.commits().any(|pos| self.touches(pos, files)) {
                continue;
            }
            let mut ids = chain.commits().map(|pos| self.records().summary(pos).oid);
            let is_named = text.len() >= MIN_ID_DIGITS && ids.any(|id| id.starts_with(text));
            let score = if text.is_empty() || is_named {
                f32::MAX
            } else {
                scorer.score(chain.commits())
            };
            ranked.push((score, chain));
        }
        let best = ranked.iter().map(|(score, _)| *score).fold(0.0, f32::max);
        ranked.retain(|(score, _)| *score > MIN_FRACTION_OF_BEST * best);
        ranked.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        let chains = ranked.into_iter().map(|(_, chain)| chain);
        chains
            .map(|chain| self.chain_finding(chain, annotations))
            .collect()
    }

    /// The best first, and of equally good ones the newest.
    fn rank(&self, scorer: &Scorer<'_>, files: &MatchedFiles) -> Vec<Ranked<'_>> {
        let mut ranked = Vec::new();
        for chain in self.chains() {
            let overlap = self.overlap(chain.commits(), files);
            let mut score = scorer.score(chain.commits());
            if overlap == FileOverlap::Same {
                score += SAME_FILE_CHAIN_BONUS;
            }
            let outcome_factor = match chain.status {
                Status::Relanded if chain.standing != Standing::Overtaken => RELANDED_FACTOR,
                _ => REVERTED_FACTOR,
            };
            ranked.push(Ranked {
                score: score * outcome_factor * overlap.factor(),
                pos: chain.steps[0].pos,
                chain: Some(chain),
            });
        }
        for &pos in &scorer.candidates {
            if self.chains_of(pos).next().is_none() {
                let score = scorer.score([pos]) * self.overlap([pos], files).factor();
                ranked.push(Ranked {
                    score,
                    pos,
                    chain: None,
                });
            }
        }
        let best = ranked.iter().map(|found| found.score).fold(0.0, f32::max);
        ranked.retain(|found| found.score > MIN_FRACTION_OF_BEST * best);
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.pos.cmp(&a.pos)));
        ranked
    }

    fn overlap(&self, commits: impl IntoIterator<Item = Pos>, files: &MatchedFiles) -> FileOverlap {
        // A value that matches nothing may be mistyped, so the files are then no guide.
        if files.is_unrestricted() || !files.warnings.is_empty() {
            FileOverlap::Unknown
        } else if commits.into_iter().any(|pos| self.touches(pos, files)) {
            FileOverlap::Same
        } else {
            FileOverlap::Other
        }
    }

    fn describe_scope(&self, words: &[String]) -> String {
        let commits = text::count(self.commits.len() as u64, "commit");
        let reverts = text::count(self.chains().len() as u64, "revert");
        let words = words.join(" ");
        let words = budget::cut(&words, MAX_ECHOED_PLAN_BYTES);
        format!(
            "Searched the messages, identifiers and paths of {commits} with {reverts} for: {words}."
        )
    }
}

/// The words of a plan. Of several with one stem, only the first is kept.
fn distinct_words(plan: &str) -> Vec<String> {
    let mut stems = BTreeSet::new();
    let mut words = Vec::new();
    for word in terms::identifiers(plan).flat_map(terms::words) {
        if stems.insert(terms::term(&word)) {
            words.push(word);
        }
        if words.len() == MAX_PLAN_WORDS {
            break;
        }
    }
    words
}
