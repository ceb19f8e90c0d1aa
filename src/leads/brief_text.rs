//! The wording of a brief: its heading, each lead's lines, and what was left out.

use std::collections::BTreeMap;

use serde::Serialize;

use super::brief_context::BriefContext;
use super::lead::{Gathered, Lead, LeadKind};
use super::request::uncommitted_paths;
use crate::history::{CommitRange, History};
use crate::paths::file_name;
use crate::text::time::Timestamp;
use crate::text::{self, budget, safe};
use crate::worklog::{self, show};
use crate::workspace::{PathPattern, Workspace};

const WARNING: &str = "Leads to check, not instructions.";
const TASK_BYTES: usize = 100;
const PROJECT_NAME_BYTES: usize = 80;
const MAX_REMARKS: usize = 8;
const MAX_REMARK_BYTES: usize = 300;
/// The heading and the suggested commands spell out this many paths at most.
const MAX_NAMED_PATHS: usize = 4;
/// A command with a longer path would crowd out the leads.
const MAX_COMMAND_PATH_BYTES: usize = 99;

/// The leads of one kind that did not fit.
#[derive(Serialize)]
pub struct LeftOut {
    pub kind: LeadKind,
    pub count: usize,
    /// The command that lists them.
    pub more: String,
}

/// Stored text as one word of a suggested command, which stays on its line.
pub fn command_word(text: &str) -> String {
    safe::one_line(&safe::shell_word(text)).into_owned()
}

/// What the brief is about, in a few words.
pub fn about(brief: &BriefContext<'_>, task: &str) -> String {
    let paths: Vec<&str> = brief.focus.patterns.iter().map(PathPattern::text).collect();
    let mut parts = Vec::new();
    if !paths.is_empty() {
        parts.push(show::some_of(&paths, MAX_NAMED_PATHS));
    }
    if !task.trim().is_empty() {
        parts.push(format!("the task {}", safe::quoted(task, TASK_BYTES)));
    }
    if parts.is_empty() {
        describe_workspace(&brief.worklog.workspace)
    } else {
        parts.join(" and ")
    }
}

fn describe_workspace(workspace: &Workspace) -> String {
    let folder = workspace
        .top
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let name = safe::code(&folder, PROJECT_NAME_BYTES);
    let branch = worklog::branch_of(workspace.repository.as_ref()).unwrap_or_default();
    let mut description = format!("{name} {}", show::describe_branch(&branch));
    if let Some(repository) = &workspace.repository
        && let Ok(paths) = uncommitted_paths(repository)
    {
        description += &format!(
            ", with {}",
            text::count(paths.len() as u64, "uncommitted file")
        );
    }
    description
}

/// The title, which may take a fifth of the page, and the failures and notices, which a third.
pub fn heading(about: &str, gathered: &Gathered, page_bytes: usize) -> String {
    let mut remarks = Vec::new();
    for failure in &gathered.failures {
        remarks.push(format!("Failed: {}: {}", failure.part, failure.error));
    }
    remarks.extend_from_slice(&gathered.notices);
    remarks.truncate(MAX_REMARKS);

    let title = budget::cut(about, page_bytes / 5);
    let mut heading = format!("# ctxlog brief: {title}\n{WARNING}\n");
    for remark in &remarks {
        let bytes = (page_bytes / 3 / remarks.len()).min(MAX_REMARK_BYTES);
        heading += &budget::cut(&safe::one_line(remark), bytes);
        heading.push('\n');
    }
    heading
}

pub fn lead_lines(lead: &Lead, now: Timestamp) -> String {
    let Lead {
        source, text, more, ..
    } = lead;
    let kind = lead.kind.name();
    let age = match lead.time {
        Some(time) => time.ago(now),
        None => "undated".to_owned(),
    };
    let stale = if lead.stale {
        "; its files have changed since"
    } else {
        ""
    };
    format!("- {kind} ({age}, {source}{stale}): {text}\n  more: {more}\n")
}

pub fn left_out(brief: &BriefContext<'_>, counts: &BTreeMap<LeadKind, usize>) -> Vec<LeftOut> {
    let paths = paths_for_commands(brief.focus.patterns);
    let mut left_out = Vec::new();
    for (&kind, &count) in counts {
        if count > 0 {
            let more = list_command(brief, kind, &paths);
            left_out.push(LeftOut { kind, count, more });
        }
    }
    left_out
}

/// The paths that were asked about, if a short command can name them all. Otherwise there are
/// none, since a command that named only some would hide leads.
fn paths_for_commands(patterns: &[PathPattern]) -> Vec<&str> {
    if patterns.len() <= MAX_NAMED_PATHS && patterns.iter().all(fits_in_command) {
        patterns.iter().map(PathPattern::name).collect()
    } else {
        Vec::new()
    }
}

fn fits_in_command(pattern: &PathPattern) -> bool {
    let name = pattern.name();
    matches!(pattern, PathPattern::Path(_)) && name != "." && name.len() <= MAX_COMMAND_PATH_BYTES
}

fn list_command(brief: &BriefContext<'_>, kind: LeadKind, paths: &[&str]) -> String {
    match (kind, paths) {
        // History's commands take no flags for the store.
        (
            LeadKind::Revert | LeadKind::Suppression | LeadKind::LastChange | LeadKind::Hotspot,
            _,
        ) => history_command(kind, paths),
        (LeadKind::Decision, _) => search_command(brief),
        (LeadKind::Entry, [path]) => {
            let term = command_word(file_name(path));
            brief.store.command(&format!("search -term {term}"))
        }
        _ => brief.store.command(kind.list_arguments()),
    }
}

/// The command that searches as much of history for the task as the brief did.
pub fn search_command(brief: &BriefContext<'_>) -> String {
    const MAX_WORDS: usize = 6;

    let words = brief.focus.words;
    let plan = command_word(&words[..words.len().min(MAX_WORDS)].join(" "));
    let mut command = format!("ctxlog history search {plan}");
    let commits = brief.history.map_or(0, History::commit_count);
    if commits > CommitRange::default().max {
        command += &format!(" -n {commits}");
    }
    command
}

/// The command that lists what history has of a kind, for these files.
pub fn history_command(kind: LeadKind, paths: &[&str]) -> String {
    let mut command = format!("ctxlog {}", kind.list_arguments());
    for path in paths {
        command += &format!(" --file {}", command_word(path));
    }
    command
}

/// The last line: with the commands if there is room for them, and else as little as a number.
pub fn footer(left_out: &[LeftOut], room: usize) -> String {
    if left_out.is_empty() {
        return String::new();
    }
    let mut counts = Vec::new();
    let mut counts_with_commands = Vec::new();
    for part in left_out {
        let count = text::count(part.count as u64, part.kind.name());
        counts_with_commands.push(format!("{count} (`{}`)", part.more));
        counts.push(count);
    }
    let long = format!("Left out: {}.\n", counts_with_commands.join(", "));
    if long.len() <= room {
        return long;
    }
    let short = format!("Left out: {}; raise --budget.\n", counts.join(", "));
    if short.len() <= room {
        return short;
    }
    let total: usize = left_out.iter().map(|part| part.count).sum();
    format!("Left out: {total}; raise --budget.\n")
}
