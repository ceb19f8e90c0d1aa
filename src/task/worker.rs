//! Who claims and finishes tasks, and telling apart those who give no name.
//!
//! Nothing names a worker across commands but the worker itself: an agent gets a new shell for each
//! command, and most hosts' subagents share one session. So a claim records where it came from, and
//! a later command without a name is taken for its holder's unless something shows that it is not.

use super::event::Event;
use super::table::StoredEvent;
use crate::{platform, text};

pub struct Worker {
    name: Option<String>,
    /// The process that ran this command.
    process: String,
    /// A hash of the host's session, or empty.
    session: String,
}

impl Worker {
    /// The worker that runs this command. `sessions` are the ids that hosts have given it.
    pub fn new(name: Option<&str>, sessions: &[&str]) -> Self {
        let mut session = String::new();
        if !sessions.is_empty() {
            session = format!("{:012x}", text::short_hash(sessions.join(" ").as_bytes()));
        }
        Self {
            name: name.filter(|name| !name.is_empty()).map(str::to_owned),
            process: platform::process_name(platform::parent()),
            session,
        }
    }

    pub fn given_name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its name, or else one that is the same for all commands of its process.
    pub fn name(&self) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let origin = format!("{} {}", self.process, self.session);
        format!("worker-{:06x}", text::fast_hash(origin) & 0xff_ffff)
    }

    /// Adds where the command came from to an event.
    pub(super) fn sign(&self, event: &mut Event) {
        event.process.clone_from(&self.process);
        event.unnamed = self.name.is_none();
        if event.unnamed {
            event.session.clone_from(&self.session);
        }
    }

    /// Whether this worker may be the one that wrote `stored`.
    pub(super) fn may_have_written(&self, stored: &StoredEvent) -> bool {
        if let Some(name) = &self.name {
            return *name == stored.entry.agent;
        }
        let event = &stored.event;
        if !event.unnamed || event.session != self.session {
            return false;
        }
        // A process that has ended may have been this worker's last shell. One that still runs, and
        // that did not start us, is another worker.
        event.process == self.process
            || !platform::is_running(&event.process)
            || platform::ancestor_names().contains(&event.process)
    }

    /// Whether `stored` is surely this very worker's, and not that of a namesake or a predecessor.
    pub(super) fn has_surely_written(&self, stored: &StoredEvent) -> bool {
        self.given_name() == Some(&stored.entry.agent) && stored.event.process == self.process
    }
}
