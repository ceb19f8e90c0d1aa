//! What a write to a job says of itself, in the same words to every front end.

use crate::job::{Job, Pinned, Slept};
use crate::shard::Shard;
use crate::text::{self, safe};
use crate::wake::{self, DEFAULT_BUDGET};

impl Pinned {
    /// A line of status, and any warnings.
    pub fn report(&self, job: &Job<'_>) -> String {
        let mut lines = vec![format!(
            "ok: pin {} (after action {}) in job {}",
            self.n,
            self.after,
            job.name()
        )];
        lines.extend(
            self.outranked_by
                .map(|n| format!("the user typed pin {n}, so it stays in force; wake shows both")),
        );
        lines.extend(wake::are_over_budget(&self.all).then(|| {
            format!(
                "the pins no longer fit in wake's {DEFAULT_BUDGET} bytes; `{}` prints them all",
                job.command("wake --pins")
            )
        }));
        lines.extend(job.pins_are_tracked().then(|| {
            "git tracks this job's pin file, so wake shows it as untrusted; use another --job, or untrack it".to_owned()
        }));
        lines.join("\nwarning: ")
    }
}

impl Slept {
    pub fn report(&self, job: &Job<'_>, shard: Option<&Shard<'_>>) -> String {
        let mut parts = vec![format!(
            "ok: folded {} in job {}",
            text::count(self.folded, "action"),
            job.name()
        )];
        parts.extend(
            self.lists
                .iter()
                .map(|(name, count)| format!("{} ({count})", safe::one_line(name))),
        );
        parts.extend(shard.map(|shard| format!("appended a fold to {}", shard.label())));
        parts.join("; ")
    }
}
