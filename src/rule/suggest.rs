//! Finding the instructions that the user has typed in several sessions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Rule;
use crate::hosts::common::payload::QUESTION_LABEL;
use crate::job::JobName;
use crate::text::instructions::{self, Force};
use crate::text::{pieces, redact, sentences};

/// A longer prompt is a plan or a template, whose sentences nobody types again.
const MAX_TYPED_BYTES: usize = 2000;
const MAX_RULE_BYTES: usize = 300;
const MIN_SESSIONS: usize = 2;
/// Two sentences say the same if they share this much of all their terms.
const MIN_SHARED_PERCENT: usize = 60;

#[derive(Serialize)]
pub struct Suggestion {
    pub text: String,
    /// In how many sessions the user typed it.
    pub sessions: usize,
}

/// What a sentence says, whatever its wording.
struct Meaning {
    terms: Vec<u64>,
    forbids: bool,
}

/// Sentences that say the same.
struct Repeat {
    meaning: Meaning,
    /// The wording that sounds most like a rule.
    text: String,
    force: Force,
    /// The transcripts that have it, by the job of their sessions. A job that has it as a pin is
    /// here too, perhaps with none.
    transcripts_by_job: BTreeMap<JobName, BTreeSet<String>>,
}

#[derive(Default)]
pub struct Repeats {
    all: Vec<Repeat>,
    /// Indexes into `all`.
    by_term: FxHashMap<u64, Vec<usize>>,
}

impl Meaning {
    fn of(sentence: &str) -> Self {
        Self {
            terms: instructions::subject_terms(sentence),
            forbids: instructions::forbids(sentence),
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = self
            .terms
            .iter()
            .filter(|term| other.terms.contains(term))
            .count();
        let all = self.terms.len() + other.terms.len() - shared;
        self.forbids == other.forbids && shared > 0 && shared * 100 >= all * MIN_SHARED_PERCENT
    }
}

impl Repeats {
    /// Adds a prompt from the transcript of a session that worked on `job`, or else from its pins.
    pub fn add(&mut self, prompt: &str, job: &JobName, transcript: Option<&str>) {
        if prompt.starts_with(QUESTION_LABEL) || instructions::stated_rule(prompt).is_some() {
            return;
        }
        let mut typed = pieces::of(prompt);
        typed.retain(|piece| !piece.is_pasted);
        if typed.iter().map(|piece| piece.span.len()).sum::<usize>() > MAX_TYPED_BYTES {
            return;
        }
        for piece in typed {
            let sentence = sentences::without_bullet(&prompt[piece.span]);
            let force = instructions::judge(sentence).force;
            let is_rule = [Force::Firm, Force::Lasting].contains(&force);
            if !is_rule || sentence.len() > MAX_RULE_BYTES || redact::has_secret(sentence) {
                continue;
            }
            let repeat = self.repeat_of(sentence, force);
            let transcripts = repeat.transcripts_by_job.entry(job.clone()).or_default();
            transcripts.extend(transcript.map(str::to_owned));
        }
    }

    fn repeat_of(&mut self, sentence: &str, force: Force) -> &mut Repeat {
        let meaning = Meaning::of(sentence);
        let lists = meaning
            .terms
            .iter()
            .filter_map(|term| self.by_term.get(term));
        let mut sharing = lists.flatten().copied();
        if let Some(index) = sharing.find(|&index| self.all[index].meaning.is_like(&meaning)) {
            let repeat = &mut self.all[index];
            if (force, Reverse(sentence.len())) > (repeat.force, Reverse(repeat.text.len())) {
                repeat.force = force;
                sentence.clone_into(&mut repeat.text);
            }
            return repeat;
        }
        let index = self.all.len();
        for term in &meaning.terms {
            self.by_term.entry(*term).or_default().push(index);
        }
        self.all.push(Repeat {
            meaning,
            text: sentence.to_owned(),
            force,
            transcripts_by_job: BTreeMap::new(),
        });
        &mut self.all[index]
    }

    /// What was typed in several sessions and is none of `rules`, the most often typed first.
    pub fn suggestions(self, rules: &[Rule]) -> Vec<Suggestion> {
        let ruled = rules.iter().flat_map(|rule| sentences::of(&rule.text));
        let ruled: Vec<Meaning> = ruled.map(Meaning::of).collect();
        let mut suggestions = Vec::new();
        for repeat in self.all {
            let counts = repeat
                .transcripts_by_job
                .values()
                .map(|ids| ids.len().max(1));
            let sessions = counts.sum();
            if sessions >= MIN_SESSIONS && !ruled.iter().any(|rule| rule.is_like(&repeat.meaning)) {
                let text = repeat.text;
                suggestions.push(Suggestion { text, sessions });
            }
        }
        suggestions.sort_by_key(|suggestion| Reverse(suggestion.sessions));
        suggestions
    }
}
