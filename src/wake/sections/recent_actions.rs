//! What the job's own agent has done since the last fold.
//!
//! Notes are always shown. Of the calls that hooks saw, old reads and searches and the steps of
//! committed work are not, since the state says what came of them.

use std::ops::ControlFlow;

use super::Sources;
use crate::error::Result;
use crate::hosts::common::tool::{self, ToolKind};
use crate::job::{Action, FILES_CHANGED, NumberedAction, Origin};
use crate::wake::Wording;
use crate::wake::section::Section;

/// The last so many calls show what the agent was in the middle of, whatever they are.
const LATEST_CALLS: usize = 5;
const MAX_CALLS: usize = 20;
/// Notes further back than this many actions are not looked for.
const MAX_PASSED_OVER: usize = 2000;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let mut section = Section::new(title(sources), sources.budget);
    let mut calls = ShownCalls {
        texts: Vec::new(),
        last_commit: sources.state.progress.last_commit_action,
    };
    let is_hooked = is_hooked(sources);
    let mut passed_over = 0;
    sources.view.visit_recent_actions_backwards(|numbered| {
        // The many steps of subagents would crowd out the agent's own.
        if numbered.action.worker.is_none() {
            match call_kind(&numbered.action) {
                Some(kind) if is_hooked => match calls.admit(&numbered, kind) {
                    Some(line) => section.add_older(&line),
                    None => passed_over += 1,
                },
                _ => section.add_older(&line(&numbered)),
            }
        }
        if section.is_full() || passed_over > MAX_PASSED_OVER {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })?;
    Ok(vec![section])
}

/// In a job that no hook has written to, every action is a note, whatever it looks like.
fn is_hooked(sources: &Sources<'_>) -> bool {
    let mut pins = sources.view.pins().iter();
    sources.state.progress.place.host.is_some()
        || pins.any(|status| status.pin.origin == Origin::User)
}

fn call_kind(action: &Action<'_>) -> Option<ToolKind> {
    // Hooks change no other list.
    if action
        .changes
        .iter()
        .any(|change| change.list != FILES_CHANGED)
    {
        return None;
    }
    tool::kind_in_journal(&action.text)
}

struct ShownCalls {
    texts: Vec<String>,
    /// The number of the action that made the last commit.
    last_commit: u64,
}

impl ShownCalls {
    /// The line for a call that is older than those so far, if it is worth one.
    fn admit(&mut self, numbered: &NumberedAction<'_>, kind: ToolKind) -> Option<String> {
        let number = numbered.number?;
        let text = &numbered.action.text;
        if kind == ToolKind::Reports || number < self.last_commit || self.texts.len() >= MAX_CALLS {
            return None;
        }
        let is_news = kind == ToolKind::Acts && !self.texts.iter().any(|shown| shown == text);
        if !is_news && self.texts.len() >= LATEST_CALLS {
            return None;
        }
        self.texts.push(text.to_string());
        // Its text names the files that it changed, so its tags would only repeat them.
        Some(format!("{number}. {text}"))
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
