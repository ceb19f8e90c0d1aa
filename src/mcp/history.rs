//! Logbook's five tools, under its names and arguments.

use std::num::NonZeroUsize;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Lines, Tool, schema};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::logbook::annotations::{Annotations, NewAnnotation, Side};
use crate::history::query::audit;
use crate::history::query::filter::CommitFilter;
use crate::history::query::page::WARNING;
use crate::history::{CommitRange, History, ScanOptions};
use crate::platform;
use crate::text::{self, budget, json};

const ROOTS: &str = "LOGBOOK_MCP_ROOTS";
const DEFAULT_EVENTS: usize = 100;
const MAX_EVENTS: usize = 1000;
const AUDIT_ROWS: usize = 40;

/// A repository within the server's folder, the repository around that, or one of the extra roots.
fn repository(call: &Call<'_>, named: Option<&str>) -> Result<Repository> {
    let cwd = call.env.cwd()?;
    let extra = call
        .env
        .var_os(ROOTS)
        .into_iter()
        .flat_map(std::env::split_paths)
        .filter(|root| !root.as_os_str().is_empty());
    let own = [cwd.to_owned()]
        .into_iter()
        .chain(Repository::discover(cwd).map(|own| own.top));
    let roots: Vec<_> = extra
        .filter_map(|root| platform::canonical(cwd.join(root)).ok())
        .chain(own)
        .collect();
    let allowed = |dir: &Path| match roots.iter().any(|root| dir.starts_with(root)) {
        true => Ok(()),
        false => Err(Error::new(format!(
            "repo {:?} is outside the allowed roots",
            named.unwrap_or_default()
        ))
        .with_hint(format!(
            "the server reads its own folder and repository, and the folders in {ROOTS}"
        ))),
    };
    let dir = crate::paths::resolve(&crate::paths::clean(&cwd.join(named.unwrap_or("."))))?;
    allowed(&dir)?;
    Repository::open(&dir).and_then(|repository| allowed(&repository.top).map(|()| repository))
}

fn open(
    call: &Call<'_>,
    repo: Option<&str>,
    since: Option<&str>,
    until: Option<&str>,
) -> Result<History> {
    let repository = repository(call, repo)?;
    let window = CommitRange::parse(None, since, until, call.now)?;
    let store = crate::store::Store::locate(
        crate::store::StoreLocation::Around(&repository.top),
        call.env,
    )
    .ok();
    let options = ScanOptions::new(store.as_ref(), &repository, call.env, call.progress);
    History::open(repository, window, &options)
}

/// A digest of git history: reverted approaches, hotspots, suppressions and weakened tests.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Digest {
    repo: Option<String>,
}

impl Tool for Digest {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let history = open(call, self.repo.as_deref(), None, None)?;
        Ok(vec![call.fit(
            history.digest(&Annotations::load(&history.repository)?),
            "`ctxlog history` writes all to LOGBOOK.md",
        )])
    }
}

/// Defines a tool that takes the filters. serde cannot both flatten a struct and refuse unknown fields.
macro_rules! with_filters {
    ($(#[$about:meta])* $name:ident { $(#[$own_about:meta])* $own:ident: $kind:ty }) => {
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
            $own: $kind,
        }

        impl $name {
            fn open(&self, call: &Call<'_>) -> Result<(History, CommitFilter)> {
                let history = open(call, self.repo.as_deref(), self.since.as_deref(), self.until.as_deref())?;
                let files: Vec<String> = self.file.iter().chain(&self.files).cloned().collect();
                let files = history.normalise(&files, &history.repository.top)?;
                let Self { revert, suppress, weakened, weaken, downgrade, .. } = *self;
                let grep = self.grep.clone();
                Ok((history, CommitFilter { files, revert, suppress, weakened, weaken, downgrade, grep }))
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

with_filters! {
    /// One page of matching commits, with reverts marked.
    Context {
        /// The token after NEXT
        cursor: Option<String>
    }
}

impl Tool for Query {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let limit = self.limit.map_or(DEFAULT_EVENTS, usize::from);
        if limit > MAX_EVENTS {
            return Err(Error::new(format!("limit must be from 1 to {MAX_EVENTS}")));
        }
        let (history, filter) = self.open(call)?;
        let matches = history.query(&filter);
        let remarks: Vec<String> = [WARNING.to_owned()]
            .into_iter()
            .chain(matches.files.warnings)
            .chain(history.notices())
            .collect();
        let remarks = budget::cut(&remarks.join("\n"), 600).into_owned();
        // A limit that is asked for is Logbook's promise, and so overrides the budget.
        let mut lines = Lines::within(if self.limit.is_some() {
            usize::MAX
        } else {
            call.budget() - remarks.len()
        });
        lines.extend(
            matches
                .commits
                .iter()
                .take(limit)
                .map(|&pos| json::to_string(&history.event(pos))),
        );
        let events: Vec<String> = lines
            .kept
            .into_iter()
            .filter(|line| line.ends_with('}'))
            .collect();
        let (total, shown) = (matches.commits.len(), events.len());
        let cut = if shown < total {
            " — TRUNCATED: narrow the filters, or give a limit"
        } else {
            ""
        };
        let count = format!(
            "{}, returned {shown}{cut}",
            text::count(total as u64, "matching event")
        );
        Ok(vec![[vec![count], events].concat().join("\n"), remarks])
    }
}

impl Tool for Context {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let (history, filter) = self.open(call)?;
        Ok(vec![history.page(&filter, self.cursor.as_deref())?])
    }
}

/// The suppressions and skipped tests that are still there, the oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Audit {
    repo: Option<String>,
}

impl Tool for Audit {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let rows = open(call, self.repo.as_deref(), None, None)?.audit(&[], false)?;
        Ok(vec![call.fit(
            audit::page(&rows, AUDIT_ROWS, call.now),
            "`ctxlog history audit --json` prints all",
        )])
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
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let Self {
            repo,
            sha,
            why,
            span,
            side,
            evidence_file,
            by,
        } = self;
        let draft = NewAnnotation {
            commit: sha,
            why,
            by,
            span,
            side,
            evidence_file,
        };
        Ok(vec![format!(
            "ok: {}",
            open(call, repo.as_deref(), None, None)?.annotate(draft, call.now)?
        )])
    }
}
