//! Watched repositories, whose new commits are learnt on any branch and in any worktree.
//!
//! Nothing runs in the background. Each repository records the tips up to which it has been
//! learnt, so whoever asks next catches up, however long ago the last time was.

mod queue;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::queue::{Attempt, Pass, QueuedCommit};
use super::failed_commits::settings_hash;
use super::folders;
use super::learn::{Learner, Mode, Outcome};
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::{ErrorKind, Result};
use crate::git::{Oid, Repository};
use crate::store::{Store, StoreLocation};
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;

/// The pause after a repository's first failure, which doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_secs(60);
/// The pause stops growing at about an hour.
const MAX_DOUBLINGS: u32 = 6;

/// While a commit's session is followed, its transcript is read this often.
const FOLLOW_INTERVAL: Duration = Duration::from_secs(3);

/// The tips up to which a repository's commits have been queued, or `None` before the first look.
type LearntTips = Option<Vec<Oid>>;

/// What came of one commit.
pub struct LearntCommit {
    pub oid: Oid,
    pub outcome: Outcome,
}

/// Is called with a repository's top for each commit that was handled there, and for each failure.
pub type WatchReport<'a> = &'a mut dyn FnMut(&Path, Result<LearntCommit>);

/// The name of one of the state files that watching keeps for a repository.
fn state_file(name: &str, store: &Store, repository: &Repository) -> String {
    let folder = store.repo_subdir("watch", Some(repository));
    folder.join(name).to_string_lossy().into_owned()
}

/// A further state file of a watched repository.
pub struct WatchFile {
    pub store: Store,
    pub name: String,
}

impl WatchFile {
    pub fn locate(name: &str, top: &Path, env: &Env) -> Result<Self> {
        let repository = Repository::open(top)?;
        let store = Store::locate(StoreLocation::Around(&repository.top), env)?;
        let name = state_file(name, &store, &repository);
        Ok(Self { store, name })
    }
}

/// The path by which the list of watched repositories names this one.
pub fn top_of(repository: &Repository) -> PathBuf {
    folders::main_top(repository).to_owned()
}

/// Adds a repository to the list or takes it off. Watching begins with its next commit.
pub fn set(repository: &Repository, should_watch: bool, env: &Env) -> Result<()> {
    if should_watch {
        let store = Store::locate(StoreLocation::Around(&repository.top), env)?;
        let mut learnt = store.state::<LearntTips>(&state_file("tips", &store, repository))?;
        // A repository that is watched already may have commits waiting, which must not be lost.
        if !is_watched(repository, &Config::load(env)?.knowledge) {
            learnt.value = Some(repository.tips()?);
        }
        learnt.save()?;
    }
    Config::set_watched(env, folders::main_top(repository), should_watch)
}

pub fn is_watched(repository: &Repository, settings: &Knowledge) -> bool {
    let top = folders::main_top(repository);
    settings.watched.iter().any(|watched| watched == top)
}

/// What is left to do in a repository after a pass over its queue.
#[derive(Clone, Copy)]
struct Remaining {
    /// Whether some commits' sessions may still go on.
    has_sessions: bool,
    /// Whether some commits have failed, and are to be tried again.
    has_failures: bool,
}

/// Learns what is new in every watched repository, and what earlier calls left to do.
pub fn learn_new(
    settings: &Knowledge,
    env: &Env,
    mode: Mode,
    now: Timestamp,
    report: WatchReport<'_>,
) {
    let attempt = Attempt {
        mode,
        takes_failed: true,
        now,
    };
    for top in &settings.watched {
        if let Err(error) = learn_new_in(top, settings, env, attempt, report) {
            report(top, Err(error));
        }
    }
}

fn learn_new_in(
    top: &Path,
    settings: &Knowledge,
    env: &Env,
    attempt: Attempt,
    report: WatchReport<'_>,
) -> Result<Remaining> {
    let repository = Repository::open(top)?;
    let store = Store::locate(StoreLocation::Around(&repository.top), env)?;
    // The state stays locked until it is saved, so two processes never pay for the same note.
    let mut learnt = store.state::<LearntTips>(&state_file("tips", &store, &repository))?;
    let mut queue = store.state::<Vec<QueuedCommit>>(&state_file("queue", &store, &repository))?;
    let tips = repository.tips()?;
    let pass = Pass {
        repository: &repository,
        attempt,
        settings_hash: settings_hash(settings),
    };
    update_queue(&mut queue.value, &learnt.value, &tips, &pass)?;

    let mut outcome = Ok(());
    if queue.value.iter().any(|commit| commit.needs_look(&pass)) {
        let catalog = SessionCatalog::open(&store, env);
        let sessions = catalog.sessions();
        let mut learner = Learner::new(&store, &repository, settings, &sessions, env)?;
        outcome = work_through(&mut queue.value, &mut learner, &pass, top, report);
    }
    queue.value.retain(|commit| !commit.is_done());
    let remaining = remaining_in(&queue.value, &pass);
    // The queue is saved first, so that a kill in between loses no commit.
    queue.save()?;
    learnt.value = Some(tips);
    learnt.save()?;
    outcome?;
    Ok(remaining)
}

/// Drops the commits that are gone, and adds those that are new.
fn update_queue(
    queue: &mut Vec<QueuedCommit>,
    learnt_tips: &LearntTips,
    tips: &[Oid],
    pass: &Pass<'_>,
) -> Result<()> {
    for commit in queue.iter_mut() {
        if commit.needs_look(pass) {
            commit.drop_if_gone(pass.repository, tips)?;
        }
    }
    if let Some(learnt_tips) = learnt_tips
        && learnt_tips != tips
    {
        let queued: HashSet<Oid> = queue.iter().map(|commit| commit.oid.clone()).collect();
        for oid in pass.repository.commits_since(tips, learnt_tips)? {
            if !queued.contains(&oid) {
                queue.push(QueuedCommit::new(oid, pass.attempt.now));
            }
        }
    }
    Ok(())
}

fn work_through(
    queue: &mut [QueuedCommit],
    learner: &mut Learner<'_>,
    pass: &Pass<'_>,
    top: &Path,
    report: WatchReport<'_>,
) -> Result<()> {
    for commit in queue {
        if commit.needs_look(pass)
            && let Some(outcome) = commit.advance(learner, pass)?
        {
            let oid = commit.oid.clone();
            report(top, Ok(LearntCommit { oid, outcome }));
        }
    }
    Ok(())
}

fn remaining_in(queue: &[QueuedCommit], pass: &Pass<'_>) -> Remaining {
    let mut commits = queue.iter();
    Remaining {
        has_sessions: commits.any(|commit| commit.needs_look(pass) && !commit.has_failed()),
        has_failures: queue.iter().any(QueuedCommit::has_failed),
    }
}

/// Learns new commits for a process that looks again and again, as the viewer does.
#[derive(Default)]
pub struct Watcher {
    repositories: HashMap<PathBuf, WatchState>,
    settings: Knowledge,
}

#[derive(Default)]
struct WatchState {
    /// The tips at the last look, or `None` if they could not be read.
    tips: Option<Vec<Oid>>,
    /// When to go through the queue. It is `None` while there is nothing to do.
    next_pass: Option<Timestamp>,
    failures: u32,
    /// A model that fails, and may charge for it, is not asked again before this time.
    paused_until: Timestamp,
    /// The commits that failed on their own wait until this time, and the others do not.
    next_retry: Timestamp,
}

impl Watcher {
    /// Learns a repository's new commits once its tips have stayed the same for two looks.
    ///
    /// A host records a `git commit` only after it has ended, so a commit that has just appeared
    /// may not be in any transcript yet.
    pub fn look(
        &mut self,
        top: &Path,
        settings: &Knowledge,
        env: &Env,
        now: Timestamp,
        report: WatchReport<'_>,
    ) {
        // New settings may mend a failure, so they end every pause.
        if *settings != self.settings {
            self.repositories.clear();
            self.settings = settings.clone();
        }
        let state = self.repositories.entry(top.to_owned()).or_default();
        let tips = current_tips(top).ok();
        if tips != state.tips {
            state.tips = tips;
            state.next_pass = Some(now);
            return;
        }
        if state.next_pass.is_none_or(|time| now < time) || now < state.paused_until {
            return;
        }
        let attempt = Attempt {
            mode: Mode::Resume,
            takes_failed: now >= state.next_retry,
            now,
        };
        // `now` is from before the attempt, which may take the whole timeout.
        let after_pause = now.plus(settings.timeout() + pause_after(state.failures));
        match learn_new_in(top, settings, env, attempt, report) {
            Ok(remaining) => state.plan(remaining, attempt, after_pause),
            // Another process is learning there, and the next look sees what it has left.
            Err(error) if error.kind() == ErrorKind::Busy => {}
            Err(error) => {
                state.paused_until = after_pause;
                state.failures += 1;
                report(top, Err(error));
            }
        }
    }
}

impl WatchState {
    fn plan(&mut self, remaining: Remaining, attempt: Attempt, after_pause: Timestamp) {
        self.next_pass = None;
        if remaining.has_failures {
            if attempt.takes_failed {
                self.next_retry = after_pause;
                self.failures += 1;
            }
            self.next_pass = Some(self.next_retry);
        } else {
            self.failures = 0;
        }
        if remaining.has_sessions {
            self.next_pass = Some(attempt.now.plus(FOLLOW_INTERVAL));
        }
    }
}

fn current_tips(top: &Path) -> Result<Vec<Oid>> {
    Repository::open(top)?.tips()
}

fn pause_after(earlier_failures: u32) -> Duration {
    FIRST_PAUSE * 2_u32.pow(earlier_failures.min(MAX_DOUBLINGS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_about_an_hour() {
        for (failures, minutes) in [(0, 1), (1, 2), (6, 64), (1000, 64)] {
            assert_eq!(pause_after(failures).as_secs(), minutes * 60);
        }
    }
}
