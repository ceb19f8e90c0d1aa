//! What history says of the files themselves: their last changes, and which change most.

use std::path::Path;

use crate::error::Result;
use crate::history::History;
use crate::history::query::active_reverts::FileHistory;
use crate::history::query::commit_row::SHORT_ID;
use crate::history::query::hotspots::FileChurn;
use crate::leads::brief_context::BriefContext;
use crate::leads::brief_text::{command_word, history_command};
use crate::leads::lead::{Gathered, Lead, LeadKind, PATH_BYTES, SUBJECT_BYTES};
use crate::leads::rank;
use crate::paths::file_kind::{self, FileKind};
use crate::platform;
use crate::recall::Place;
use crate::text::{self, quote, safe};
use crate::workspace::PathPattern;

/// Looking for the nearest path is slow, and a few such notices make the point.
const MAX_MISSING_PATHS: usize = 3;

pub fn gather(brief: &BriefContext<'_>, gathered: &mut Gathered) -> Result<()> {
    let Some(history) = brief.history else {
        return Ok(());
    };
    let focus = &brief.focus;
    gathered.notices.extend(history.notices());
    let missing = focus
        .patterns
        .iter()
        .filter(|pattern| is_missing(brief, pattern));
    for pattern in missing.take(MAX_MISSING_PATHS) {
        gathered
            .notices
            .push(missing_notice(history, pattern.name()));
    }
    let nested = focus
        .patterns
        .iter()
        .filter_map(|pattern| nested_notice(brief, pattern));
    gathered.notices.extend(nested.take(MAX_MISSING_PATHS));
    for file in brief.files {
        if focus.names(file.path) && is_news(brief, file) {
            gathered.leads.push(last_change_lead(brief, file));
        }
    }
    if focus.is_everything()
        || focus
            .patterns
            .iter()
            .any(|pattern| has_many_files(brief, pattern))
    {
        let files = history.file_churn();
        let hotspots = files.iter().filter(|file| is_hotspot_in_focus(brief, file));
        for hotspot in hotspots.take(brief.max_per_kind) {
            gathered.leads.push(hotspot_lead(brief, hotspot));
        }
    }
    Ok(())
}

/// Whether a path is neither on disk nor at HEAD, which is most likely a slip.
fn is_missing(brief: &BriefContext<'_>, pattern: &PathPattern) -> bool {
    let name = pattern.name();
    matches!(pattern, PathPattern::Path(_))
        && !brief.worklog.workspace.top.join(name).exists()
        && !brief.last_changed.contains_key(name)
}

fn missing_notice(history: &History, name: &str) -> String {
    let path = safe::code(name, PATH_BYTES);
    match history.nearest_path(name) {
        Some(nearest) if nearest != name => {
            format!(
                "{path} does not exist; the nearest is {}.",
                safe::code(nearest, PATH_BYTES)
            )
        }
        _ => format!("{path} does not exist."),
    }
}

/// Says where to ask about a path that lies in a submodule, or another repository inside this one.
fn nested_notice(brief: &BriefContext<'_>, pattern: &PathPattern) -> Option<String> {
    let top = &brief.worklog.workspace.top;
    let path = top.join(pattern.name());
    let mut folders = path.ancestors().take_while(|folder| folder != top);
    let nested = folders.find(|folder| folder.join(".git").exists())?;
    let shown = platform::slashed(nested.strip_prefix(top).ok()?);
    let from_here = nested.strip_prefix(brief.context.env.cwd().ok()?);
    let folder = platform::slashed(from_here.unwrap_or(nested));
    let inner = platform::slashed(&Path::new(".").join(path.strip_prefix(nested).ok()?));
    Some(format!(
        "{} is a repository of its own; for its history, run `cd {} && ctxlog brief {}`.",
        safe::code(&shown, PATH_BYTES),
        command_word(&folder),
        command_word(&inner)
    ))
}

/// An agent that gave its task needs a last change only if that is recent, or about the same.
fn is_news(brief: &BriefContext<'_>, file: &FileHistory<'_>) -> bool {
    brief.focus.words.is_empty()
        || brief.context.now.seconds_since(file.time) <= rank::RECENT_CHANGE_SECONDS
        || brief.focus.text_relevance(file.raw_subject).is_some()
}

fn last_change_lead(brief: &BriefContext<'_>, file: &FileHistory<'_>) -> Lead {
    let path = file.path;
    let commits = text::count(file.count as u64, "commit");
    let subject = quote::quoted(file.raw_subject, SUBJECT_BYTES);
    Lead {
        kind: LeadKind::LastChange,
        time: Some(file.time),
        source: format!("git {:.SHORT_ID$}", file.sha),
        text: format!(
            "{}: {commits}, the last {subject}",
            safe::code(path, PATH_BYTES)
        ),
        stale: false,
        more: history_command(LeadKind::LastChange, &[path]),
        place: Place::Commit(file.sha.to_string()),
        score: rank::LAST_CHANGE * brief.freshness(Some(file.time)),
    }
}

fn has_many_files(brief: &BriefContext<'_>, pattern: &PathPattern) -> bool {
    matches!(pattern, PathPattern::Glob { .. })
        || brief.worklog.workspace.top.join(pattern.name()).is_dir()
}

fn is_hotspot_in_focus(brief: &BriefContext<'_>, file: &FileChurn<'_>) -> bool {
    file.class == FileKind::Src
        && !file_kind::is_sample(file.path)
        && file.commits > 1
        && brief.focus.path_relevance(file.path).is_some()
}

fn hotspot_lead(brief: &BriefContext<'_>, hotspot: &FileChurn<'_>) -> Lead {
    // A file's own history may count more commits: those of a file that it was split from.
    let mut commits = u64::from(hotspot.commits);
    if let Some(file) = brief.files.iter().find(|file| file.path == hotspot.path) {
        commits = commits.max(file.count as u64);
    }
    let path = safe::code(hotspot.path, PATH_BYTES);
    let commits = text::count(commits, "commit");
    Lead {
        kind: LeadKind::Hotspot,
        time: brief.last_changed.get(hotspot.path).copied(),
        source: "git".to_owned(),
        text: format!("{path}: {commits}, {} of them fixes", hotspot.fixes),
        stale: false,
        more: history_command(LeadKind::Hotspot, &[hotspot.path]),
        place: Place::ChangesOf(hotspot.path.to_owned()),
        score: if brief.focus.is_everything() {
            rank::HOTSPOT_OF_REPOSITORY
        } else {
            rank::HOTSPOT_OF_FOLDER
        },
    }
}
