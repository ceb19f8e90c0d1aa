//! Which sessions made a commit. Running `git commit` is proof; otherwise it takes edits to its files at a fitting time.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::outline::Committing;
use super::{Session, SessionScope, Source};
use crate::error::Result;
use crate::git::{Amendments, Commit, Repository};
use crate::hosts::common::shell;
use crate::text::time::{Timestamp, rough};

/// Clocks and rounding.
const SLACK: i64 = 2;
/// How long a commit may take, where a transcript does not say when the command ended.
const MAX_COMMAND: i64 = 120;
/// An edit counts fully if it is committed this soon, and then less until it no longer does.
const PROMPTLY: i64 = 6 * 3600;
const AT_LATEST: i64 = 36 * 3600;
const MAX_FILES_DATED: usize = 20;
/// How much older than a commit one may be that was squashed into it, and how many such are looked at.
const SQUASHED_WITHIN: i64 = 14 * 24 * 3600;
const MAX_SQUASHED: usize = 100;

/// How an earlier commit became this one.
#[derive(Clone, Copy)]
enum Form {
    SamePatch,
    Amended,
    Squashed,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CommitLink {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    pub score: f64,
    #[serde(default)]
    pub reason: String,
}

pub struct LinkedSession<'a> {
    pub link: CommitLink,
    pub session: &'a Session<'a>,
    /// When it did the work for this commit: after its commit before, and up to this one.
    pub span: (Option<Timestamp>, Option<Timestamp>),
}

type Edits = HashMap<String, Vec<Timestamp>>;

pub struct Linker<'a> {
    repository: &'a Repository,
    /// Each session, whether it belongs to the repository, and when it edited each file there.
    sessions: Vec<(&'a Session<'a>, bool, Edits)>,
    /// The commits that this repository's sessions reported, as far as git still has them.
    reported: OnceCell<Vec<Commit>>,
    pub amendments: Amendments,
    scope: SessionScope,
}

impl<'a> Linker<'a> {
    pub fn new(repository: &'a Repository, sessions: &'a [Session<'a>]) -> Self {
        let scope = SessionScope::around(&repository.top);
        let with_edits = |session: &'a Session<'a>| {
            let (is_here, mut edits) = (scope.holds(session), Edits::new());
            for (path, time) in session
                .edits()
                .filter(|_| is_here)
                .filter_map(|(path, time)| Some((scope.relative(path, session)?, time?)))
            {
                edits.entry(path).or_default().push(time);
            }
            (session, is_here, edits)
        };
        let sessions = sessions.iter().map(with_edits).collect();
        Self {
            repository,
            sessions,
            reported: OnceCell::new(),
            amendments: repository.amendments(),
            scope,
        }
    }

    /// The best first.
    pub fn links(&self, commit: &Commit, files: &[String]) -> Result<Vec<LinkedSession<'a>>> {
        let (earlier, mut previous, mut links) =
            (self.earlier_forms(commit)?, BTreeMap::new(), Vec::new());
        for (session, is_here, edits) in &self.sessions {
            let proof = |run: &Committing| {
                proof(
                    run,
                    commit,
                    &earlier,
                    *is_here && !is_elsewhere(run, &self.scope),
                )
            };
            let proofs = session.commits().filter_map(|run| Some((proof(run)?, run)));
            let (score, reason, end) = match proofs.max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
                Some(((score, reason), run)) => (score, reason.to_owned(), run.started),
                None => match self.by_edits(commit, files, edits, &mut previous)? {
                    Some((score, reason, last)) => (score, reason, Some(last)),
                    None => continue,
                },
            };
            let is_other =
                |run: &&Committing| !run.failed && run.started < end && proof(run).is_none();
            let start = session
                .commits()
                .filter(is_other)
                .filter_map(|run| run.started)
                .max();
            let link = CommitLink {
                id: session.header.id.clone(),
                source: Some(session.source),
                score: (score * 100.0).round() / 100.0,
                reason,
            };
            links.push(LinkedSession {
                link,
                session,
                span: (start, end),
            });
        }
        links.sort_by(|a, b| b.link.score.total_cmp(&a.link.score));
        Ok(links)
    }

    /// The reported commits that were amended, rebased or squashed into this one.
    fn earlier_forms(&self, commit: &Commit) -> Result<Vec<(&Commit, Form)>> {
        if self.reported.get().is_none() {
            // A folder that is gone may have been a worktree.
            let is_gone = |run: &Committing| {
                run.folder
                    .as_ref()
                    .is_some_and(|folder| !std::path::Path::new(folder).exists())
            };
            let runs = self.sessions.iter().flat_map(|(session, is_here, _)| {
                session
                    .commits()
                    .filter(move |run| *is_here || is_gone(run))
            });
            let ids: Vec<&str> = runs
                .flat_map(|run| &run.reported)
                .map(String::as_str)
                .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
                .collect();
            let _ = self.reported.set(if ids.is_empty() {
                Vec::new()
            } else {
                self.repository.commits_named(&ids)?
            });
        }
        let is_alike = |old: &&Commit| {
            old.oid != commit.oid
                && (old.authored == commit.authored || old.subject == commit.subject)
        };
        let alike: Vec<&Commit> = self
            .reported
            .get()
            .into_iter()
            .flatten()
            .filter(is_alike)
            .collect();
        let ids = if alike.is_empty() {
            Vec::new()
        } else {
            self.repository
                .patch_ids(alike.iter().chain([&commit]).map(|it| it.oid.to_string()))?
        };
        let id_of = |commit: &Commit| {
            ids.iter()
                .find(|(_, of)| *of == commit.oid)
                .map(|(id, _)| id)
        };
        let mut forms = Vec::new();
        let mut others = Vec::new();
        for old in self
            .reported
            .get()
            .into_iter()
            .flatten()
            .filter(|old| old.oid != commit.oid)
        {
            if id_of(old).is_some() && id_of(old) == id_of(commit) {
                forms.push((old, Form::SamePatch));
            } else if (old.authored == commit.authored && old.subject == commit.subject)
                || self
                    .amendments
                    .before(&commit.oid)
                    .any(|oid| oid == old.oid.as_str())
            {
                forms.push((old, Form::Amended));
            } else if (commit.authored.0 - SQUASHED_WITHIN..=commit.committed.0)
                .contains(&old.committed.0)
            {
                others.push(old);
            }
        }
        forms.extend(
            self.squashed(commit, others)?
                .into_iter()
                .map(|old| (old, Form::Squashed)),
        );
        Ok(forms)
    }

    /// Those that are not in the commit's history, and that left half of their files just as it leaves them.
    fn squashed<'c>(
        &self,
        commit: &Commit,
        mut others: Vec<&'c Commit>,
    ) -> Result<Vec<&'c Commit>> {
        let tips: Vec<_> = others.iter().map(|old| old.oid.clone()).collect();
        let apart = self
            .repository
            .commits_since(&tips, std::slice::from_ref(&commit.oid))?;
        others.retain(|old| apart.contains(&old.oid));
        others.sort_by_key(|old| std::cmp::Reverse(old.committed));
        let ids: Vec<&str> = others
            .iter()
            .take(MAX_SQUASHED)
            .map(|old| old.oid.as_str())
            .collect();
        let mut squashed = Vec::new();
        if !ids.is_empty() {
            let files = self.repository.changed_files(None, &commit.oid)?;
            let blobs: HashMap<_, _> = files
                .iter()
                .map(|file| (&file.path, &file.new_blob))
                .collect();
            self.repository
                .patches(&ids, false, |_| false, &mut |patch| {
                    let same = patch.files.iter().filter(|file| {
                        file.new_blob.is_some() && blobs.get(&file.path) == Some(&&file.new_blob)
                    });
                    squashed.extend(
                        (2 * same.count() >= patch.files.len().max(1)).then_some(patch.oid),
                    );
                })?;
        }
        others.retain(|old| squashed.iter().any(|oid| oid == old.oid.as_str()));
        Ok(others)
    }

    fn by_edits(
        &self,
        commit: &Commit,
        files: &[String],
        edits: &Edits,
        previous: &mut BTreeMap<String, Option<Timestamp>>,
    ) -> Result<Option<(f64, String, Timestamp)>> {
        let was_amended = self.amendments.before(&commit.oid).next().is_some();
        let (time, mut lasts) = (commit.authored.0, Vec::new());
        let latest = if was_amended {
            commit.committed.0.max(time)
        } else {
            time
        };
        for file in files {
            let in_time = edits
                .get(file)
                .into_iter()
                .flatten()
                .filter(|at| (time - AT_LATEST..=latest + SLACK).contains(&at.0));
            let Some(&last) = in_time.max() else { continue };
            if !previous.contains_key(file) && previous.len() < MAX_FILES_DATED {
                previous.insert(
                    file.clone(),
                    self.repository.previous_change(&commit.oid, file)?,
                );
            }
            // An earlier commit has taken the edit, unless the two were made in one go.
            let is_taken = previous
                .get(file)
                .copied()
                .flatten()
                .is_some_and(|before| last <= before && before.0 < time - 5 * SLACK);
            lasts.extend((!is_taken).then_some(last));
        }
        Ok(lasts.iter().max().map(|&last| {
            let (gap, share) = (
                if last.0 > time + SLACK { latest } else { time } - last.0,
                lasts.len() as f64 / files.len() as f64,
            );
            let lateness = (gap - PROMPTLY).max(0) as f64 / (AT_LATEST - PROMPTLY) as f64;
            let reason = format!(
                "edited {} of its {}, the last {} before it",
                lasts.len(),
                crate::text::count(files.len() as u64, "file"),
                rough(gap)
            );
            (0.45 + 0.4 * share * (1.0 - lateness), reason, last)
        }))
    }
}

fn is_elsewhere(run: &Committing, scope: &SessionScope) -> bool {
    run.folder
        .as_deref()
        .is_some_and(|folder| !scope.has_folder(folder))
}

/// For each commit, the sessions that ran its `git commit`. This asks git nothing, so it suits a list.
pub fn committers<'a>(
    commits: &[Commit],
    sessions: &'a [Session<'a>],
    scope: &SessionScope,
) -> Vec<Vec<&'a Session<'a>>> {
    let mut found = vec![Vec::new(); commits.len()];
    for session in sessions
        .iter()
        .filter(|session| session.commits().next().is_some())
    {
        let is_here = scope.holds(session);
        let runs: Vec<_> = session
            .commits()
            .map(|run| (run, is_here && !is_elsewhere(run, scope)))
            .collect();
        for (commit, found) in commits.iter().zip(&mut found) {
            found.extend(
                runs.iter()
                    .any(|&(run, is_here)| proof(run, commit, &[], is_here).is_some())
                    .then_some(session),
            );
        }
    }
    found
}

fn proof(
    run: &Committing,
    commit: &Commit,
    earlier: &[(&Commit, Form)],
    is_here: bool,
) -> Option<(f64, &'static str)> {
    let reports = |commit: &Commit| {
        run.reported
            .iter()
            .any(|id| id.len() >= 4 && commit.oid.as_str().starts_with(id))
    };
    let unquoted = |text: &str| text.replace(['\\', '"', '\''], "");
    let names = |commit: &Commit| {
        !commit.subject.is_empty() && unquoted(&run.command).contains(&unquoted(&commit.subject))
    };
    let start = run.started.map(|time| time.0);
    let end = run
        .finished
        .map(|time| time.0)
        .filter(|end| *end > 0)
        .or(start.map(|start| start + MAX_COMMAND));
    let is_during = |time: Timestamp, slack| {
        start
            .zip(end)
            .is_some_and(|(start, end)| (start - slack..=end + slack).contains(&time.0))
    };
    // A command that failed may only have printed an old log.
    let is_made = |commit: &Commit| {
        reports(commit)
            && ((is_here && (!run.failed || is_during(commit.committed, MAX_COMMAND)))
                || names(commit))
    };
    if is_made(commit) {
        return Some((1.0, "ran the git commit that made it"));
    }
    match earlier
        .iter()
        .find(|(old, _)| is_made(old))
        .map(|(_, form)| form)
    {
        Some(Form::SamePatch) => Some((
            0.98,
            "ran the git commit that was rebased or amended into it, with the same patch",
        )),
        Some(Form::Amended) => Some((0.9, "ran the git commit that was amended into it")),
        Some(Form::Squashed) => Some((0.88, "ran a git commit that was squashed into it")),
        None if !is_here => None,
        None if run.failed => None,
        None if is_during(commit.authored, MAX_COMMAND) && names(commit) => {
            Some((0.95, "ran git commit with its subject when it was written"))
        }
        None => (run.reported.is_empty()
            && !shell::states_message(&run.command)
            && is_during(commit.committed, SLACK)
            && is_during(commit.authored, SLACK))
        .then_some((0.87, "ran git commit at the moment it was made")),
    }
}
