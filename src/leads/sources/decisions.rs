//! Commits that turned away from what the task is about, without reverting any one change.

use crate::error::Result;
use crate::history::annotations::Annotations;
use crate::history::query::commit_row::SHORT_ID;
use crate::history::query::search::Decision;
use crate::leads::brief_context::BriefContext;
use crate::leads::lead::{Gathered, Lead, LeadKind, SUBJECT_BYTES};
use crate::leads::rank;
use crate::recall::Place;
use crate::text::safe;
use crate::worklog::show;

/// Most of these fail the check of their subjects.
const MAX_CANDIDATES: usize = 20;
const MAX_SHOWN_PATHS: usize = 1;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let Some(history) = brief.history else {
        return Ok(());
    };
    if brief.focus.words.is_empty() {
        return Ok(());
    }
    // The source of reverts reports notes that cannot be read.
    let annotations = Annotations::load(&history.repository).unwrap_or_default();
    let plan = brief.focus.words.join(" ");
    for decision in history.decisions(&plan, MAX_CANDIDATES, &annotations) {
        let mut files = decision.files.iter();
        let is_in_focus = files.any(|path| brief.focus.path_relevance(path).is_some());
        let found = brief.focus.count_words_in(decision.subject);
        let total = brief.focus.words.len();
        if let Some(score) = rank::decision(decision.strength, found, total, is_in_focus) {
            gathered.leads.push(lead(&decision, score));
        }
    }
    Ok(())
}

fn lead(decision: &Decision<'_>, score: f32) -> Lead {
    let paths = show::some_of(&decision.files, MAX_SHOWN_PATHS);
    let subject = safe::quoted(decision.subject, SUBJECT_BYTES);
    Lead {
        kind: LeadKind::Decision,
        time: Some(decision.time),
        source: "git".to_owned(),
        text: format!("{paths}: {subject}"),
        stale: false,
        more: format!("git show {:.SHORT_ID$}", decision.sha),
        place: Place::Commit(decision.sha.to_string()),
        score,
    }
}
