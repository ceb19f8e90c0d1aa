//! Watched repositories, whose new commits are learnt whenever someone asks: on any branch, in any worktree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::learn::{Learner, Mode, Outcome};
use crate::config::{Config, Knowledge};
use crate::env::Env;
use crate::error::Result;
use crate::git::{Oid, Repository};
use crate::store::{Store, StoreLocation};
use crate::text::time::Timestamp;
use crate::transcript::SessionCatalog;

/// The file that has the tips up to which a repository has been learnt.
fn state_file(store: &Store, repository: &Repository) -> String {
    store
        .repo_subdir("watch", Some(repository))
        .join("tips")
        .to_string_lossy()
        .into_owned()
}

/// Adds a repository to the list or takes it off. Watching begins with its next commit.
pub fn set(repository: &Repository, is_watched: bool, env: &Env) -> Result<()> {
    let top = super::main_top(repository);
    if is_watched {
        let store = Store::locate(StoreLocation::Around(&repository.top), env)?;
        let mut known = store.state::<Option<Vec<Oid>>>(&state_file(&store, repository))?;
        if !self::is_watched(repository, &Config::load(env)?.knowledge) {
            known.value = Some(repository.tips()?);
        }
        known.save()?;
    }
    Config::set_watched(env, top, is_watched)
}

pub fn is_watched(repository: &Repository, settings: &Knowledge) -> bool {
    settings
        .watched
        .iter()
        .any(|path| path == super::main_top(repository))
}

/// Is told of each commit, or of a repository that failed.
pub type WatchReport<'a> = &'a mut dyn FnMut(&Path, Result<(Oid, Outcome)>);

/// Learns what is new in every watched repository. What fails is tried again the next time.
pub fn learn_new(settings: &Knowledge, env: &Env, now: Timestamp, report: WatchReport<'_>) {
    for top in &settings.watched {
        if let Err(error) = learn_in(top, settings, env, now, report) {
            report(top, Err(error));
        }
    }
}

/// For a process that looks again and again.
#[derive(Default)]
pub struct Watcher {
    seen: HashMap<PathBuf, Seen>,
    settings: Knowledge,
}

#[derive(Default)]
struct Seen {
    tips: Option<Vec<Oid>>,
    is_learnt: bool,
    failures: u32,
    /// A model that fails, and may charge for it, is not asked again before then.
    retry: Timestamp,
}

impl Watcher {
    /// Learns the commits that were there at the last look too, by when their session has recorded them.
    pub fn look(
        &mut self,
        top: &Path,
        settings: &Knowledge,
        env: &Env,
        now: Timestamp,
        report: WatchReport<'_>,
    ) {
        if *settings != self.settings {
            *self = Self {
                seen: HashMap::new(),
                settings: settings.clone(),
            };
        }
        let seen = self.seen.entry(top.to_owned()).or_default();
        let tips = Repository::open(top)
            .and_then(|repository| repository.tips())
            .ok();
        if tips != seen.tips {
            (seen.tips, seen.is_learnt) = (tips, false);
        } else if !seen.is_learnt && now >= seen.retry {
            match learn_in(top, settings, env, now, report) {
                Ok(()) => (seen.is_learnt, seen.failures) = (true, 0),
                Err(error) => {
                    let pause = Duration::from_secs(
                        u64::from(settings.timeout_seconds) + (60 << seen.failures.min(6)),
                    );
                    (seen.retry, seen.failures) = (now.plus(pause), seen.failures + 1);
                    report(top, Err(error));
                }
            }
        }
    }
}

fn learn_in(
    top: &Path,
    settings: &Knowledge,
    env: &Env,
    now: Timestamp,
    report: WatchReport<'_>,
) -> Result<()> {
    let repository = Repository::open(top)?;
    let (store, tips) = (
        Store::locate(StoreLocation::Around(&repository.top), env)?,
        repository.tips()?,
    );
    let mut known = store.state::<Option<Vec<Oid>>>(&state_file(&store, &repository))?;
    let new = known
        .value
        .as_ref()
        .filter(|known| **known != tips)
        .map_or(Ok(Vec::new()), |known| {
            repository.commits_since(&tips, known)
        })?;
    if !new.is_empty() {
        let library = SessionCatalog::open(&store, env);
        let sessions = library.sessions();
        let mut learner = Learner::new(&store, &repository, settings, &sessions, env)?;
        for oid in new {
            let outcome = learner.learn(&oid, Mode::Resume, now)?;
            report(top, Ok((oid, outcome)));
        }
    }
    known.value = Some(tips);
    known.save()
}
