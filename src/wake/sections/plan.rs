//! The plan that the user approved last.

use super::Sources;
use crate::error::Result;
use crate::wake::passage::Passage;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let Some(plan) = &sources.state.plan else {
        return Ok(Vec::new());
    };
    // A fold closes the topic that the plan was for, unless it leaves a step to do next.
    if let Some(fold) = &sources.last_fold
        && fold.after > plan.after
        && fold.next.is_none()
    {
        return Ok(Vec::new());
    }
    let has_commits = sources.state.progress.last_commit_action > plan.after;
    let mut title = match plan.approving_pin {
        Some(pin) => format!("Plan approved in pin {pin}"),
        None => format!("Plan approved after action {}", plan.after),
    };
    if has_commits {
        title += ", with commits since";
    }
    if let Some(pin) = plan.doubting_pin {
        title += &format!(", but pin {pin} may have changed or cancelled it");
    }
    title += " (the agent's words; a pin overrules it)";
    let command = sources.view.job().command("wake --plan");
    let passage = Passage::outline(&plan.text, format!("`{command}` prints it whole."));
    let mut section = Section::quoting(title, passage, sources.budget);
    // It may well be finished by now.
    if has_commits || plan.doubting_pin.is_some() {
        section.limit_to(sources.budget / 6);
    }
    Ok(vec![section])
}
