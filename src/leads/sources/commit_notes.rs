//! Notes on why commits were made.

use crate::error::Result;
use crate::git::Repository;
use crate::history::query::commit_row::SHORT_ID;
use crate::knowledge::{self, CommitNote, FoundNotes, NoteQuery};
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::command_word;
use crate::leads::lead::{Gathered, Lead, LeadKind, SUBJECT_BYTES, TEXT_BYTES};
use crate::leads::rank;
use crate::recall::Place;
use crate::text::quote;

const MAX_PROBLEMS: usize = 2;
/// The paths go on git's command line, which has a limit.
const MAX_PATHS_FOR_GIT: usize = 200;
/// This much of a subject is enough to find its note again.
const QUERY_BYTES: usize = 40;

struct ScoredNote {
    note: CommitNote,
    score: f32,
}

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let Some(repository) = &brief.worklog.workspace.repository else {
        return Ok(());
    };
    let settings = gathered
        .carry_on("settings", brief.context.settings())
        .unwrap_or_default();
    let FoundNotes { notes, problems } = knowledge::find(
        brief.store,
        Some(repository),
        &settings.knowledge,
        &NoteQuery::default(),
        brief.context.env,
    )?;
    gathered
        .notices
        .extend(problems.into_iter().take(MAX_PROBLEMS));

    let mut relevant = Vec::new();
    for note in notes {
        let text = format!("{} {}", note.subject, gist(&note));
        if let Some(relevance) = brief.focus.relevance(&note.files_changed, &text) {
            let score = rank::COMMIT_NOTE * relevance * brief.freshness(note.time());
            relevant.push(ScoredNote { note, score });
        }
    }
    // Telling whether a note is stale starts git, so only those that may make the page are worded.
    relevant.sort_by(|a, b| b.score.total_cmp(&a.score));
    let passed_over = relevant.len().saturating_sub(brief.max_per_kind);
    gathered
        .passed_over
        .insert(LeadKind::CommitNote, passed_over);
    for scored in relevant.iter().take(brief.max_per_kind) {
        gathered.leads.push(lead(brief, repository, scored));
    }
    Ok(())
}

/// A note's words, without its headings.
fn gist(note: &CommitNote) -> String {
    let mut lines = Vec::new();
    for line in note.body.lines() {
        let line = line.trim().trim_start_matches("- ");
        if !line.is_empty() && !line.starts_with('#') && line != "Nothing recorded." {
            lines.push(line);
        }
    }
    lines.join(" | ")
}

fn is_stale(brief: &BriefContext<'_>, repository: &Repository, note: &CommitNote) -> bool {
    let files: Vec<&str> = note
        .files_changed
        .iter()
        .take(MAX_PATHS_FOR_GIT)
        .map(String::as_str)
        .collect();
    if !files.is_empty()
        && let Ok(commit) = note.sha.parse()
        && let Ok(has_changed) = repository.has_changed_since(&commit, &files)
    {
        return has_changed;
    }
    // The commit may be gone, or from another clone. Its time is then the best that we have.
    note.time()
        .is_some_and(|time| brief.has_changed_since(time, &note.files_changed))
}

fn lead(brief: &BriefContext<'_>, repository: &Repository, scored: &ScoredNote) -> Lead {
    let note = &scored.note.redacted();
    let subject = quote::quoted(&note.subject, SUBJECT_BYTES);
    let gist = quote::quoted(&gist(note), TEXT_BYTES);
    let short_id = format!("{:.SHORT_ID$}", note.sha);
    let query = command_word(&note.subject[..note.subject.floor_char_boundary(QUERY_BYTES)]);
    Lead {
        kind: LeadKind::CommitNote,
        time: note.time(),
        source: format!("knowledge {}", command_word(&short_id)),
        text: format!("{subject}: {gist}"),
        stale: is_stale(brief, repository, note),
        more: brief.store.command(&format!("knowledge --query {query}")),
        place: Place::Commit(note.sha.clone()),
        score: scored.score,
    }
}
