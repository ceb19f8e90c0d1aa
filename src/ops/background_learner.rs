//! Learning the new commits of watched repositories while a server runs.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::learn_attempts::AttemptLog;
use crate::config::Config;
use crate::env::Env;
use crate::error::{ErrorKind, Result};
use crate::knowledge::watch::{WatchFile, Watcher};
use crate::platform;
use crate::store::lock::WriteLock;
use crate::text::time::Timestamp;

/// A commit is learnt at the second look that sees it, so within about twice this time.
const LOOK_INTERVAL: Duration = Duration::from_millis(1500);

/// Time for a browser that was just started to detach itself, so that we never adopt and kill it.
const START_DELAY: Duration = Duration::from_millis(150);

/// How long the thread may take to tidy up after the git or model command that is killed under it.
const STOP_GRACE: Duration = Duration::from_millis(500);
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(10);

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

/// A server holds this lock in its own repository. Other servers leave that repository to it, so
/// that what comes of a commit is shown where the user looks for it.
fn claim(top: &Path, env: &Env) -> Result<WriteLock> {
    let file = WatchFile::locate("viewer", top, env)?;
    let local = file.store.local();
    local.create()?;
    WriteLock::create(&local.path(&file.name)?, Duration::ZERO)
}

fn learn_until_stopped(env: &Env, log: &AttemptLog, is_stopped: &AtomicBool) {
    thread::park_timeout(START_DELAY);
    platform::adopt_orphans();
    let mut watcher = Watcher::default();
    let mut own_claim = None;
    while !is_stopped.load(Ordering::Relaxed) {
        // The settings may change at any time. If they do not load, the server's pages say why.
        let settings = Config::load(env).unwrap_or_default().knowledge;
        for top in &settings.watched {
            if is_stopped.load(Ordering::Relaxed) {
                return;
            }
            if log.is_own(top) {
                if own_claim.is_none() {
                    own_claim = claim(top, env).ok();
                }
            } else if claim(top, env).is_err_and(|error| error.kind() == ErrorKind::Busy) {
                continue;
            }
            let now = Timestamp::now();
            watcher.look(top, &settings, env, now, &mut |top, learnt| {
                log.record(top, learnt);
            });
        }
        thread::park_timeout(LOOK_INTERVAL);
    }
}
