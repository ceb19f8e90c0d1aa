//! `doctor`: checks each part, and says what is wrong and how to mend it.

mod history;
mod hooks;
mod knowledge;
mod sessions;
mod store;
mod worklog;

use std::path::PathBuf;

use serde::Serialize;

use crate::config::Config;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::worklog::Worklog;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing; nothing is wrong.
    Note,
    Repaired,
    Problem,
}

/// A row of `doctor`.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    pub part: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Finding {
    fn new(level: Level, part: &'static str, message: impl Into<String>) -> Self {
        Self {
            level,
            part,
            message: message.into(),
            path: None,
            line: None,
            hint: None,
        }
    }

    fn failure(part: &'static str, error: &Error) -> Self {
        Self {
            hint: error.hint().map(str::to_owned),
            ..Self::new(Level::Problem, part, error.to_string())
        }
    }

    fn at(self, path: impl Into<PathBuf>) -> Self {
        Self {
            path: Some(path.into().to_string_lossy().into_owned()),
            ..self
        }
    }

    fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }
}

/// Receives each finding as it is made.
pub type Report<'a> = &'a mut dyn FnMut(Finding) -> Result<()>;

/// Runs every check. One that fails is a finding, and the others still run.
pub fn check(
    store: &Store,
    env: &Env,
    now: Timestamp,
    repair: bool,
    report: Report<'_>,
) -> Result<()> {
    store::check(store, repair, report)?;
    store::guarded("worklog", report, |report| {
        worklog::check(
            store,
            &Worklog::open(store, env.cwd()?, now),
            repair,
            report,
        )
    })?;
    store::guarded("sync", report, |report| {
        let Some((target, time)) = crate::sync::last(store)? else {
            return Ok(());
        };
        report(Finding::new(
            Level::Ok,
            "sync",
            format!("last synced with {target} {}", time.ago(now)),
        ))
    })?;
    store::guarded("history", report, |report| {
        history::check(store, env, report)
    })?;
    store::guarded("sessions", report, |report| sessions::check(env, report))?;
    store::guarded("settings", report, |report| {
        let settings = Config::load(env)?.knowledge;
        store::guarded("knowledge", report, |report| {
            knowledge::check(store, &settings, env, report)
        })
    })?;
    hooks::check(store, env, now, repair, report)
}
