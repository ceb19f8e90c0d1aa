//! Leads: what `brief` and hooks say about some files or a task.

mod brief;
mod words;
