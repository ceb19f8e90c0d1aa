//! Cutting a session's turns into passages.

use std::collections::HashSet;

use crate::hosts::common::shell;
use crate::recall::document::{Passage, Role};
use crate::recall::fixes;
use crate::recall::index::StoredFix;
use crate::recall::sequel::{self, Sequel};
use crate::text::time::Timestamp;
use crate::text::{quote, redact};
use crate::transcript::{Step, ToolUse, Turn};

/// The middle of a longer prompt is a pasted log or file.
const MAX_PROMPT_BYTES: usize = 64 << 10;
const MAX_COMMAND_BYTES: usize = 400;
/// A command is found by this much of what was said just before it.
const MAX_CONTEXT_BYTES: usize = 160;
/// Shorter messages between calls are joined, since each says little by itself.
const MIN_REPLY_BYTES: usize = 500;
const MAX_FILES_PER_PASSAGE: usize = 20;

/// What is kept of a session's turns.
pub struct Cutter<F> {
    /// Makes an edited path relative to its worktree.
    shorten: F,
    pub passages: Vec<Passage>,
    pub files: Vec<String>,
    pub fixes: Vec<StoredFix>,
    /// Whether what is added to the transcript may still show how a call ended or was mended.
    pub has_loose_end: bool,
    /// The commands and errors so far. Each counts once, however often it came.
    seen: HashSet<String>,
}

/// What follows a call.
struct Later<'a> {
    /// The rest of its turn.
    steps: &'a [Step<'a>],
    next_turn: Option<&'a Turn>,
}

impl<'a> Later<'a> {
    /// The next turn may be about anything, so it counts only if the failed command works in it.
    fn sequel_of(&self, failed: &ToolUse) -> Sequel<'a> {
        let in_turn = Sequel::of(failed, self.steps.iter());
        let Some(next_turn) = self.next_turn else {
            return in_turn;
        };
        if in_turn.worked.is_some() {
            return in_turn;
        }
        let next_steps = next_turn.steps();
        let longer = Sequel::of(failed, self.steps.iter().chain(&next_steps));
        if longer.worked.is_some() {
            longer
        } else {
            in_turn
        }
    }

    fn is_near_end(&self) -> bool {
        // Words and calls may take turns.
        self.next_turn.is_none() && self.steps.len() < 2 * sequel::MAX_CALLS
    }
}

fn is_recall(tool: &ToolUse) -> bool {
    let command = tool.command.as_deref().unwrap_or_default();
    (tool.name.contains("ctxlog") && tool.name.ends_with("recall"))
        || command.contains("ctxlog recall")
}

impl<F: Fn(&str) -> String> Cutter<F> {
    pub fn new(shorten: F) -> Self {
        Self {
            shorten,
            passages: Vec::new(),
            files: Vec::new(),
            fixes: Vec::new(),
            has_loose_end: false,
            seen: HashSet::new(),
        }
    }

    /// `fallback_time` serves a host that records no times.
    pub fn add_turn(
        &mut self,
        turn: &Turn,
        next: Option<&Turn>,
        number: u32,
        fallback_time: Option<Timestamp>,
    ) {
        let first = self.passages.len();
        let time = turn.time.or(fallback_time);
        let prompt = quote::cut_middle(&turn.user, MAX_PROMPT_BYTES);
        // A question that was put to us would be the best match whenever it is asked again.
        let was_put_to_us = turn.user.trim_end().ends_with('?') && turn.tools.iter().any(is_recall);
        if !was_put_to_us {
            self.passages
                .extend(Passage::all_of(Role::Prompt, &prompt, time));
        }

        let steps = turn.steps();
        let mut reply = String::new();
        let mut last_words = turn.user.as_str();
        let mut files = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Words(words) => {
                    if reply.len() >= MIN_REPLY_BYTES || words.len() >= MIN_REPLY_BYTES {
                        self.passages
                            .extend(Passage::all_of(Role::Reply, &reply, time));
                        reply.clear();
                    }
                    reply += "\n";
                    reply += words;
                    last_words = words;
                }
                Step::Call(tool) => {
                    let time = tool.time.or(time);
                    let later = Later {
                        steps: &steps[index + 1..],
                        next_turn: next,
                    };
                    self.add_call(tool, last_words, &later, time);
                    if tool.has_taken_effect() {
                        files.extend(tool.edits.iter().chain(&tool.shell_edits));
                    }
                }
            }
        }
        self.passages
            .extend(Passage::all_of(Role::Reply, &reply, time));
        self.add_files(files, time);
        for passage in &mut self.passages[first..] {
            passage.turn = number;
        }
    }

    fn add_call(
        &mut self,
        tool: &ToolUse,
        words: &str,
        later: &Later<'_>,
        time: Option<Timestamp>,
    ) {
        if let Some(plan) = &tool.plan {
            self.passages
                .extend(Passage::all_of(Role::Reply, plan, time));
        }
        if let Some(answer) = &tool.answer {
            self.passages
                .extend(Passage::all_of(Role::Prompt, answer, time));
        }
        let command = tool.command.as_deref().unwrap_or_default();
        // What we told an agent must not come back as something that it found out.
        if tool.name.contains("ctxlog") || shell::runs_ctxlog(command) {
            return;
        }
        if let Some(error) = &tool.error {
            self.add_error(tool, error, later, time);
            return;
        }
        self.has_loose_end |= !tool.failed && !tool.seems_to_have_worked() && later.is_near_end();
        let gists = shell::gists(command);
        if !tool.seems_to_have_worked() || gists.is_empty() || !self.seen.insert(gists.join("\n")) {
            return;
        }
        let mut passage = Passage::new(
            Role::Command,
            quote::excerpt(command, MAX_COMMAND_BYTES),
            time,
        );
        passage.context = redact::markdown(&quote::cut_start(words, MAX_CONTEXT_BYTES));
        self.passages.push(passage);
    }

    fn add_error(
        &mut self,
        tool: &ToolUse,
        error: &str,
        later: &Later<'_>,
        time: Option<Timestamp>,
    ) {
        let sequel = later.sequel_of(tool);
        self.has_loose_end |= sequel.worked.is_none() && later.is_near_end();
        self.fixes.extend(fixes::of(tool, &sequel, time));
        let next = sequel.text();
        let call = match &tool.command {
            Some(command) => sequel::shown(command),
            None => tool.name.clone(),
        };
        let others = tool.other_errors.iter().map(String::as_str);
        for error in [error].into_iter().chain(others) {
            // An error that comes again is kept again only if it was got past this time.
            let is_new = self.seen.insert(error.to_owned());
            let is_first_pass =
                sequel.worked.is_some() && self.seen.insert(format!("past {error}"));
            if is_new || is_first_pass {
                let mut passage = Passage::new(Role::Error, format!("`{call}`: {error}"), time);
                passage.sequel.clone_from(&next);
                self.passages.push(passage);
            }
        }
    }

    fn add_files(&mut self, mut edited: Vec<&String>, time: Option<Timestamp>) {
        edited.sort_unstable();
        edited.dedup();
        let mut files = Vec::new();
        for path in edited {
            files.push(redact::redact(&(self.shorten)(path)).into_owned());
        }
        for some in files.chunks(MAX_FILES_PER_PASSAGE) {
            self.passages
                .push(Passage::new(Role::Files, some.join("\n"), time));
        }
        self.files.extend(files);
    }
}
