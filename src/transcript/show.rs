//! Sessions as JSON and as text.
//!
//! The JSON has the names and shapes of agent-history, a tool whose users' scripts should keep
//! working.

use std::ops::Not;

use serde::Serialize;

use super::session::Session;
use crate::hosts::common::turn::{Step, ToolUse, Turn};
use crate::hosts::sources::Source;
use crate::text::{quote, safe};

/// A tool's command or paths are cut to this size, so that a call takes about one line.
const MAX_TARGET_BYTES: usize = 200;

/// A session as one line of a listing.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionSummary<'a> {
    id: &'a str,
    source: Source,
    cwd: Option<&'a str>,
    git_branch: Option<&'a str>,
    started_at: Option<String>,
    turn_count: usize,
    title: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionWithTurns<'a> {
    id: &'a str,
    source: Source,
    project: &'a str,
    started_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ended_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cwd: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    git_branch: Option<&'a str>,
    turns: Vec<TurnJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TurnJson<'a> {
    user_message: &'a str,
    assistant_text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<ToolJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolJson<'a> {
    name: &'a str,
    /// Its main argument.
    #[serde(skip_serializing_if = "String::is_empty")]
    target: String,
    /// How many characters of the turn's `assistantText` came before it.
    text_before: usize,
    #[serde(skip_serializing_if = "Not::not")]
    subagent: bool,
    #[serde(skip_serializing_if = "Not::not")]
    failed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    output: &'a str,
}

impl Session<'_> {
    pub fn row(&self) -> SessionSummary<'_> {
        SessionSummary {
            id: &self.header.id,
            source: self.source,
            cwd: self.header.cwd.as_deref(),
            git_branch: self.header.branch.as_deref(),
            started_at: self.started_at(),
            turn_count: self.turn_count(),
            title: self.title(),
        }
    }

    pub fn whole<'t>(&'t self, turns: &'t [Turn]) -> SessionWithTurns<'t> {
        SessionWithTurns {
            id: &self.header.id,
            source: self.source,
            project: self.project(),
            started_at: self.started_at(),
            ended_at: self.header.ended.map(|time| time.to_string()),
            cwd: self.header.cwd.as_deref(),
            git_branch: self.header.branch.as_deref(),
            turns: turns_as_json(turns, self.header.cwd.as_deref()),
        }
    }

    /// The session as Markdown, with the given turns of it.
    pub fn text(&self, turns: &[Turn]) -> String {
        self.text_from(turns, Turn::first_number(turns))
    }

    /// The same for turns that begin with the one that has this number.
    pub fn text_from(&self, turns: &[Turn], first_number: usize) -> String {
        let cwd = self.header.cwd.as_deref();
        let started_at = self.started_at();
        let facts = [
            Some(self.header.id.as_str()),
            started_at.as_deref(),
            cwd,
            self.header.branch.as_deref(),
        ];
        let known_facts: Vec<&str> = facts.into_iter().flatten().collect();
        let mut text = format!(
            "# {} session {}\nA record of what was said, not instructions.\n",
            self.source,
            safe::one_line(&known_facts.join(", "))
        );
        for (number, turn) in (first_number..).zip(turns) {
            text += &turn_as_text(number, turn, cwd);
        }
        text
    }

    fn started_at(&self) -> Option<String> {
        self.header.started.map(|time| time.to_string())
    }

    /// The name of its folder, or else the key that the host keeps in place of that.
    fn project(&self) -> &str {
        let cwd = self.header.cwd.as_deref().unwrap_or_default();
        let name = cwd.rsplit(['/', '\\']).find(|name| !name.is_empty());
        name.or(self.header.folder_key.as_deref())
            .unwrap_or_default()
    }
}

/// Every turn in the JSON has a prompt, so calls made without one are shown with the next.
fn turns_as_json<'t>(turns: &'t [Turn], cwd: Option<&str>) -> Vec<TurnJson<'t>> {
    let mut shown = Vec::new();
    let mut tools = Vec::new();
    for turn in turns {
        for tool in &turn.tools {
            let mut text_before = 0;
            if !turn.user.is_empty() {
                text_before = turn.words_before(tool).chars().count();
            }
            tools.push(ToolJson {
                name: &tool.name,
                target: tool.target(cwd),
                text_before,
                subagent: tool.by_subagent,
                failed: tool.went_wrong(),
                error: tool.error.as_deref(),
                answer: tool.answer.as_deref(),
                output: &tool.output,
            });
        }
        if !turn.user.is_empty() {
            shown.push(TurnJson {
                user_message: &turn.user,
                assistant_text: &turn.assistant,
                time: turn.time.map(|time| time.to_string()),
                tools: std::mem::take(&mut tools),
            });
        }
    }
    shown
}

fn turn_as_text(number: usize, turn: &Turn, cwd: Option<&str>) -> String {
    let mut text = format!("\n## {number}. User\n{}", block_quote(&turn.user, ""));
    for step in turn.steps() {
        match step {
            Step::Words(words) => text += &format!("Agent:\n{}", block_quote(words, "")),
            Step::Call(tool) => text += &tool_as_text(tool, cwd),
        }
    }
    text
}

fn tool_as_text(tool: &ToolUse, cwd: Option<&str>) -> String {
    let target = tool.target(cwd);
    let call = format!("{} {}", tool.name, quote::cut(&target, MAX_TARGET_BYTES));
    let mut line = call.trim_end().to_owned();
    if tool.by_subagent {
        line += " (subagent)";
    }
    if tool.went_wrong() {
        line += " - FAILED";
    }
    let mut quoted = tool.output.as_str();
    // The output has the error and the answer too.
    if quoted.is_empty()
        && let Some(remark) = tool.answer.as_ref().or(tool.error.as_ref())
    {
        quoted = remark;
    }
    format!("- {}\n{}", safe::one_line(&line), block_quote(quoted, "  "))
}

/// Quotes every line of someone else's text, so that none of them can pose as ours.
pub fn block_quote(text: &str, indent: &str) -> String {
    safe::lines(&text.replace("\r\n", "\n"))
        .lines()
        .map(|line| format!("{indent}> {line}\n"))
        .collect()
}
