//! Asking what a repository's git history has already tried.
//!
//! Answers borrow from a [`History`], so a front end calls [`open`] first. Typed paths are relative
//! to a `base`, which is the folder that the caller stands in.

use std::path::Path;
use std::time::Duration;

use super::Reporter;
use crate::context::Context;
use crate::error::Result;
use crate::git::Repository;
use crate::history::annotations::Annotations;
use crate::history::logbook::annotate::NewAnnotation;
use crate::history::logbook::doctor::{self, Check};
use crate::history::logbook::{agents_md, artifacts};
use crate::history::query::active_reverts;
use crate::history::query::audit::Suppression;
use crate::history::query::commit_row::CommitRow;
use crate::history::query::filter::CommitFilter;
use crate::history::query::search::Answer;
use crate::history::{CommitRange, History, ScanOptions};
use crate::text;

/// Which commits to look at. The default is the newest of HEAD.
#[derive(Clone, Copy, Default)]
pub struct HistoryRequest<'a> {
    /// The commit whose history it is, in place of HEAD.
    pub commit: Option<&'a str>,
    pub max_commits: Option<usize>,
    pub since: Option<&'a str>,
    pub until: Option<&'a str>,
}

pub struct SearchRequest<'a> {
    /// What the caller plans to do.
    pub plan: &'a str,
    /// Parts of the paths that the plan is about.
    pub files: &'a [String],
    pub base: &'a Path,
    pub limit: usize,
}

/// The commits that pass a filter, the newest first.
pub struct QueryResult<Rows> {
    /// Each row is made only when it is asked for.
    pub rows: Rows,
    pub total: usize,
    /// The paths that matched nothing, and what is missing from the history.
    pub notices: Vec<String>,
}

/// What to do about the files that tell agents of the digest, such as AGENTS.md.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AgentFiles {
    /// Bring our section up to date in those that have it.
    Refresh,
    /// Also add the section where it is missing.
    AddSection,
}

/// The repository around `folder`, or else around the current folder.
pub fn repository_at(context: &Context<'_>, folder: Option<&Path>) -> Result<Repository> {
    let folder = folder.unwrap_or(Path::new("."));
    Repository::open(&context.env.absolute(folder)?)
}

/// Scans the commits that the cache lacks, which on a first run takes a while.
pub fn open(
    context: &Context<'_>,
    repository: Repository,
    request: HistoryRequest<'_>,
) -> Result<History> {
    let range = CommitRange::parse(
        request.max_commits,
        request.since,
        request.until,
        context.now,
    )?;
    // The store only holds the cache, so history works without one.
    let store = context.store_for(&repository).ok();
    let options = ScanOptions::new(store.as_ref(), &repository, context.env, context.progress);
    match request.commit {
        Some(name) => {
            let head = repository.commit_named(name)?;
            History::at(head, repository, range, &options)
        }
        None => History::open(repository, range, &options),
    }
}

/// All of HEAD's history, or as much of it as can be read in about `max_time`.
pub fn open_whole(
    context: &Context<'_>,
    repository: &Repository,
    max_time: Duration,
) -> Result<History> {
    let store = context.store_for(repository)?;
    let options = ScanOptions::new(Some(&store), repository, context.env, context.progress);
    History::whole(repository.clone(), &options.with_max_time(max_time))
}

/// Reads the commits that the index lacks, the newest first, for about `max_time`.
pub fn catch_up(context: &Context<'_>, repository: &Repository, max_time: Duration) -> Result<()> {
    let store = context.store_for(repository)?;
    let options = ScanOptions::new(Some(&store), repository, context.env, context.progress);
    active_reverts::catch_up(repository, options, max_time)
}

/// Ranks what was tried, undone and relanded against a plan.
pub fn search<'h>(
    history: &'h History,
    request: &SearchRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<Answer<'h>> {
    let paths = history.normalise(request.files, request.base)?;
    let files = history.files(&paths);
    // Annotations only add to the findings, so a search goes on without them.
    let annotations = match Annotations::load(&history.repository) {
        Ok(annotations) => annotations,
        Err(error) => {
            reporter.warn(error.to_string());
            Annotations::default()
        }
    };
    history.search(request.plan, &files, request.limit, &annotations)
}

/// Turns a filter whose paths are as they were typed into one that the history can apply.
fn resolve_filter(history: &History, typed: CommitFilter, base: &Path) -> Result<CommitFilter> {
    let files = history.normalise(&typed.files, base)?;
    Ok(CommitFilter { files, ..typed })
}

pub fn query<'h>(
    history: &'h History,
    filter: CommitFilter,
    base: &Path,
) -> Result<QueryResult<impl Iterator<Item = CommitRow<'h>> + use<'h>>> {
    let matches = history.query(&resolve_filter(history, filter, base)?);
    let mut notices = matches.files.warnings;
    notices.extend(history.notices());
    Ok(QueryResult {
        total: matches.commits.len(),
        rows: matches.commits.into_iter().map(|pos| history.event(pos)),
        notices,
    })
}

/// Says how many commits matched and how many are shown. The advice is in the caller's own terms.
pub fn query_summary(total: usize, shown: usize, advice: &str) -> String {
    let matching = text::count(total as u64, "matching event");
    if shown < total {
        format!("{matching}, returned {shown} — TRUNCATED: narrow the filters, or {advice}")
    } else {
        format!("{matching}, returned {shown}")
    }
}

/// One bounded page of the commits that pass a filter. `cursor` comes from the page before.
pub fn page(
    history: &History,
    filter: CommitFilter,
    base: &Path,
    cursor: Option<&str>,
) -> Result<String> {
    history.page(&resolve_filter(history, filter, base)?, cursor)
}

/// The suppressions that are still there, the oldest first, in the files of some git pathspecs.
///
/// `commit` is the name that the history was opened at, if it was.
pub fn audit_files(
    history: &History,
    pathspecs: &[String],
    base: &Path,
    commit: Option<&str>,
) -> Result<Vec<Suppression>> {
    let pathspecs = history.normalise(pathspecs, base)?;
    let is_other_commit = commit.is_some_and(|name| name != "HEAD");
    history.audit(&pathspecs, is_other_commit)
}

/// The suppressions that are still there in all files of HEAD, the oldest first.
pub fn audit(history: &History) -> Result<Vec<Suppression>> {
    audit_files(history, &[], &history.repository.top, None)
}

/// The text of LOGBOOK.md, which is not written.
pub fn digest(history: &History, reporter: &mut impl Reporter) -> Result<String> {
    let annotations = Annotations::load(&history.repository)?;
    if let Some(warning) = annotations.warning() {
        reporter.warn(warning);
    }
    Ok(history.digest(&annotations))
}

/// Saves why a commit was made or undone, and returns the status to show.
pub fn annotate(
    context: &Context<'_>,
    history: &History,
    new: NewAnnotation,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let annotated = history.annotate(new, context.now)?;
    if let Some(error) = annotated.digest_failure {
        reporter.warn(format!(
            "the note is saved, but {} is out of date until `ctxlog history` can write it: {error}",
            artifacts::DIGEST
        ));
    }
    Ok(format!("ok: {}", annotated.status))
}

/// Writes LOGBOOK.md and events.jsonl, and returns the lines of status to show.
pub fn write_logbook(
    context: &Context<'_>,
    repository: Repository,
    request: HistoryRequest<'_>,
    agent_files: AgentFiles,
    reporter: &mut impl Reporter,
) -> Result<Vec<String>> {
    // This is checked first, so that nobody waits for a scan whose result cannot be saved.
    artifacts::check_writable(&repository)?;
    let history = open(context, repository, request)?;
    let annotations = Annotations::load(&history.repository)?;
    history.write_artifacts(&annotations)?;
    if let Some(warning) = annotations.warning() {
        reporter.warn(warning);
    }

    let mut status = vec![format!(
        "ok: wrote {} and {} from {}",
        artifacts::DIGEST,
        artifacts::EVENTS,
        text::count(history.commit_count() as u64, "commit")
    )];
    status.extend(history.notices());
    let adds_section = agent_files == AgentFiles::AddSection;
    match agents_md::wire(&history.repository.top, adds_section) {
        Ok(changes) => status.extend(changes),
        // Adding the section was asked for, but upgrading it was not. The digest is written anyway.
        Err(error) if adds_section => reporter.fail(error),
        Err(error) => reporter.warn(format!("the section for agents was not upgraded: {error}")),
    }
    Ok(status)
}

/// Checks LOGBOOK.md, the files beside it, and those that tell agents of it.
pub fn check_logbook(context: &Context<'_>, repository: &Repository) -> Result<Vec<Check>> {
    doctor::check(repository, context.env)
}
