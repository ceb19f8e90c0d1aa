//! Sync's part in a session's start and end.
//!
//! The sync runs in a process of its own, which ends itself and its git at the deadline. So nothing
//! that it prints gets into the hook's reply, and it finishes even if the host stops the hook
//! early, as hosts do when they exit.

use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::common::event::{EndCause, Event, HookAction};
use crate::store::Store;
use crate::sync::{self, auto};
use crate::text::time::Timestamp;

/// The time that a process is allowed for starting and ending.
const MARGIN: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Whether the event starts or ends a session, in a clone whose user has asked hooks to sync.
pub fn is_due(store: &Store, event: &Event) -> bool {
    event.worker.is_none()
        && event.actions.iter().any(is_start_or_exit)
        && store.repository().is_some_and(auto::is_on)
}

/// A session that ends in a clear is followed at once by another, whose start syncs.
fn is_start_or_exit(action: &HookAction) -> bool {
    matches!(
        action,
        HookAction::SessionStarted { .. }
            | HookAction::SessionEnded {
                cause: EndCause::Exit
            }
    )
}

/// Starts a sync, and waits for it as long as the host allows. The sync records its own failure.
pub fn run(store: &Store, host: &Host, event: &Event, env: &Env) -> Result<()> {
    let Some(repository) = store.repository() else {
        return Ok(());
    };
    let mut patience = auto::DEADLINE + MARGIN;
    if let Some(limit) = host.hooks.time_limit(&event.name) {
        patience = patience.min(limit.saturating_sub(MARGIN));
    }
    let child = Command::new(env.program()?)
        .args(["sync", "--unattended"])
        .current_dir(&repository.top)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|cause| Error::caused_by("cannot start the sync", cause))?;
    wait_for(child, patience);
    Ok(())
}

fn wait_for(mut child: Child, patience: Duration) {
    let started = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && started.elapsed() < patience {
        thread::sleep(POLL_INTERVAL);
    }
}

/// A line for the start of a session, if entries have long been unsent.
pub fn reminder(store: &Store, now: Timestamp) -> Option<String> {
    // A state that cannot be read must not cost the agent its wake-up, and `doctor` reports it.
    let overdue = sync::overdue(store, now).ok()??;
    Some(format!(
        "ctxlog: this clone has {overdue}. Tell the user that `{}` shares its entries.\n",
        store.command("sync")
    ))
}
