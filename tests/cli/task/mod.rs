//! Tasks, and what else a fan-out needs.

mod clones;
mod commands;
#[cfg(unix)]
mod crowd;
mod leases;
mod waking;

use serde_json::Value;

use crate::support::sandbox::{Output, Sandbox, eventually, split_words};

impl Sandbox {
    /// Runs `task` with these words on the shard `q`.
    fn task(&self, words: &str) -> Output {
        self.run(&[&["task", "-shard=q"], &split_words(words)[..]].concat())
    }

    /// Runs `task add` with these words, and returns the ids.
    #[track_caller]
    fn add_tasks(&self, words: &str) -> Vec<String> {
        let added = self.task(&format!("add {words}")).success().stdout;
        added.lines().map(id_in).collect()
    }

    /// Runs `task claim` with these words, and returns the id.
    #[track_caller]
    fn claim(&self, words: &str) -> String {
        id_in(&self.task(&format!("claim {words}")).success().stdout)
    }

    #[track_caller]
    fn tasks(&self) -> Vec<Value> {
        self.rows(&["task", "list", "-shard=q"])
    }

    #[track_caller]
    fn statuses(&self) -> Vec<String> {
        self.column(&["task", "list", "-shard=q"], "status")
    }

    /// Waits until no lease runs any more.
    #[track_caller]
    fn wait_for_leases(&self) {
        eventually(|| !self.statuses().contains(&"claimed".to_owned()));
    }
}

#[track_caller]
fn id_in(line: &str) -> String {
    line.split_once('\t').unwrap().0.to_owned()
}
