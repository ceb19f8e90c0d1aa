//! Past sessions that edited the files, or that spoke of the task.

use crate::error::Result;
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::command_word;
use crate::leads::lead::{Gathered, Lead, LeadKind, SUBJECT_BYTES};
use crate::leads::rank;
use crate::recall::{self, Hit, InSession, Kind, Place};
use crate::text::{quote, safe};
use crate::transcript::{Session, SessionScope};
use crate::worklog::show;

const MAX_WARNINGS: usize = 2;
const EXCERPT_BYTES: usize = 400;
const MAX_SHOWN_PATHS: usize = 3;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    gathered
        .notices
        .extend(brief.sessions.warnings().into_iter().take(MAX_WARNINGS));
    let scope = SessionScope::around(&brief.worklog.workspace.top);
    let own_id = brief.store.current_session(brief.context.env);
    let mut hits = gathered
        .carry_on("recall", recalled(brief))
        .unwrap_or_default();
    for session in brief.sessions.sessions() {
        // The agent that asks knows what it has done itself.
        let is_own = own_id
            .as_ref()
            .is_some_and(|id| id.as_str() == session.header.id);
        if is_own || !scope.holds(&session) {
            continue;
        }
        let mut edited = scope.edited_paths(&session);
        edited.retain(|path| brief.focus.path_relevance(path).is_some());
        let relevance = brief.focus.relevance(&edited, session.title());
        if let Some(position) = hits.iter().position(|hit| hit.id == session.header.id) {
            let hit = hits.swap_remove(position);
            let relevance = relevance.unwrap_or(0.0).max(rank::RECALLED * hit.relevance);
            let mut lead = lead(brief, &session, &edited, relevance);
            // The title is often the first prompt, and the lead has it already.
            let mut lines: Vec<&str> = hit.excerpt.lines().collect();
            lines.retain(|line| line.trim_start_matches("user: ") != hit.title);
            if !lines.is_empty() {
                lead.text += &format!(": {}", safe::quoted(&lines.join(" | "), EXCERPT_BYTES));
            }
            lead.stale = !hit.changed_since.is_empty();
            lead.more = hit.more;
            lead.place = hit.place;
            gathered.leads.push(lead);
        } else if let Some(relevance) = relevance {
            gathered
                .leads
                .push(lead(brief, &session, &edited, relevance));
        }
    }
    Ok(())
}

/// The sessions that `recall` finds for the task.
fn recalled(brief: &BriefContext<'_>) -> Result<Vec<Hit>> {
    if brief.task.trim().is_empty() {
        return Ok(Vec::new());
    }
    let request = recall::Request {
        // A task quotes names and messages, and does not ask for phrases.
        text: &brief.task.replace(['"', '“', '”'], "'"),
        kinds: &[Kind::Session],
        limit: brief.max_per_kind,
        ..recall::Request::default()
    };
    Ok(recall::search(brief.context, brief.sessions, &request)?.hits)
}

fn lead(
    brief: &BriefContext<'_>,
    session: &Session<'_>,
    edited: &[String],
    relevance: f32,
) -> Lead {
    let mut text = quote::quoted(session.title(), SUBJECT_BYTES);
    if !edited.is_empty() {
        text += &format!(" edited {}", show::some_of(edited, MAX_SHOWN_PATHS));
    }
    let time = session.header.ended;
    Lead {
        kind: LeadKind::Session,
        time,
        source: session.source.to_string(),
        text,
        stale: false,
        more: format!("ctxlog sessions show {}", command_word(&session.header.id)),
        place: Place::Session {
            id: session.header.id.clone(),
            at: edited.first().cloned().map(InSession::LastEditOf),
        },
        score: rank::SESSION * relevance * brief.freshness(time),
    }
}
