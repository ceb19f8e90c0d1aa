//! What git says now about the worktree in which a job is worked on.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::git::{ChangedPath, Head, Oid, Repository, TitledCommit};
use crate::job::{Job, JobCommit, Progress};
use crate::parallel;
use crate::store::STORE_DIR;
use crate::text::quote;

/// A wake-up without git's answers is better than one that keeps the agent waiting.
const GIT_TIME: Duration = Duration::from_millis(700);

const SHORT_ID_DIGITS: usize = 7;
const MAX_PATH_BYTES: usize = 4096;

/// What is `None` is what git could not say in time.
#[derive(Serialize)]
pub struct GitState {
    /// The worktree, if it is another than the one that the wake-up is asked for in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<PathBuf>,
    /// It is `None` if HEAD is detached.
    pub branch: Option<String>,
    /// The branch that the job was last worked on, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub former_branch: Option<String>,
    /// A git command such as `rebase` that waits to be continued.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<&'static str>,
    /// The job's commits, the oldest first.
    pub commits: Vec<CommitState>,
    #[serde(skip)]
    pub has_remote: bool,
    /// How many commits no remote has. It is `None` without a remote too.
    pub unpushed: Option<usize>,
    pub uncommitted: Option<Vec<UncommittedPath>>,
}

#[derive(Serialize)]
pub struct CommitState {
    pub id: String,
    pub subject: String,
    /// Whether it is among the last commits up to HEAD.
    pub is_on_branch: Option<bool>,
    pub is_pushed: Option<bool>,
}

#[derive(Serialize)]
pub struct UncommittedPath {
    pub path: String,
    /// The letters of `git status --short`.
    pub status: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

/// What git says about the commits up to HEAD.
#[derive(Default)]
struct Commits {
    last: Option<Vec<TitledCommit>>,
    unpushed: Option<Vec<Oid>>,
}

impl GitState {
    pub fn read(job: &Job<'_>, progress: &Progress) -> Option<Self> {
        let own = job.store().repository();
        let recorded = progress
            .place
            .folder
            .as_deref()
            .and_then(Repository::worktree_at);
        // A store that has been copied still names a worktree of the repository that it was in.
        let recorded =
            recorded.filter(|other| own.is_none_or(|own| own.common_dir == other.common_dir));
        let repository = recorded.as_ref().or(own)?;

        let deadline = Instant::now() + GIT_TIME;
        let (changed, commits) = parallel::both(
            || repository.changed_paths(deadline).ok(),
            || Commits::read(repository, !progress.commits.is_empty(), deadline),
        );
        let branch = match repository.head().ok()? {
            Head::Branch(name) => Some(name),
            Head::Detached => None,
        };
        let is_elsewhere = own.is_some_and(|own| own.top != repository.top);
        let mut former_branch = progress.place.branch.clone();
        former_branch.take_if(|former| Some(&*former) == branch.as_ref());
        Some(Self {
            worktree: is_elsewhere.then(|| repository.top.clone()),
            branch,
            former_branch,
            unfinished: repository.unfinished_command(),
            commits: progress
                .commits
                .iter()
                .map(|commit| commits.state_of(commit))
                .collect(),
            has_remote: repository.has_remote(),
            unpushed: commits.unpushed.as_ref().map(Vec::len),
            uncommitted: changed.map(uncommitted_paths),
        })
    }
}

impl Commits {
    fn read(repository: &Repository, wants_last: bool, deadline: Instant) -> Self {
        let mut commits = Self::default();
        let Ok(Some(head)) = repository.head_commit() else {
            return commits;
        };
        if wants_last {
            commits.last = repository.last_commits(&head, deadline).ok();
        }
        if repository.has_remote() {
            commits.unpushed = repository.unpushed_commits(&head, deadline).ok();
        }
        commits
    }

    fn state_of(&self, made: &JobCommit) -> CommitState {
        let last = self.last.as_deref().unwrap_or_default();
        let same = last
            .iter()
            .find(|commit| commit.id.as_str().starts_with(&made.id));
        // A rebase gives a commit another id.
        let current = same.or_else(|| last.iter().find(|commit| commit.subject == made.subject));
        let id = current.map_or(made.id.as_str(), |commit| commit.id.as_str());
        let mut is_pushed = None;
        if let Some(commit) = current
            && let Some(unpushed) = &self.unpushed
        {
            is_pushed = Some(!unpushed.contains(&commit.id));
        }
        // Git has shortened the id as far as it safely can in this repository.
        let digits = made.id.len().max(SHORT_ID_DIGITS);
        CommitState {
            id: id.chars().take(digits).collect(),
            subject: made.subject.clone(),
            is_on_branch: self.last.is_some().then_some(current.is_some()),
            is_pushed,
        }
    }
}

/// The tracked files come first, since stray untracked ones may have lain there for months.
fn uncommitted_paths(changed: Vec<ChangedPath>) -> Vec<UncommittedPath> {
    let mut paths = Vec::new();
    for change in changed {
        if change.path.split('/').any(|part| part == STORE_DIR) {
            continue;
        }
        paths.push(UncommittedPath {
            path: quote::excerpt(&change.path, MAX_PATH_BYTES),
            status: change.status.trim().to_owned(),
            from: change
                .from
                .map(|path| quote::excerpt(&path, MAX_PATH_BYTES)),
        });
    }
    paths.sort_by_key(|path| path.status == "??");
    paths
}
