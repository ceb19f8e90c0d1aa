//! The sessions in Hermes's database.
//!
//! When Hermes compresses a session, it ends that one and goes on in a child. The user sees one
//! conversation, so such a chain is read as one session, under the id of its first.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::message::{Conversation, Message};
use super::prompt;
use crate::error::Result;
use crate::hosts::common::database::{Database, DatabaseRow};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::ReadRequest;
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::turn::Detail;
use crate::hosts::common::{record_values, records};
use crate::text;
use crate::text::time::Timestamp;

/// A `content` that begins with this is a list of blocks, such as text and images.
const BLOCKS_PREFIX: &str = "\0json:";

/// A session, and those in which it went on.
struct Chain {
    session: SessionBuilder,
    ids: Vec<String>,
    /// The session whose messages this one began with a copy of.
    branched_from: Option<String>,
}

pub fn read(path: &Path, request: &mut ReadRequest<'_>) -> Result<()> {
    let database = Database::open(path)?;
    for mut chain in chains(&database, request)? {
        if !request.wants(&chain.session.header.id) {
            continue;
        }
        let mut replay = Replay::default();
        // The parent's messages are read only so that their copies are recognised.
        if let Some(parent) = &chain.branched_from {
            let mut discarded = SessionBuilder::new(parent, Detail::Outline);
            replay.read_messages(&database, parent, &mut discarded)?;
        }
        for id in &chain.ids {
            replay.read_messages(&database, id, &mut chain.session)?;
        }
        request.deliver(chain.session);
    }
    Ok(())
}

fn chains(database: &Database, request: &ReadRequest<'_>) -> Result<Vec<Chain>> {
    let mut chains: Vec<Chain> = Vec::new();
    // This has the index of the chain of each session that ended in a compression.
    let mut compressed: HashMap<String, usize> = HashMap::new();
    database.query("SELECT * FROM sessions ORDER BY started_at", &[], |row| {
        let id = row.text("id").unwrap_or_default();
        let origin = Origin::of(row);
        let index = if !origin.is_branch
            && !origin.is_subagent
            && let Some(parent) = &origin.parent
            && let Some(&index) = compressed.get(parent)
        {
            index
        } else {
            chains.push(start_chain(request.new_session(&id), row, origin));
            chains.len() - 1
        };
        if row.text("end_reason").as_deref() == Some("compression") {
            compressed.insert(id.clone(), index);
        }
        chains[index].ids.push(id);
        Ok(())
    })?;
    Ok(chains)
}

/// How a session came about. Branches, subagents and continuations all name a parent.
struct Origin {
    parent: Option<String>,
    is_branch: bool,
    is_subagent: bool,
}

impl Origin {
    fn of(row: &DatabaseRow<'_>) -> Self {
        let config = row.text("model_config").unwrap_or_default();
        Self {
            parent: row.text("parent_session_id"),
            is_branch: config.contains("_branched_from"),
            is_subagent: config.contains("_delegate_from"),
        }
    }
}

fn start_chain(mut session: SessionBuilder, row: &DatabaseRow<'_>, origin: Origin) -> Chain {
    session.set_time(row.number("started_at").map(Timestamp));
    session.set_folder(row.text("cwd").or_else(|| row.text("git_repo_root")));
    session.set_branch(row.text("git_branch"));
    session.header.title = row.text("title");
    if origin.is_subagent {
        session.header.parent = Some(origin.parent.clone().unwrap_or_default());
    }
    let branched_from = if origin.is_branch {
        origin.parent
    } else {
        None
    };
    Chain {
        session,
        ids: Vec::new(),
        branched_from,
    }
}

/// Reads a chain's messages, each once.
///
/// After a compaction, and at the start of a child, the messages that were kept are written again.
/// Only there does a repeated message count as a copy. Elsewhere the user has typed it twice.
#[derive(Default)]
struct Replay {
    /// The hashes of the messages so far.
    seen: HashSet<u64>,
    last_was_compacted: bool,
    expects_copies: bool,
    conversation: Conversation,
}

impl Replay {
    fn read_messages(
        &mut self,
        database: &Database,
        id: &str,
        session: &mut SessionBuilder,
    ) -> Result<()> {
        let sql = "SELECT * FROM messages WHERE session_id = ? ORDER BY id";
        database.query(sql, &[id], |row| {
            self.read_row(row, session);
            Ok(())
        })?;
        self.conversation.flush(session);
        self.expects_copies = true;
        Ok(())
    }

    fn read_row(&mut self, row: &DatabaseRow<'_>, session: &mut SessionBuilder) {
        let stored = StoredMessage::of(row);
        let was_undone = row.number("active") == Some(0) && !stored.is_compacted;
        if was_undone || !self.accept(&stored) {
            return;
        }
        session.set_time(row.number("timestamp").map(Timestamp));
        let message = Message {
            role: &stored.role,
            content: &stored.content,
            calls: serde_json::from_str::<Vec<Fields<'_>>>(&stored.calls).unwrap_or_default(),
            // A result that names no known call goes to the first call that has had none.
            answered_call: Some(stored.answered_call).filter(|id| session.knows_call(id)),
        };
        self.conversation.add(&message, session);
    }

    /// Takes in a message, and says whether it is an original rather than a copy.
    fn accept(&mut self, message: &StoredMessage) -> bool {
        let is_summary = message.content.starts_with("[CONTEXT ");
        let follows_compaction = self.last_was_compacted && !message.is_compacted;
        self.last_was_compacted = message.is_compacted;
        if is_summary || follows_compaction {
            self.expects_copies = true;
        }
        let is_new = self.seen.insert(message.hash());
        if self.expects_copies && !is_new {
            return false;
        }
        // The copies come after the summary and the system prompt, and end at any other message.
        if !is_summary && message.role != "system" {
            self.expects_copies = false;
        }
        true
    }
}

/// A row of `messages`. A column that is null is empty here.
#[derive(Default)]
struct StoredMessage {
    role: String,
    content: String,
    /// A JSON list.
    calls: String,
    answered_call: String,
    is_compacted: bool,
}

impl StoredMessage {
    fn of(row: &DatabaseRow<'_>) -> Self {
        Self {
            role: row.text("role").unwrap_or_default(),
            content: text_of_content(row.text("content").unwrap_or_default()),
            calls: row.text("tool_calls").unwrap_or_default(),
            answered_call: row.text("tool_call_id").unwrap_or_default(),
            is_compacted: row.number("compacted") == Some(1),
        }
    }

    /// A copy may have gained a summary at its start, so that is no part of the hash.
    fn hash(&self) -> u64 {
        let text = prompt::without_preambles(&self.content);
        let identity = format!("{} {text} {} {}", self.role, self.calls, self.answered_call);
        text::short_hash(identity.as_bytes())
    }
}

fn text_of_content(mut content: String) -> String {
    if let Some(blocks) = content.strip_prefix(BLOCKS_PREFIX) {
        // Only an object can be parsed as a record.
        let json = format!(r#"{{"blocks":{blocks}}}"#);
        records::parse(json.as_bytes(), |record| {
            content = record_values::text(record, "blocks");
        });
    }
    content
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_is_a_copy_only_just_after_a_summary() {
        let steps = [
            ("one", true),
            ("one", true),
            ("[CONTEXT SUMMARY]: a", true),
            ("one", false),
            ("two", true),
            ("one", true),
        ];
        let mut replay = Replay::default();
        for (step, (content, is_original)) in steps.into_iter().enumerate() {
            let message = StoredMessage {
                role: "user".to_owned(),
                content: content.to_owned(),
                ..StoredMessage::default()
            };
            assert_eq!(replay.accept(&message), is_original, "step {step}");
        }
    }
}
