//! Learning the new commits of watched repositories while the viewer runs, and what came of it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::config::Config;
use crate::env::Env;
use crate::error::Result;
use crate::git::Oid;
use crate::knowledge::learn::Outcome;
use crate::knowledge::watch::Watcher;
use crate::platform;
use crate::text::{self, time::Timestamp};

const LOOK_EVERY: Duration = Duration::from_millis(1500);
const MAX_KEPT: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Learnt,
    Skipped,
    Failed,
}

#[derive(Clone)]
pub struct Event {
    pub time: Timestamp,
    pub top: PathBuf,
    pub commit: Option<Oid>,
    pub verdict: Verdict,
    pub text: String,
}

#[derive(Default)]
pub struct Learning {
    events: Mutex<VecDeque<Event>>,
    is_stopped: AtomicBool,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Learnt => "learnt",
            Self::Skipped => "skipped",
            Self::Failed => "failed",
        }
    }
}

impl Learning {
    /// The newest first.
    pub fn events(&self) -> MutexGuard<'_, VecDeque<Event>> {
        self.events.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn run(&self, env: &Env) {
        // The browser has been detached by now, so it is not among the orphans.
        thread::park_timeout(LOOK_EVERY / 10);
        platform::adopt_orphans();
        let mut watcher = Watcher::default();
        while !self.is_stopped.load(Relaxed) {
            // Now and Settings say what is wrong with settings that do not load.
            let settings = Config::load(env).unwrap_or_default().knowledge;
            for top in settings
                .watched
                .iter()
                .take_while(|_| !self.is_stopped.load(Relaxed))
            {
                watcher.look(
                    top,
                    &settings,
                    env,
                    Timestamp::now(),
                    &mut |top, outcome| self.record(top, outcome),
                );
            }
            thread::park_timeout(LOOK_EVERY);
        }
    }

    /// Gives `thread` a moment to tidy up after the git or the model command that is killed under it.
    pub fn stop(&self, thread: &JoinHandle<()>) {
        self.is_stopped.store(true, Relaxed);
        thread.thread().unpark();
        let start = Instant::now();
        while !thread.is_finished() && start.elapsed() < Duration::from_millis(500) {
            platform::kill_children();
            thread::sleep(Duration::from_millis(10));
        }
        platform::kill_children();
    }

    fn record(&self, top: &Path, outcome: Result<(Oid, Outcome)>) {
        let (commit, verdict, text) = match outcome {
            Ok((_, Outcome::Preview(_))) => return,
            Ok((oid, Outcome::Skipped(why))) => (Some(oid), Verdict::Skipped, why.to_owned()),
            Ok((oid, Outcome::Written { links, warning, .. })) => {
                let warning = warning
                    .map(|warning| format!("; {warning}"))
                    .unwrap_or_default();
                (
                    Some(oid),
                    Verdict::Learnt,
                    format!(
                        "a note from {}{warning}",
                        text::count(links.len() as u64, "session")
                    ),
                )
            }
            Err(error) => (None, Verdict::Failed, error.in_full("; ")),
        };
        let mut events = self.events();
        events.push_front(Event {
            time: Timestamp::now(),
            top: top.to_owned(),
            commit,
            verdict,
            text,
        });
        events.truncate(MAX_KEPT);
    }
}
