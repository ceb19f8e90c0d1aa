//! Which sessions made a commit.
//!
//! A session may have run the `git commit` (`proof`), even if the commit has been rewritten since
//! (`rewrites`). It may have edited the commit's files at a fitting time (`edits`), and written its
//! very lines (`lines`). `ranking` weighs these. Merely being open at the time links nothing.

mod edits;
mod lines;
mod proof;
mod ranking;
mod rewrites;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::edits::{EditMatcher, EditTimes};
use self::lines::{CommitLines, Share, TimedLines};
use self::proof::LocatedCommand;
use self::ranking::{Committing, Findings};
use self::rewrites::EarlierForm;
use super::outline::CommitCommand;
use super::scope::SessionScope;
use super::session::Session;
use crate::error::Result;
use crate::git::{Amendments, Commit, Repository};
use crate::hosts::sources::Source;
use crate::paths;
use crate::text::time::{DAY, Timestamp};

/// A branch may wait this long to be squashed. Older edits are not compared with a commit.
const MAX_WORK_SECONDS: i64 = 14 * DAY;
/// Comparing lines costs a reading of the transcript, so only so many sessions' are, the latest.
const MAX_COMPARED_SESSIONS: usize = 40;

/// A session's tie to a commit, as it is printed and as a commit note stores it.
#[derive(Clone, Serialize, Deserialize)]
pub struct CommitLink {
    /// The session's id.
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// How sure the link is, up to 1.
    pub score: f64,
    #[serde(default)]
    pub reason: String,
}

pub struct LinkedSession<'a> {
    pub link: CommitLink,
    pub session: &'a Session<'a>,
    pub span: WorkSpan,
}

/// When a session did the work for a commit. A missing time leaves that end open.
#[derive(Clone, Copy)]
pub struct WorkSpan {
    /// When it made its commit before this one.
    pub after: Option<Timestamp>,
    /// When it made this commit, or its last edit for it.
    pub until: Option<Timestamp>,
}

pub struct Linker<'a> {
    repository: &'a Repository,
    scope: SessionScope,
    candidates: Vec<Candidate<'a>>,
    /// The commits that the sessions reported, as far as git still has them.
    reported_commits: OnceCell<Vec<Commit>>,
    pub amendments: Amendments,
}

/// Every session is a candidate, since one may have committed in a worktree that is gone.
struct Candidate<'a> {
    session: &'a Session<'a>,
    is_in_scope: bool,
    edit_times: EditTimes,
    lines: OnceCell<Vec<TimedLines>>,
}

impl<'a> Linker<'a> {
    pub fn new(repository: &'a Repository, sessions: &'a [Session<'a>]) -> Self {
        let scope = SessionScope::around(&repository.top);
        let candidates = sessions
            .iter()
            .map(|session| Candidate::new(session, &scope))
            .collect();
        Self {
            repository,
            scope,
            candidates,
            reported_commits: OnceCell::new(),
            amendments: repository.amendments(),
        }
    }

    /// The sessions that made a commit which changes `files`, the likeliest first.
    pub fn links(&self, commit: &Commit, files: &[String]) -> Result<Vec<LinkedSession<'a>>> {
        let reported = self.reported_commits()?;
        let earlier = rewrites::earlier_forms(self.repository, &self.amendments, commit, reported)?;
        let mut edit_matcher = EditMatcher::new(self.repository, &self.amendments, commit, files);
        let mut all_findings = Vec::new();
        for candidate in &self.candidates {
            all_findings.push(Findings {
                committing: self.best_proof(candidate, commit, &earlier),
                overlap: edit_matcher.overlap(&candidate.edit_times)?,
                share: Share::default(),
            });
        }
        self.compare_lines(
            commit,
            files,
            edit_matcher.closing_time(),
            &mut all_findings,
        )?;

        let mut ranked = Vec::new();
        for (index, evidence) in ranking::weigh(&all_findings).into_iter().enumerate() {
            let Some(evidence) = evidence else {
                continue;
            };
            let candidate = &self.candidates[index];
            let session = candidate.session;
            let linked = LinkedSession {
                link: CommitLink {
                    id: session.header.id.clone(),
                    source: Some(session.source),
                    score: (evidence.score * 100.0).round() / 100.0,
                    reason: evidence.reason,
                },
                session,
                span: WorkSpan {
                    after: self.previous_commit_time(
                        candidate,
                        commit,
                        &earlier,
                        evidence.first_time,
                    ),
                    until: evidence.last_time,
                },
            };
            ranked.push((all_findings[index].share.written, linked));
        }
        // The second sort is stable, so of equal scores the one that wrote more comes first.
        ranked.sort_by_key(|(written, _)| Reverse(*written));
        let mut links: Vec<_> = ranked.into_iter().map(|(_, linked)| linked).collect();
        links.sort_by(|first, second| second.link.score.total_cmp(&first.link.score));
        Ok(links)
    }

    /// Adds to the findings how much of the commit each session wrote.
    fn compare_lines(
        &self,
        commit: &Commit,
        files: &[String],
        until: Timestamp,
        all_findings: &mut [Findings],
    ) -> Result<()> {
        let from = Timestamp(commit.authored.0 - MAX_WORK_SECONDS);
        let mut compared: Vec<usize> = (0..self.candidates.len()).collect();
        let files: HashSet<&Path> = files.iter().map(Path::new).collect();
        compared.retain(|&index| self.has_touched(&self.candidates[index], &files, from, until));
        let are_all_committers = compared
            .iter()
            .all(|&index| all_findings[index].committing.is_some());
        // A committer with no rival needs no further evidence.
        if are_all_committers && compared.len() <= 1 {
            return Ok(());
        }
        compared.sort_by_key(|&index| !all_findings[index].is_fresh());
        compared.truncate(MAX_COMPARED_SESSIONS);
        let commit_lines = CommitLines::read(self.repository, commit)?;
        for index in compared {
            let candidate = &self.candidates[index];
            let lines = candidate
                .lines
                .get_or_init(|| TimedLines::all_of(candidate.session));
            all_findings[index].share = commit_lines.share_of(lines, from, until);
        }
        Ok(())
    }

    /// Whether a session edited one of the files in a span of time, even in a removed worktree.
    fn has_touched(
        &self,
        candidate: &Candidate<'a>,
        files: &HashSet<&Path>,
        from: Timestamp,
        until: Timestamp,
    ) -> bool {
        let session = candidate.session;
        let mut edits = session.edits();
        edits.any(|edit| {
            if !edit.time.is_some_and(|time| (from..=until).contains(&time)) {
                return false;
            }
            let path = paths::clean(Path::new(edit.path));
            let mut tops = path.ancestors().skip(1);
            let top = tops.find(|top| {
                path.strip_prefix(top)
                    .is_ok_and(|file| files.contains(file))
            });
            top.is_some_and(|top| {
                !top.exists() || self.scope.repo_path(edit.path, session).is_some()
            })
        })
    }

    fn commands_of(&self, candidate: &Candidate<'a>) -> impl Iterator<Item = LocatedCommand<'a>> {
        located_commands(candidate.session, candidate.is_in_scope, &self.scope)
    }

    /// The best proof among a session's commands. Of equal ones, it is the last.
    fn best_proof(
        &self,
        candidate: &Candidate<'a>,
        commit: &Commit,
        earlier: &[EarlierForm<'_>],
    ) -> Option<Committing> {
        self.commands_of(candidate)
            .filter_map(|located| {
                Some(Committing {
                    proof: located.proof_of(commit, earlier)?,
                    time: located.command.started,
                })
            })
            .max_by(|first, second| first.proof.score().total_cmp(&second.proof.score()))
    }

    /// When a session last made some other commit before `time`.
    fn previous_commit_time(
        &self,
        candidate: &Candidate<'a>,
        commit: &Commit,
        earlier: &[EarlierForm<'_>],
        time: Option<Timestamp>,
    ) -> Option<Timestamp> {
        self.commands_of(candidate)
            .filter(|located| !located.command.failed && located.command.started < time)
            .filter(|located| located.proof_of(commit, earlier).is_none())
            .filter_map(|located| located.command.started)
            .max()
    }

    /// Asks git once, however many commits are linked.
    fn reported_commits(&self) -> Result<&[Commit]> {
        if let Some(commits) = self.reported_commits.get() {
            return Ok(commits);
        }
        let ids = self.reported_ids();
        let commits = if ids.is_empty() {
            Vec::new()
        } else {
            self.repository.commits_named(&ids)?
        };
        Ok(self.reported_commits.get_or_init(|| commits))
    }

    fn reported_ids(&self) -> Vec<&str> {
        let mut ids = Vec::new();
        for candidate in &self.candidates {
            for command in candidate.session.commit_commands() {
                if candidate.is_in_scope || ran_in_removed_folder(command) {
                    ids.extend(ids_of(command));
                }
            }
        }
        ids
    }
}

impl<'a> Candidate<'a> {
    fn new(session: &'a Session<'a>, scope: &SessionScope) -> Self {
        let is_in_scope = scope.holds(session);
        let edit_times = if is_in_scope {
            EditTimes::of(session, scope)
        } else {
            EditTimes::default()
        };
        Self {
            session,
            is_in_scope,
            edit_times,
            lines: OnceCell::new(),
        }
    }
}

/// The ids come from transcripts, and git would take other text for an option or a range.
fn ids_of(command: &CommitCommand) -> impl Iterator<Item = &str> {
    let ids = command.reported_ids.iter().map(String::as_str);
    ids.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The folders in which these sessions made commits that the repository has.
pub(super) fn folders_with_commits<'s, 'a: 's>(
    repository: &Repository,
    sessions: impl Iterator<Item = &'s Session<'a>>,
) -> Vec<PathBuf> {
    let commands: Vec<&CommitCommand> = sessions.flat_map(Session::commit_commands).collect();
    let ids: Vec<&str> = commands
        .iter()
        .flat_map(|command| ids_of(command))
        .collect();
    if ids.is_empty() {
        return Vec::new();
    }
    // Where git fails, no folder is known by its commits, and other signs may still serve.
    let commits = repository.commits_named(&ids).unwrap_or_default();
    let mut folders = Vec::new();
    for command in commands {
        let ran_here = false;
        let located = LocatedCommand { command, ran_here };
        if let Some(folder) = &command.folder
            && commits.iter().any(|commit| located.made(commit))
        {
            folders.push(PathBuf::from(folder));
        }
    }
    folders
}

/// A folder that is gone may have been one of this repository's worktrees.
fn ran_in_removed_folder(command: &CommitCommand) -> bool {
    let folder = command.folder.as_deref();
    folder.is_some_and(|folder| !Path::new(folder).exists())
}

/// A session's commit commands. Each is taken to have run where the session did, unless it names a
/// folder outside the scope.
fn located_commands<'a>(
    session: &'a Session<'a>,
    is_in_scope: bool,
    scope: &SessionScope,
) -> impl Iterator<Item = LocatedCommand<'a>> {
    session.commit_commands().map(move |command| {
        let folder = command.folder.as_deref();
        let ran_here = is_in_scope && folder.is_none_or(|folder| scope.has_folder(folder, session));
        LocatedCommand { command, ran_here }
    })
}

/// For each commit, the sessions that ran its `git commit`.
///
/// Unlike [`Linker::links`], this asks git nothing, so it suits a list of many commits.
pub fn committers<'a>(
    commits: &[Commit],
    sessions: &'a [Session<'a>],
    scope: &SessionScope,
) -> Vec<Vec<&'a Session<'a>>> {
    let mut sessions_by_commit = vec![Vec::new(); commits.len()];
    for session in sessions {
        if session.commit_commands().next().is_none() {
            continue;
        }
        let commands: Vec<_> = located_commands(session, scope.holds(session), scope).collect();
        for (commit, committers) in commits.iter().zip(&mut sessions_by_commit) {
            let mut commands = commands.iter();
            if commands.any(|command| command.proof_of(commit, &[]).is_some()) {
                committers.push(session);
            }
        }
    }
    sessions_by_commit
}
