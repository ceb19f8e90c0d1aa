//! The agent's open todos.

use super::Sources;
use crate::error::Result;
use crate::hosts::common::todo::TodoStatus;
use crate::wake::section::Section;

pub fn load(sources: &Sources<'_>) -> Result<Vec<Section>> {
    let state = sources.state;
    let title = format!(
        "Open todos ({} of {})",
        state.open_todos().count(),
        state.todos.len()
    );
    let mut section = Section::listing(title, sources.budget);
    for todo in state.open_todos() {
        let status = match todo.status {
            TodoStatus::InProgress => "in progress",
            TodoStatus::Blocked => "blocked",
            _ => "to do",
        };
        section.add_line(&format!("- [{status}] {}", todo.text));
    }
    Ok(vec![section])
}
