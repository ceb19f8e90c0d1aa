//! The changes that an agent makes to its list of todos, in any host's spelling.

use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::todo_sql;

/// The tools that [`changes`] knows. The arguments of others need not be read for it.
pub const TOOLS: &[&str] = &[
    "TodoWrite",
    "todowrite",
    "todo_write",
    "write_todos",
    "update_plan",
    "manage_todo_list",
    "TaskList",
    "TaskCreate",
    "TaskUpdate",
    "sql",
];

const TEXT_KEYS: &[&str] = &["content", "subject", "step", "title", "description"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    #[default]
    Pending,
    InProgress,
    Blocked,
    Completed,
    Cancelled,
}

impl TodoStatus {
    pub fn parse(name: &str) -> Self {
        match name.to_ascii_lowercase().replace('-', "_").as_str() {
            "in_progress" => Self::InProgress,
            "blocked" => Self::Blocked,
            "completed" | "done" => Self::Completed,
            "cancelled" | "deleted" => Self::Cancelled,
            _ => Self::Pending,
        }
    }

    pub fn is_open(self) -> bool {
        !matches!(self, Self::Completed | Self::Cancelled)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TodoChange {
    /// The list is emptied. Most hosts send all of it at each change.
    Clear,
    /// Changes the todo that has this id, or else adds one. What is `None` stays as it was.
    Put {
        id: Option<String>,
        text: Option<String>,
        status: Option<TodoStatus>,
    },
}

/// What a call that has succeeded did to the list. Most calls do nothing to it.
pub fn changes(tool: &str, input: &Fields<'_>, response: &Fields<'_>) -> Vec<TodoChange> {
    match tool {
        "TodoWrite" | "todowrite" | "todo_write" | "write_todos" => {
            let mut changes = whole_list(input, "todos");
            // Cursor may send only those that have changed.
            if input.get(&["merge"]) == Some(true) {
                changes.retain(|change| *change != TodoChange::Clear);
            }
            changes
        }
        "update_plan" => whole_list(input, "plan"),
        "manage_todo_list" => whole_list(input, "todoList"),
        "TaskList" => whole_list(response, "tasks"),
        "TaskCreate" => vec![TodoChange::Put {
            id: id_in(&response.object(&["task"]), "id"),
            text: input.text(TEXT_KEYS),
            status: Some(TodoStatus::Pending),
        }],
        "TaskUpdate" => vec![TodoChange::Put {
            id: id_in(input, "taskId"),
            text: input.text(&["subject"]),
            status: status_in(input),
        }],
        "sql" => todo_sql::changes(&input.text(&["query"]).unwrap_or_default()),
        _ => Vec::new(),
    }
}

fn whole_list(holder: &Fields<'_>, name: &str) -> Vec<TodoChange> {
    let Some(todos) = holder.get::<Vec<Fields<'_>>>(&[name]) else {
        return Vec::new();
    };
    let mut changes = vec![TodoChange::Clear];
    for todo in todos {
        changes.push(TodoChange::Put {
            id: id_in(&todo, "id"),
            text: todo.text(TEXT_KEYS),
            status: status_in(&todo),
        });
    }
    changes
}

fn id_in(holder: &Fields<'_>, name: &str) -> Option<String> {
    match holder.get::<u64>(&[name]) {
        Some(number) => Some(number.to_string()),
        None => holder.text(&[name]),
    }
}

fn status_in(holder: &Fields<'_>) -> Option<TodoStatus> {
    Some(TodoStatus::parse(&holder.text(&["status"])?))
}
