//! The one line that the journal gets for a tool call: `Grep expire in src - FAILED`.

use super::location::HookLocation;
use crate::hosts::common::call::Call;
use crate::hosts::common::shell::{self, FirstLine};
use crate::job::{Action, FILES_CHANGED, ListChange, ListOp};
use crate::store;
use crate::text::{budget, quote};

/// A wake-up shows many lines in little room, so each is short.
const MAX_TOOL_BYTES: usize = 80;
const MAX_TARGET_BYTES: usize = 200;
/// No more of a text than this is looked at, so a huge call costs no more than a small one.
const MAX_EXAMINED_BYTES: usize = 4096;

pub fn action(call: &Call, location: &HookLocation) -> Action<'static> {
    let paths: Vec<String> = call
        .paths
        .iter()
        .map(|path| location.shorten_path(path))
        .collect();
    let tool = budget::cut(&call.tool, MAX_TOOL_BYTES);
    let mut text = format!("{tool} {}", target(call, &paths, location));
    text.truncate(text.trim_end().len());
    if call.went_wrong() {
        text += " - FAILED";
    }
    let mut changes = Vec::new();
    if call.has_edited() {
        changes = files_changed(&paths);
    }
    Action {
        text: text.into(),
        changes,
        worker: None,
    }
}

/// A call's command, as its line has it.
pub fn command(call: &Call, location: &HookLocation) -> String {
    target(call, &[], location)
}

/// What the tool was used on, without secrets.
fn target(call: &Call, paths: &[String], location: &HookLocation) -> String {
    let mut parts = Vec::new();
    if let Some(command) = &call.command {
        parts.push(one_line(command, location));
    }
    if let Some(subject) = &call.subject {
        parts.push(one_line(subject, location));
    }
    if !paths.is_empty() {
        parts.push(paths.join(", "));
    }
    let target = parts.join(" in ");
    quote::excerpt(&quote::cut(&target, MAX_EXAMINED_BYTES), MAX_TARGET_BYTES)
}

fn one_line(text: &str, location: &HookLocation) -> String {
    let first_line = FirstLine::of(text);
    let examined = quote::cut(&first_line.text, MAX_EXAMINED_BYTES);
    let mut line = location.shorten_paths_in(&shell::without_contents(&examined));
    if first_line.has_more {
        if let Some(script) = shell::inline_script(text) {
            line += " ";
            line += &location.shorten_paths_in(&quote::cut(&script, MAX_EXAMINED_BYTES));
        }
        line += " …";
    }
    line
}

/// As many as one action may have. Otherwise a huge patch would be left out of the journal.
fn files_changed(paths: &[String]) -> Vec<ListChange<'static>> {
    // The action's own text counts too, and is shorter than this.
    let mut bytes = MAX_EXAMINED_BYTES;
    let mut changes = Vec::new();
    for path in paths {
        let change = file_changed(path);
        bytes += change.item.len();
        if bytes > store::MAX_TEXT_BYTES {
            break;
        }
        changes.push(change);
    }
    changes
}

fn file_changed(path: &str) -> ListChange<'static> {
    ListChange {
        op: ListOp::Add,
        list: FILES_CHANGED.into(),
        item: quote::excerpt(path, MAX_EXAMINED_BYTES).into(),
    }
}
