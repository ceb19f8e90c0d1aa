//! Logbook's five tools, under its names and arguments.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use super::lines::Lines;
use super::schema;
use super::tool::{Call, Tool};
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::History;
use crate::history::annotations::Side;
use crate::history::logbook::annotate::NewAnnotation;
use crate::history::query::audit;
use crate::history::query::filter::CommitFilter;
use crate::history::query::page::WARNING;
use crate::ops::Reporter;
use crate::ops::history::{self, HistoryRequest};
use crate::text::page::Keep;
use crate::text::{budget, json};
use crate::{paths, platform};

/// The variable that lists more folders whose repositories a model may name.
const ROOTS: &str = "LOGBOOK_MCP_ROOTS";

/// Logbook's limits for the rows of a query and of an audit.
const DEFAULT_QUERY_ROWS: usize = 100;
const MAX_QUERY_ROWS: usize = 1000;
const AUDIT_ROWS: usize = 40;

/// The notices of a query are cut to this, which leaves room for rows even in the smallest budget.
const MAX_NOTICE_BYTES: usize = 600;

/// The server's folder, the repository around that, and the folders that the user has added.
fn allowed_roots(env: &Env) -> Result<Vec<PathBuf>> {
    let cwd = env.cwd()?;
    let mut roots = vec![cwd.to_owned()];
    if let Some(repository) = Repository::discover(cwd) {
        roots.push(repository.top);
    }
    for root in std::env::split_paths(env.var_os(ROOTS).unwrap_or_default()) {
        if !root.as_os_str().is_empty()
            && let Ok(root) = platform::canonical(cwd.join(root))
        {
            roots.push(root);
        }
    }
    Ok(roots)
}

fn require_allowed(folder: &Path, roots: &[PathBuf], repo: Option<&str>) -> Result<()> {
    if roots.iter().any(|root| folder.starts_with(root)) {
        return Ok(());
    }
    let repo = repo.unwrap_or_default();
    let hint =
        format!("the server reads its own folder and repository, and the folders in {ROOTS}");
    Err(Error::invalid(format!("repo {repo:?} is outside the allowed roots")).with_hint(hint))
}

/// Opens the history of the repository that the argument `repo` names, if a model may read it.
fn open(context: &Context<'_>, repo: Option<&str>, request: HistoryRequest<'_>) -> Result<History> {
    let roots = allowed_roots(context.env)?;
    let folder = context.env.cwd()?.join(repo.unwrap_or("."));
    let folder = paths::resolve(&paths::clean(&folder))?;
    require_allowed(&folder, &roots, repo)?;
    let repository = history::repository_at(context, Some(&folder))?;
    // An allowed folder may lie in a repository that reaches further.
    require_allowed(&repository.top, &roots, repo)?;
    let history = history::open(context, repository, request)?;
    Ok(history.for_tool())
}

fn open_whole(context: &Context<'_>, repo: &Option<String>) -> Result<History> {
    open(context, repo.as_deref(), HistoryRequest::default())
}

/// A digest of git history: reverted approaches, hotspots, suppressions and weakened tests.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Digest {
    repo: Option<String>,
}

impl Tool for Digest {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let history = open_whole(call.context, &self.repo)?;
        let digest = history::digest(&history, call)?;
        let more = "`ctxlog history` writes all to LOGBOOK.md";
        Ok(vec![call.fit(digest, more)])
    }
}

/// Defines the arguments of a tool that takes the filters and one argument of its own.
///
/// A shared struct would be plainer, but serde cannot both flatten one and refuse unknown fields.
macro_rules! with_filters {
    ($(#[$about:meta])* $name:ident { $(#[$own_about:meta])* $own:ident: $own_type:ty }) => {
        $(#[$about])*
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            repo: Option<String>,
            /// Part of a path
            file: Option<String>,
            #[serde(default)]
            files: Vec<String>,
            #[serde(default)]
            revert: bool,
            #[serde(default)]
            suppress: bool,
            /// Tests check less
            #[serde(default)]
            weakened: bool,
            /// Least net assertions removed
            weaken: Option<i64>,
            /// Least assertions downgraded
            downgrade: Option<u32>,
            /// In the subject
            grep: Option<String>,
            /// YYYY-MM-DD
            since: Option<String>,
            until: Option<String>,
            $(#[$own_about])*
            $own: $own_type,
        }

        impl $name {
            fn open(&self, context: &Context<'_>) -> Result<History> {
                let request = HistoryRequest {
                    since: self.since.as_deref(),
                    until: self.until.as_deref(),
                    ..HistoryRequest::default()
                };
                open(context, self.repo.as_deref(), request)
            }

            fn filter(&self) -> CommitFilter {
                CommitFilter {
                    files: self.file.iter().chain(&self.files).cloned().collect(),
                    revert: self.revert,
                    suppress: self.suppress,
                    weakened: self.weakened,
                    weaken: self.weaken,
                    downgrade: self.downgrade,
                    grep: self.grep.clone(),
                }
            }
        }
    };
}

with_filters! {
    /// Matching commits as JSON Lines, the newest first. logbook_context is shorter.
    Query {
        /// At most 1000
        limit: Option<NonZeroUsize>
    }
}

impl Tool for Query {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let limit = self.limit.map_or(DEFAULT_QUERY_ROWS, NonZeroUsize::get);
        if limit > MAX_QUERY_ROWS {
            let message = format!("limit must be from 1 to {MAX_QUERY_ROWS}");
            return Err(Error::invalid(message));
        }
        let history = self.open(call.context)?;
        let result = history::query(&history, self.filter(), &history.repository.top)?;

        let mut notices = vec![WARNING.to_owned()];
        notices.extend(result.notices);
        let notices = budget::cut(&notices.join("\n"), MAX_NOTICE_BYTES).into_owned();
        // A limit that is asked for is Logbook's promise, and so overrides the budget.
        let room = match self.limit {
            Some(_) => usize::MAX,
            None => call.budget() - notices.len(),
        };
        let mut lines = Lines::new(room, Keep::First);
        lines.add_all(result.rows.take(limit).map(|row| json::to_string(&row)));
        let mut rows = lines.into_kept();
        // A row that was cut to fit is no JSON any more, so it counts as left out.
        rows.retain(|row| row.ends_with('}'));

        let summary = history::query_summary(result.total, rows.len(), "give a limit");
        rows.insert(0, summary);
        Ok(vec![rows.join("\n"), notices])
    }
}

with_filters! {
    /// One page of matching commits, with reverts marked.
    ContextPage {
        /// The token after NEXT
        cursor: Option<String>
    }
}

impl Tool for ContextPage {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let history = self.open(call.context)?;
        let top = &history.repository.top;
        let page = history::page(&history, self.filter(), top, self.cursor.as_deref())?;
        Ok(vec![page])
    }
}

/// The suppressions and skipped tests that are still there, the oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    repo: Option<String>,
}

impl Tool for Audit {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let history = open_whole(call.context, &self.repo)?;
        let suppressions = history::audit(&history)?;
        // In a history that is cut short, a suppression seems younger than it is.
        for notice in history.notices() {
            call.warn(notice);
        }
        let page = audit::page(&suppressions, AUDIT_ROWS, call.context.now);
        let more = "`ctxlog history audit --json` prints all";
        Ok(vec![call.fit(page, more)])
    }
}

/// Save why a commit was made or undone, in annotations.jsonl, and refresh LOGBOOK.md.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Annotate {
    repo: Option<String>,
    sha: String,
    /// One sentence
    why: String,
    /// An exact quote from the commit
    span: Option<String>,
    #[serde(default)]
    #[schemars(schema_with = "schema::names::<Side>")]
    side: Option<Side>,
    /// The file that has the quote
    evidence_file: Option<String>,
    by: Option<String>,
}

impl Tool for Annotate {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let history = open_whole(call.context, &self.repo)?;
        let annotation = NewAnnotation {
            commit: self.sha,
            why: self.why,
            by: self.by,
            span: self.span,
            side: self.side,
            evidence_file: self.evidence_file,
        };
        let status = history::annotate(call.context, &history, annotation, call)?;
        Ok(vec![status])
    }
}
