//! What the job's own agent has done since the last fold.

use std::ops::ControlFlow;

use super::Sources;
use crate::error::Result;
use crate::job::NumberedAction;
use crate::wake::Wording;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new(title(sources), sources.budget);
    sources.view.visit_recent_actions_backwards(|numbered| {
        // The many steps of subagents would crowd out the agent's own.
        if numbered.action.worker.is_none() {
            section.add_older(&line(&numbered));
        }
        if section.is_full() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok(vec![section])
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
