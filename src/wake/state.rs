//! Where a job's work stands, apart from its pins and its journal.

use std::collections::HashSet;

use serde::Serialize;

use super::git_state::GitState;
use crate::hosts::common::todo::TodoStatus;
use crate::job::{JobView, ListView, Plan, Progress, Report, Todo, TurnState};

#[derive(Default)]
pub struct State {
    pub progress: Progress,
    /// What the agent said when its last turn ended.
    pub statement: String,
    /// The last things that it has said since, the oldest first.
    pub remarks: Vec<String>,
    pub plan: Option<Plan>,
    pub todos: Vec<Todo>,
    pub git: Option<GitState>,
    pub reports: Vec<Report>,
}

/// `state` in `wake --json`.
#[derive(Serialize)]
pub struct StateRow<'a> {
    statement: Option<&'a str>,
    plan: Option<&'a str>,
    /// Those that are open.
    todos: Vec<TodoRow<'a>>,
    git: Option<&'a GitState>,
    failing: Vec<FailureRow<'a>>,
    #[serde(skip_serializing_if = "<[Report]>::is_empty")]
    subagents: &'a [Report],
}

#[derive(Serialize)]
struct TodoRow<'a> {
    text: &'a str,
    status: TodoStatus,
}

#[derive(Serialize)]
struct FailureRow<'a> {
    command: &'a str,
    error: &'a str,
    action: u64,
}

impl State {
    /// Reads the state, and asks git within a deadline.
    pub fn read(view: &JobView<'_>, is_for_shard: bool) -> Self {
        if view.is_empty() || view.has_tracked_file() {
            return Self::default();
        }
        let job = view.job();
        let mut progress = job.progress();
        let mut statement = job.statement();
        let mut remarks = job.remarks_since(&statement, &progress);
        if progress.turn == TurnState::EndedUnheard
            && let Some(closing) = remarks.pop()
        {
            statement = closing;
            remarks.clear();
            progress.is_answered = false;
        }
        // A script that watches a shard has no worktree to ask about, and should not wait for git.
        let mut git = None;
        if !is_for_shard || progress.place.folder.is_some() {
            git = GitState::read(job, &progress);
        }
        Self {
            remarks,
            statement,
            plan: job.plan(),
            todos: job.todos(),
            git,
            reports: job.reports(),
            progress,
        }
    }

    /// Whether git's answers account for the files that hooks saw the job change.
    pub fn is_told_by_git(&self, files: &ListView<'_>) -> bool {
        let Some(git) = &self.git else {
            return false;
        };
        let Some(uncommitted) = &git.uncommitted else {
            return false;
        };
        let paths: HashSet<&str> = uncommitted
            .iter()
            .map(|change| change.path.as_str())
            .collect();
        let mut changed = files.items.iter();
        let are_the_same = files.count == paths.len() && changed.all(|file| paths.contains(file));
        are_the_same || !git.commits.is_empty()
    }

    pub fn open_todos(&self) -> impl Iterator<Item = &Todo> {
        self.todos.iter().filter(|todo| todo.status.is_open())
    }

    pub fn row(&self, last_action: u64) -> StateRow<'_> {
        let statement = self.remarks.last().unwrap_or(&self.statement);
        let todos = self.open_todos().map(|todo| TodoRow {
            text: &todo.text,
            status: todo.status,
        });
        let failing = self
            .progress
            .failures(last_action)
            .map(|failure| FailureRow {
                command: &failure.command,
                error: &failure.error,
                action: failure.action,
            });
        StateRow {
            statement: (!statement.is_empty()).then_some(statement),
            plan: self.plan.as_ref().map(|plan| plan.text.as_str()),
            todos: todos.collect(),
            git: self.git.as_ref(),
            failing: failing.collect(),
            subagents: &self.reports,
        }
    }
}
