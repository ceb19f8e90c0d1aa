//! The agent's list of todos, as its host's tools have left it.

use serde::{Deserialize, Serialize};

use super::Job;
use crate::error::Result;
use crate::hosts::common::todo::{TodoChange, TodoStatus};
use crate::text::{budget, quote, redact};

const MAX_TODOS: usize = 60;
const MAX_TEXT_BYTES: usize = 240;
const MAX_ID_BYTES: usize = 60;

#[derive(Serialize, Deserialize)]
pub struct Todo {
    id: Option<String>,
    pub text: String,
    pub status: TodoStatus,
}

impl Job<'_> {
    /// The list in its own order, with those that are done.
    pub fn todos(&self) -> Vec<Todo> {
        let todos = self.store.read_state(&self.state_file("todos"));
        todos.unwrap_or_default()
    }

    pub fn change_todos(&self, changes: &[TodoChange]) -> Result<()> {
        let mut file = self.store.state(&self.state_file("todos"))?;
        for change in changes {
            apply(change, &mut file.value);
        }
        file.save()
    }
}

fn apply(change: &TodoChange, todos: &mut Vec<Todo>) {
    let TodoChange::Put { id, text, status } = change else {
        todos.clear();
        return;
    };
    let id = id
        .as_ref()
        .map(|id| budget::cut(id, MAX_ID_BYTES).into_owned());
    let text = text
        .as_ref()
        .map(|text| redact::markdown(&quote::excerpt(text, MAX_TEXT_BYTES)));
    if let Some(todo) = todos.iter_mut().find(|todo| id.is_some() && todo.id == id) {
        todo.status = status.unwrap_or(todo.status);
        if let Some(text) = text {
            todo.text = text;
        }
        return;
    }
    let Some(text) = text else {
        return;
    };
    if todos.len() >= MAX_TODOS {
        // The next steps matter most, so an open todo never gives way to a later one.
        let Some(done) = todos.iter().position(|todo| !todo.status.is_open()) else {
            return;
        };
        todos.remove(done);
    }
    let status = status.unwrap_or_default();
    todos.push(Todo { id, text, status });
}
