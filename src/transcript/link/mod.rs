//! Which sessions made a commit.
//!
//! The best evidence is that a session ran the `git commit` (`proof`), even if the commit has been
//! rewritten since (`rewrites`). Failing that, it takes edits to the commit's files at a fitting
//! time (`edits`). Merely being open at the time links nothing.

mod edits;
mod proof;
mod rewrites;

use std::cell::OnceCell;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::edits::{EditMatcher, EditTimes};
use self::proof::LocatedCommand;
use self::rewrites::EarlierForm;
use super::outline::CommitCommand;
use super::scope::SessionScope;
use super::session::Session;
use crate::error::Result;
use crate::git::{Amendments, Commit, Repository};
use crate::hosts::sources::Source;
use crate::text::time::Timestamp;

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
}

/// Why a session is linked to a commit.
struct Evidence {
    score: f64,
    reason: String,
    /// The time of the command or edit that it rests on.
    time: Option<Timestamp>,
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
        let mut links = Vec::new();
        for candidate in &self.candidates {
            let mut evidence = self.evidence_of_commands(candidate, commit, &earlier);
            if evidence.is_none() {
                evidence = evidence_of_edits(candidate, &mut edit_matcher)?;
            }
            let Some(evidence) = evidence else {
                continue;
            };
            let span = WorkSpan {
                after: self.previous_commit_time(candidate, commit, &earlier, evidence.time),
                until: evidence.time,
            };
            let session = candidate.session;
            let link = CommitLink {
                id: session.header.id.clone(),
                source: Some(session.source),
                score: (evidence.score * 100.0).round() / 100.0,
                reason: evidence.reason,
            };
            links.push(LinkedSession {
                link,
                session,
                span,
            });
        }
        links.sort_by(|first, second| second.link.score.total_cmp(&first.link.score));
        Ok(links)
    }

    fn commands_of(&self, candidate: &Candidate<'a>) -> impl Iterator<Item = LocatedCommand<'a>> {
        located_commands(candidate.session, candidate.is_in_scope, &self.scope)
    }

    /// The best proof among a session's commands. Of equal ones, it is the last.
    fn evidence_of_commands(
        &self,
        candidate: &Candidate<'a>,
        commit: &Commit,
        earlier: &[EarlierForm<'_>],
    ) -> Option<Evidence> {
        self.commands_of(candidate)
            .filter_map(|located| {
                let proof = located.proof_of(commit, earlier)?;
                Some(Evidence {
                    score: proof.score(),
                    reason: proof.reason().to_owned(),
                    time: located.command.started,
                })
            })
            .max_by(|first, second| first.score.total_cmp(&second.score))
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
                    ids.extend(command.reported_ids.iter().map(String::as_str));
                }
            }
        }
        // The ids come from transcripts, and git would take other text for an option or a range.
        ids.retain(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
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
        }
    }
}

fn evidence_of_edits(
    candidate: &Candidate<'_>,
    matcher: &mut EditMatcher<'_>,
) -> Result<Option<Evidence>> {
    let Some(overlap) = matcher.overlap(&candidate.edit_times)? else {
        return Ok(None);
    };
    Ok(Some(Evidence {
        score: overlap.score(),
        reason: overlap.reason(),
        time: Some(overlap.last_edit),
    }))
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
        let ran_here = is_in_scope && folder.is_none_or(|folder| scope.has_folder(folder));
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
