//! Judging a prompt that begins with a tag.
//!
//! Hosts add tags all the time, so most are known by how they are made: the name says who speaks
//! and what kind of thing it is, as in `system-reminder` or `agent-message`, and the element ends a
//! line. A user's own XML names a subject instead, as in `error_log`, and HTML's names are single
//! words.

use super::Opening;

/// Words for whoever sends something that no user has typed.
const SENDERS: &[&str] = &[
    "agent",
    "ambient",
    "automation",
    "background",
    "browser",
    "ci",
    "claude",
    "codex",
    "conductor",
    "copilot",
    "coordinator",
    "cron",
    "cursor",
    "daemon",
    "editor",
    "environment",
    "gemini",
    "harness",
    "hook",
    "host",
    "ide",
    "injected",
    "internal",
    "monitor",
    "orchestrator",
    "peer",
    "platform",
    "plugin",
    "runtime",
    "sandbox",
    "scheduled",
    "scheduler",
    "session",
    "subagent",
    "system",
    "team",
    "teammate",
    "worker",
    "workspace",
];

/// Words for what a sender puts in front of a user's prompt.
const PREAMBLE_WORDS: &[&str] = &[
    "context",
    "details",
    "diagnostics",
    "directive",
    "file",
    "files",
    "info",
    "instruction",
    "instructions",
    "metadata",
    "note",
    "page",
    "preamble",
    "reminder",
    "selection",
    "state",
    "status",
];

/// Words for what a sender sends as a prompt of its own.
const MESSAGE_WORDS: &[&str] = &[
    "alert",
    "event",
    "feedback",
    "handoff",
    "hook",
    "message",
    "notice",
    "notification",
    "report",
    "result",
    "task",
    "update",
    "wakeup",
];

/// The attributes with which a message names its sender.
const SENDER_ATTRIBUTES: &[&str] = &[" from=", " sender=", " source="];

/// The names of preambles that the words above do not give away.
const OTHER_PREAMBLES: &[&str] = &["user_instructions", "recommended_plugins"];

/// The names of messages that the words above do not give away.
const OTHER_MESSAGES: &[&str] = &[
    "bash-input",
    "bash-stderr",
    "bash-stdout",
    "hook_prompt",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "realtime_delegation",
    "turn_aborted",
    "user_shell_command",
];

/// A user may well begin with names as short as these, so they count only around a whole prompt.
const SHORT_MESSAGES: &[&str] = &["tick", "heartbeat"];

/// Hosts join these to the user's words with no line break between.
const INLINE_PREAMBLES: &[&str] = &["system-reminder", "ide_opened_file", "ide_selection"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Preamble,
    /// What follows it is the host's too, such as advice on how to answer.
    Message,
}

struct Tag<'a> {
    name: &'a str,
    attributes: &'a str,
    /// The prompt after the tag.
    rest: &'a str,
}

impl<'a> Tag<'a> {
    fn parse(prompt: &'a str) -> Option<Self> {
        let (inside, rest) = prompt.strip_prefix('<')?.split_once('>')?;
        let name_length = inside.find(char::is_whitespace).unwrap_or(inside.len());
        let (name, attributes) = inside.split_at(name_length);
        Some(Self {
            name,
            attributes,
            rest,
        })
    }

    fn kind(&self) -> Option<Kind> {
        if OTHER_PREAMBLES.contains(&self.name) {
            return Some(Kind::Preamble);
        }
        if OTHER_MESSAGES.contains(&self.name) {
            return Some(Kind::Message);
        }
        let name = self.name.to_ascii_lowercase();
        let words: Vec<&str> = name.split(['-', '_']).collect();
        let (&last, others) = words.split_last()?;
        let has_sender = others.iter().any(|word| SENDERS.contains(word));
        let mut attributes = SENDER_ATTRIBUTES.iter();
        let names_sender = attributes.any(|attribute| self.attributes.contains(attribute));
        // Nobody but a machine reminds or notifies the model, whatever it calls itself.
        let is_telling = !others.is_empty() && ["reminder", "notification"].contains(&last);
        if !has_sender && !names_sender && !is_telling {
            return None;
        }
        if PREAMBLE_WORDS.contains(&last) {
            return Some(Kind::Preamble);
        }
        let is_message = MESSAGE_WORDS.contains(&last) || (names_sender && last == "channel");
        is_message.then_some(Kind::Message)
    }

    /// What follows the element, if it is closed.
    ///
    /// The element, or the user after it, may quote the closing tag. The real one ends a line or
    /// comes before another tag. If none does, the first has to serve.
    fn after_element(&self) -> Option<&'a str> {
        let closing = format!("</{}>", self.name);
        let mut after_first = None;
        for (offset, _) in self.rest.match_indices(&closing) {
            let after = &self.rest[offset + closing.len()..];
            // Gemini CLI escapes the brackets inside this one, and puts the prompt straight after.
            if ends_line(after) || self.name == "hook_context" {
                return Some(after);
            }
            after_first.get_or_insert(after);
        }
        after_first
    }
}

fn ends_line(after: &str) -> bool {
    let after = after.trim_start_matches([' ', '\t']);
    after.is_empty() || after.starts_with(['\r', '\n', '<'])
}

pub(super) fn opening(prompt: &str) -> Opening<'_> {
    let Some(tag) = Tag::parse(prompt) else {
        return Opening::Users;
    };
    let after = tag.after_element();
    if SHORT_MESSAGES.contains(&tag.name) && after.is_some_and(|after| after.trim().is_empty()) {
        return Opening::Machines;
    }
    let Some(kind) = tag.kind() else {
        return Opening::Users;
    };
    let Some(after) = after else {
        // A host's text that was cut short has no space after the tag, as a sentence about it has.
        let is_mention =
            tag.rest.starts_with([' ', ',', '?', ':']) || tag.attributes.ends_with('/');
        return if is_mention {
            Opening::Users
        } else {
            Opening::Machines
        };
    };
    let is_inline = INLINE_PREAMBLES.contains(&tag.name) || tag.name == "hook_context";
    if !ends_line(after) && !is_inline {
        return Opening::Users;
    }
    match kind {
        Kind::Preamble => Opening::Preamble(after),
        Kind::Message => Opening::Machines,
    }
}
