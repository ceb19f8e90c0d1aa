//! What a session did after a call failed.

use std::path::Path;

use crate::hosts::common::shell::{self, Run};
use crate::paths;
use crate::text::{quote, redact, sentences};
use crate::transcript::{CallKind, Step, ToolUse};

/// What comes after this many further calls is no longer about the failure.
pub const MAX_CALLS: usize = 20;
const MAX_WORDS_BYTES: usize = 220;
const MAX_COMMAND_BYTES: usize = 140;
const MAX_NAMED: usize = 3;
/// The deeds begin with this if any file was changed.
pub const EDITED: &str = "edited";
/// A check with one of these changes files. Any other check cannot have mended anything.
const MENDING_WORDS: &[&str] = &["fix", "fmt", "format", "write", "update", "install"];

#[derive(Default)]
pub struct Sequel<'a> {
    /// What the agent said first.
    words: Option<&'a str>,
    /// The names of the files that it changed.
    pub edits: Vec<&'a str>,
    /// The commands that it ran with success, other than those that only look.
    pub commands: Vec<&'a str>,
    /// The command that did at last what the failed one was meant to do.
    pub worked: Option<&'a str>,
}

impl<'a> Sequel<'a> {
    /// `later` are the steps that followed the failure.
    pub fn of<'s>(failed: &ToolUse, later: impl Iterator<Item = &'s Step<'a>>) -> Self
    where
        'a: 's,
    {
        let mut sequel = Self::default();
        let mut wanted = runs_of(failed);
        let mut call_count = 0;
        for step in later {
            match step {
                Step::Words(words) if sequel.edits.is_empty() && sequel.commands.is_empty() => {
                    sequel.words.get_or_insert(words);
                }
                Step::Call(tool) if tool.by_subagent == failed.by_subagent => {
                    call_count += 1;
                    sequel.add_call(tool, failed, &mut wanted);
                }
                _ => {}
            }
            if sequel.worked.is_some() || call_count == MAX_CALLS {
                break;
            }
        }
        sequel
    }

    /// `wanted` are the steps of the failed command that have not worked since.
    fn add_call(&mut self, tool: &'a ToolUse, failed: &ToolUse, wanted: &mut Vec<Run>) {
        if !tool.seems_to_have_worked() {
            return;
        }
        for path in tool.edits.iter().chain(&tool.shell_edits) {
            let name = paths::file_name(path);
            if !name.is_empty() && !self.edits.contains(&name) {
                self.edits.push(name);
            }
        }
        let Some(command) = &tool.command else {
            return;
        };
        let runs = runs_of(tool);
        let was_waiting = !wanted.is_empty();
        if shell::shows_pass(command, &tool.output) {
            let is_check = failed.kind == CallKind::Check;
            wanted.retain(|step| {
                let mut later = runs.iter();
                !later.any(|run| run.covers(step) || (!is_check && run.is_like(step)))
            });
        }
        let may_mend =
            tool.kind != CallKind::Check || MENDING_WORDS.iter().any(|word| command.contains(word));
        if was_waiting && wanted.is_empty() {
            self.worked = Some(command);
        } else if may_mend && !runs.is_empty() {
            self.commands.push(command);
        }
    }

    /// Whether the failed command came to work, and not merely by being run again.
    pub fn shows_fix(&self, failed: &ToolUse) -> bool {
        let Some(worked) = self.worked else {
            return false;
        };
        let before = failed.command.as_deref().unwrap_or_default();
        let is_respelled = spelling(worked) != spelling(before);
        is_respelled || !self.edits.is_empty() || !self.commands.is_empty()
    }

    /// One redacted line. It is empty if nothing followed.
    pub fn text(&self) -> String {
        let mut parts = Vec::new();
        if let Some(words) = self.words {
            let prose = redact::markdown(&quote::cut(words, 4 * MAX_WORDS_BYTES));
            let prose = sentences::as_prose(&prose);
            parts.push(format!("said \"{}\"", quote::cut(&prose, MAX_WORDS_BYTES)));
        }
        parts.extend(self.deeds());
        parts.join("; ")
    }

    /// What was changed and run, redacted.
    pub fn deeds(&self) -> Vec<String> {
        let mut deeds = Vec::new();
        if !self.edits.is_empty() {
            let names = self.edits[..self.edits.len().min(MAX_NAMED)].join(", ");
            deeds.push(format!(
                "{EDITED} {}",
                quote::excerpt(&names, MAX_COMMAND_BYTES)
            ));
        }
        // Without a pass, the first commands show the way that was taken. With one, the last do.
        let skipped = if self.worked.is_some() {
            self.commands.len().saturating_sub(2)
        } else {
            0
        };
        for command in self.commands.iter().skip(skipped).take(2) {
            deeds.push(format!("ran `{}`", shown(command)));
        }
        if let Some(command) = self.worked {
            deeds.push(format!("`{}` worked", shown(command)));
        }
        deeds
    }
}

/// The words of a command, without what only trims its output.
fn spelling(command: &str) -> Vec<&str> {
    let start = command.split(['|', '\n']).next().unwrap_or_default();
    let words = start.split_whitespace();
    words.filter(|word| !word.starts_with("2>")).collect()
}

fn runs_of(tool: &ToolUse) -> Vec<Run> {
    shell::runs(tool.command.as_deref().unwrap_or_default(), Path::new("/"))
}

/// A command on one short line, redacted.
pub fn shown(command: &str) -> String {
    shell::on_one_line(command, MAX_COMMAND_BYTES)
}
