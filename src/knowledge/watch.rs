//! Watched repositories, whose new commits are learnt on any branch and in any worktree.
//!
//! Nothing runs in the background. Each repository records the tips up to which it has been
//! learnt, so whoever asks next catches up, however long ago the last time was.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folders;
use super::learn::{Learner, Mode, Outcome};
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::Result;
use crate::git::{Oid, Repository};
use crate::store::{Store, StoreLocation};
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;

/// The pause after a repository's first failure, which doubles with each further one.
const FIRST_PAUSE: Duration = Duration::from_secs(60);
/// The pause stops growing at about an hour.
const MAX_DOUBLINGS: u32 = 6;

/// The tips up to which a repository has been learnt, or `None` before it is first looked at.
type LearntTips = Option<Vec<Oid>>;

/// What came of one commit.
pub struct LearntCommit {
    pub oid: Oid,
    pub outcome: Outcome,
}

/// Is called with a repository's top for each commit that was handled there, and for each failure.
pub type WatchReport<'a> = &'a mut dyn FnMut(&Path, Result<LearntCommit>);

/// The name of the state file that holds a repository's [`LearntTips`].
fn tips_file(store: &Store, repository: &Repository) -> String {
    let folder = store.repo_subdir("watch", Some(repository));
    folder.join("tips").to_string_lossy().into_owned()
}

/// Adds a repository to the list or takes it off. Watching begins with its next commit.
pub fn set(repository: &Repository, should_watch: bool, env: &Env) -> Result<()> {
    if should_watch {
        let store = Store::locate(StoreLocation::Around(&repository.top), env)?;
        let mut learnt = store.state::<LearntTips>(&tips_file(&store, repository))?;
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

/// Learns what is new in every watched repository. What fails is tried again the next time.
pub fn learn_new(settings: &Knowledge, env: &Env, now: Timestamp, report: WatchReport<'_>) {
    for top in &settings.watched {
        if let Err(error) = learn_new_in(top, settings, env, now, report) {
            report(top, Err(error));
        }
    }
}

fn learn_new_in(
    top: &Path,
    settings: &Knowledge,
    env: &Env,
    now: Timestamp,
    report: WatchReport<'_>,
) -> Result<()> {
    let repository = Repository::open(top)?;
    let store = Store::locate(StoreLocation::Around(&repository.top), env)?;
    let tips = repository.tips()?;
    // The state stays locked until it is saved, so two processes never pay for the same note.
    let mut learnt = store.state::<LearntTips>(&tips_file(&store, &repository))?;
    let new_commits = match &learnt.value {
        Some(learnt_tips) if *learnt_tips != tips => {
            repository.commits_since(&tips, learnt_tips)?
        }
        _ => Vec::new(),
    };
    if !new_commits.is_empty() {
        let catalog = SessionCatalog::open(&store, env);
        let sessions = catalog.sessions();
        let mut learner = Learner::new(&store, &repository, settings, &sessions, env)?;
        for oid in new_commits {
            let outcome = learner.learn(&oid, Mode::Resume, now)?;
            report(top, Ok(LearntCommit { oid, outcome }));
        }
    }
    learnt.value = Some(tips);
    learnt.save()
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
    is_learnt: bool,
    failures: u32,
    /// A model that fails, and may charge for it, is not asked again before this time.
    next_attempt: Timestamp,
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
            state.is_learnt = false;
            return;
        }
        if state.is_learnt || now < state.next_attempt {
            return;
        }
        match learn_new_in(top, settings, env, now, report) {
            Ok(()) => {
                state.is_learnt = true;
                state.failures = 0;
            }
            Err(error) => {
                // `now` is from before the attempt, which may have taken the whole timeout.
                let timeout = Duration::from_secs(settings.timeout_seconds.into());
                state.next_attempt = now.plus(timeout + pause_after(state.failures));
                state.failures += 1;
                report(top, Err(error));
            }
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
