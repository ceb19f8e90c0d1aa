//! Past sessions that edited the files, or whose titles speak of the task.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::command_word;
use crate::leads::lead::{Gathered, Lead, LeadKind, SUBJECT_BYTES};
use crate::leads::rank;
use crate::text::quote;
use crate::transcript::{Session, SessionScope};
use crate::worklog::show;

const MAX_WARNINGS: usize = 2;
const MAX_SHOWN_PATHS: usize = 3;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    gathered
        .notices
        .extend(brief.sessions.warnings().into_iter().take(MAX_WARNINGS));
    let scope = SessionScope::around(&brief.worklog.workspace.top);
    let own_id = brief.store.current_session(brief.context.env);
    for session in brief.sessions.sessions() {
        // The agent that asks knows what it has done itself.
        let is_own = own_id
            .as_ref()
            .is_some_and(|id| id.as_str() == session.header.id);
        if is_own || !scope.holds(&session) {
            continue;
        }
        let edited = edited_in_focus(brief, &scope, &session);
        if let Some(relevance) = brief.focus.relevance(&edited, session.title()) {
            gathered
                .leads
                .push(lead(brief, &session, &edited, relevance));
        }
    }
    Ok(())
}

fn edited_in_focus(
    brief: &BriefContext<'_>,
    scope: &SessionScope,
    session: &Session<'_>,
) -> Vec<String> {
    let edited: BTreeSet<&str> = session.edits().map(|edit| edit.path).collect();
    let relative = edited
        .into_iter()
        .filter_map(|path| scope.repo_path(path, session));
    relative
        .filter(|path| brief.focus.path_relevance(path.as_str()).is_some())
        .map(String::from)
        .collect()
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
        score: rank::SESSION * relevance * brief.freshness(time),
    }
}
