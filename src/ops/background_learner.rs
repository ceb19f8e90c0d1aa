//! Learning the new commits of watched repositories while a server runs, and what came of it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::config::Config;
use crate::env::Env;
use crate::error::Result;
use crate::git::Oid;
use crate::knowledge::learn::Outcome;
use crate::knowledge::watch::{LearntCommit, Watcher};
use crate::platform;
use crate::text;
use crate::text::time::Timestamp;

/// A commit is learnt at the second look that sees it, so within about twice this time.
const LOOK_INTERVAL: Duration = Duration::from_millis(1500);

/// Time for a browser that was just started to detach itself, so that we never adopt and kill it.
const START_DELAY: Duration = Duration::from_millis(150);

/// How long the thread may take to tidy up after the git or model command that is killed under it.
const STOP_GRACE: Duration = Duration::from_millis(500);
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The log lives in memory for as long as the server runs, so older attempts are dropped.
const MAX_ATTEMPTS: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Learnt,
    Skipped,
    Failed,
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

/// What came of one commit, or of a repository that failed.
#[derive(Clone)]
pub struct LearnAttempt {
    pub time: Timestamp,
    /// The watched repository.
    pub top: PathBuf,
    pub commit: Option<Oid>,
    pub verdict: Verdict,
    pub text: String,
}

/// The latest attempts, which the learner's thread adds to while others read them.
#[derive(Clone, Default)]
pub struct AttemptLog(Arc<Mutex<VecDeque<LearnAttempt>>>);

impl AttemptLog {
    pub fn newest_first(&self) -> Vec<LearnAttempt> {
        self.lock().iter().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<LearnAttempt>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record(&self, top: &Path, learnt: Result<LearntCommit>) {
        let LearntCommit { oid, outcome } = match learnt {
            Ok(learnt) => learnt,
            Err(error) => return self.add(top, None, Verdict::Failed, error.in_full("; ")),
        };
        match outcome {
            Outcome::Preview(_) => {}
            Outcome::Skipped(why) => self.add(top, Some(oid), Verdict::Skipped, why.to_owned()),
            Outcome::Written { links, warning, .. } => {
                let sessions = text::count(links.len() as u64, "session");
                let mut text = format!("a note from {sessions}");
                if let Some(warning) = warning {
                    text += &format!("; {warning}");
                }
                self.add(top, Some(oid), Verdict::Learnt, text);
            }
        }
    }

    fn add(&self, top: &Path, commit: Option<Oid>, verdict: Verdict, text: String) {
        let mut attempts = self.lock();
        attempts.push_front(LearnAttempt {
            time: Timestamp::now(),
            top: top.to_owned(),
            commit,
            verdict,
            text,
        });
        attempts.truncate(MAX_ATTEMPTS);
    }
}

/// The thread that looks for new commits.
pub struct BackgroundLearner {
    thread: JoinHandle<()>,
    is_stopped: Arc<AtomicBool>,
}

impl BackgroundLearner {
    pub fn start(env: Env, log: AttemptLog) -> Self {
        let is_stopped = Arc::new(AtomicBool::new(false));
        let thread = thread::spawn({
            let is_stopped = Arc::clone(&is_stopped);
            move || learn_until_stopped(&env, &log, &is_stopped)
        });
        Self { thread, is_stopped }
    }

    /// Ends the thread and every program that it has started.
    pub fn stop(self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        self.thread.thread().unpark();
        let start = Instant::now();
        // The thread may start another program before it notices, so the killing is repeated.
        while !self.thread.is_finished() && start.elapsed() < STOP_GRACE {
            platform::kill_children();
            thread::sleep(STOP_POLL_INTERVAL);
        }
        platform::kill_children();
    }
}

fn learn_until_stopped(env: &Env, log: &AttemptLog, is_stopped: &AtomicBool) {
    thread::park_timeout(START_DELAY);
    platform::adopt_orphans();
    let mut watcher = Watcher::default();
    while !is_stopped.load(Ordering::Relaxed) {
        // The settings may change at any time. If they do not load, the server's pages say why.
        let settings = Config::load(env).unwrap_or_default().knowledge;
        for top in &settings.watched {
            if is_stopped.load(Ordering::Relaxed) {
                return;
            }
            let now = Timestamp::now();
            watcher.look(top, &settings, env, now, &mut |top, learnt| {
                log.record(top, learnt);
            });
        }
        thread::park_timeout(LOOK_INTERVAL);
    }
}
