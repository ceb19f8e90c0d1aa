//! Which commands answer a question such as "how do we run the tests?".

use super::document::{Passage, Role};
use super::query::Query;
use crate::hosts::common::shell;

/// A command says what it is for in its first words. Later ones may be a branch or a message.
const MAX_NAMING_WORDS: usize = 2;
/// What these run is named by the project, as in `npm run dev`, and not by the question.
const TASK_RUNNERS: &[&str] = &[
    "bun", "cargo", "docker", "go", "just", "make", "npm", "npx", "pnpm", "uv", "yarn",
];

/// Whether a command was asked for, and this one matches only by its message or by what was said
/// before it.
pub fn is_other_command(query: &Query, passage: &Passage) -> bool {
    if !query.asks_how || passage.role != Role::Command {
        return false;
    }
    if !shell::checks(&passage.text).is_empty() {
        return false;
    }
    for gist in shell::gists(&passage.text) {
        let words: Vec<&str> = gist.split(' ').take(MAX_NAMING_WORDS).collect();
        if TASK_RUNNERS.contains(&words[0]) || query.has_subject_in(&words.join(" ")) {
            return false;
        }
    }
    true
}
