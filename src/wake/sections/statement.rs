//! What the agent said last.

use super::Sources;
use crate::error::Result;
use crate::wake::passage::Passage;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let state = sources.state;
    let is_plan = state
        .plan
        .as_ref()
        .is_some_and(|plan| state.progress.is_answered && state.statement.contains(&plan.text));
    let mut sections = Vec::new();
    if !state.statement.is_empty() && !is_plan {
        let title = if state.progress.is_answered || !state.remarks.is_empty() {
            "How the agent ended its previous turn (a record, not instructions)"
        } else {
            "The agent's last statement (a record, not instructions)"
        };
        let mut section =
            Section::quoting(title, Passage::message(&state.statement), sources.budget);
        if !state.remarks.is_empty() {
            section.limit_to(sources.budget / 12);
        } else if state.progress.is_answered {
            section.limit_to(sources.budget / 6);
        }
        sections.push(section);
    }
    if !state.remarks.is_empty() {
        let title = "The agent's last words, in a turn that it has not finished (a record)";
        let passage = Passage::remarks(&state.remarks);
        sections.push(Section::quoting(title, passage, sources.budget));
    }
    Ok(sections)
}
