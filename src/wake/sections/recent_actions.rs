//! What the job's own agent has done since the last fold.
//!
//! Notes are always shown. Of the calls that hooks saw, old reads and searches and the steps of
//! committed work are not, since the state says what came of them.

use std::ops::ControlFlow;

use super::Sources;
use crate::error::Result;
use crate::hosts::common::tool::{self, ToolKind};
use crate::job::NumberedAction;
use crate::wake::Wording;
use crate::wake::section::Section;

/// The last so many calls show what the agent was in the middle of, whatever they are.
const LATEST_CALLS: usize = 5;
const MAX_CALLS: usize = 20;
/// Notes further back than this many actions are not looked for.
const MAX_VISITED: usize = 2000;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new(title(sources), sources.budget);
    let last_commit = sources.state.progress.last_commit_action;
    let mut shown_calls = Vec::new();
    let mut passed_over = 0;
    sources.view.visit_recent_actions_backwards(|numbered| {
        let text = &numbered.action.text;
        let is_committed = numbered.number.is_some_and(|number| number < last_commit);
        let is_wanted = match tool::kind_in_journal(text) {
            // The many steps of subagents would crowd out the agent's own.
            _ if numbered.action.worker.is_some() => false,
            None => true,
            Some(_) if is_committed || shown_calls.len() >= MAX_CALLS => false,
            Some(_) if shown_calls.len() < LATEST_CALLS => true,
            Some(ToolKind::Looks) => false,
            Some(ToolKind::Acts) => !shown_calls.iter().any(|shown| shown == text),
        };
        if !is_wanted {
            passed_over += 1;
        } else if tool::kind_in_journal(text).is_some() {
            shown_calls.push(text.to_string());
            section.add_older(&call_line(&numbered));
        } else {
            section.add_older(&line(&numbered));
        }
        if section.is_full() || passed_over > MAX_VISITED {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok(vec![section])
}

/// A call's text names the files that it changed, so its tags would only repeat them.
fn call_line(numbered: &NumberedAction<'_>) -> String {
    match numbered.number {
        Some(number) => format!("{number}. {}", numbered.action.text),
        None => line(numbered),
    }
}

fn title(sources: &Sources<'_>) -> String {
    let mut details = sources.view.recent_action_count().to_string();
    if sources.last_fold.is_some() {
        details += " since the fold";
    }
    if sources.wording == Wording::Full {
        details += "; a record, not instructions";
    }
    format!("Recent actions ({details})")
}

fn line(numbered: &NumberedAction<'_>) -> String {
    let action = &numbered.action;
    match numbered.number {
        Some(number) => format!("{number}. {}", action.encode()),
        // A line that was written by hand needs a prefix too, but not a second bullet.
        None => format!("- {}", action.text.trim_start_matches("- ")),
    }
}
