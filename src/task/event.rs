//! A task's entries: the field `task`, and the message that says the same to a person.
//!
//! A task's text and a result stand only in the message, so that `update` changes them and
//! `search` finds them.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{Moment, TaskId};
use crate::shard::Entry;
use crate::text::{quote, safe};

/// The name of the field.
pub const TASK: &str = "task";

/// How much of a task's text stands for it in other messages.
const LABEL_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Add,
    Claim,
    Renew,
    Release,
    Done,
    Fail,
}

impl Op {
    /// How its message begins.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Add => "task",
            Self::Claim => "claimed",
            Self::Renew => "renewed",
            Self::Release => "released",
            Self::Done => "done",
            Self::Fail => "failed",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub op: Op,
    pub id: TaskId,
    /// One more than that of the latest change which its writer had seen. The highest counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub step: u32,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<TaskId>,
    /// When the lease ends.
    #[serde(default, rename = "until_ms", skip_serializing_if = "is_default")]
    pub until: Moment,
    /// How long the lease is, so that a renewal can be as long.
    #[serde(default, rename = "lease_ms", skip_serializing_if = "is_default")]
    pub lease_milliseconds: u64,
    /// How many leases had run out before this change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: u8,
    /// The process that ran the command, and a hash of its host's session.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub process: String,
    #[serde(default, rename = "host", skip_serializing_if = "String::is_empty")]
    pub session: String,
    /// Whether ctxlog made the agent's name up.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub unnamed: bool,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Event {
    pub(super) fn new(op: Op, id: TaskId) -> Self {
        Self {
            op,
            id,
            step: 0,
            needs: Vec::new(),
            until: Moment::default(),
            lease_milliseconds: 0,
            lost: 0,
            process: String::new(),
            session: String::new(),
            unnamed: false,
        }
    }

    /// The event that an entry is. A field `task` of another shape is someone else's.
    pub fn of(entry: &Entry<'_>) -> Option<Self> {
        serde_json::from_str(entry.other_field(TASK)?.get()).ok()
    }

    /// What the writer put into `message`. If that was updated since, it is the whole of it.
    pub(super) fn words<'a>(&self, message: &'a str) -> &'a str {
        let opening = format!("{} {}", self.op.verb(), self.id);
        let Some(mut rest) = message.strip_prefix(&opening) else {
            return message;
        };
        if rest.starts_with(" (")
            && let Some((_, after_label)) = rest.split_once(')')
        {
            rest = after_label;
        }
        rest.strip_prefix(": ").unwrap_or(rest)
    }
}

/// Such as `done 5be0c2a91f (item08): 3 rows fixed`. An added task has no label, as `words` is it.
pub fn message(verb: &str, id: TaskId, label: Option<&str>, words: &str) -> String {
    let mut message = format!("{verb} {id}");
    if let Some(label) = label {
        message += &format!(" ({label})");
    }
    if !words.is_empty() {
        message += &format!(": {words}");
    }
    message
}

/// The start of a task's text, on one line and with no bracket that could end it.
pub fn label(text: &str) -> String {
    let start = quote::excerpt(text, LABEL_BYTES);
    safe::one_line(&start).replace('(', "[").replace(')', "]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_writers_words_come_back_out_of_a_message() {
        let id = TaskId(7);
        let label = label("fix f(x): now");
        for words in ["", "3 rows", "(a): b", ": ) ("] {
            let done = message(Op::Done.verb(), id, Some(&label), words);
            assert_eq!(Event::new(Op::Done, id).words(&done), words);
            let added = message(Op::Add.verb(), id, None, words);
            assert_eq!(Event::new(Op::Add, id).words(&added), words);
        }
        assert_eq!(Event::new(Op::Done, id).words("by hand"), "by hand");
    }
}
