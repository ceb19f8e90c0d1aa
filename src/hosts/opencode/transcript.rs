//! The sessions in OpenCode's database.
//!
//! Invariant: only the tables `session`, `message` and `part` are read. The same file holds the
//! user's accounts and credentials.

use std::path::{Path, PathBuf};

use super::part::{self, ToolPart};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::database::{Database, DatabaseRow};
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::{record_values, records, transcript_files};

pub static SOURCE: SourceSpec = SourceSpec::new("opencode", &OpenCode);

/// A session has a title that begins so, with the time, until a model has given it one.
const PLACEHOLDER_TITLES: &[&str] = &["New session - ", "Child session - "];

struct OpenCode;

impl Reader for OpenCode {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let data_home = match (env.var_os("XDG_DATA_HOME"), env.home()) {
            (Some(folder), _) => PathBuf::from(folder),
            (None, Ok(home)) => home.join(".local/share"),
            (None, Err(_)) => return Vec::new(),
        };
        transcript_files::find(&data_home.join("opencode"), 0, is_database)
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let database = Database::open(path)?;
        let mut bad_records = 0;
        database.query("SELECT * FROM session ORDER BY time_created", &[], |row| {
            let id = row.text("id").unwrap_or_default();
            if !request.wants(&id) {
                return Ok(());
            }
            let mut conversation = Conversation {
                database: &database,
                session: request.new_session(&id),
                bad_records: 0,
            };
            conversation.read_header(row);
            conversation.read_messages(&id, first_undone_message(row).as_deref())?;
            bad_records += conversation.bad_records;
            request.deliver(conversation.session);
            Ok(())
        })?;
        Ok(bad_records)
    }
}

/// A build from another channel than the stable one has a database of its own.
fn is_database(name: &str) -> bool {
    name.starts_with("opencode") && name.ends_with(".db")
}

/// `/undo` only marks where it went back to. The messages are removed at the next prompt.
fn first_undone_message(session: &DatabaseRow<'_>) -> Option<String> {
    let json = session.text("revert")?;
    Fields::parse(&json).ok()?.text(&["messageID"])
}

/// One session, while it is read.
struct Conversation<'a> {
    database: &'a Database,
    session: SessionBuilder,
    bad_records: u32,
}

/// What a message says of its parts.
#[derive(Default)]
struct Message {
    is_prompt: bool,
    /// Whether it is the summary of a compaction, which is no reply to the user.
    is_summary: bool,
    /// A fork's copy of a message has a new id, but keeps these milliseconds.
    created: Option<i64>,
}

impl Conversation<'_> {
    fn read_header(&mut self, row: &DatabaseRow<'_>) {
        self.session.set_folder(row.text("directory"));
        self.session.header.parent = row.text("parent_id");
        let title = row.text("title").unwrap_or_default();
        let mut placeholders = PLACEHOLDER_TITLES.iter();
        if !title.is_empty() && !placeholders.any(|start| title.starts_with(start)) {
            self.session.header.title = Some(title);
        }
    }

    fn read_messages(&mut self, id: &str, first_undone: Option<&str>) -> Result<()> {
        let database = self.database;
        let mut kept_turns = None;
        let sql = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
        database.query(sql, &[id], |row| {
            let message_id = row.text("id").unwrap_or_default();
            if first_undone == Some(&message_id) {
                kept_turns = Some(self.session.turns.len());
            }
            let mut message = Message::default();
            self.parse(row, |session, data| message = start_message(session, data));
            self.read_parts(&message_id, &message)
        })?;
        if let Some(count) = kept_turns {
            self.session.take_back_turns_from(count);
        }
        Ok(())
    }

    fn read_parts(&mut self, message_id: &str, message: &Message) -> Result<()> {
        if message.is_summary {
            return Ok(());
        }
        let database = self.database;
        let mut typed = Vec::new();
        let sql = "SELECT data FROM part WHERE message_id = ? ORDER BY id";
        database.query(sql, &[message_id], |row| {
            self.parse(row, |session, part| {
                if message.is_prompt {
                    typed.extend(part::typed_text(part));
                } else if part.is("type", "tool") {
                    add_call(session, &ToolPart::of(part));
                } else if part.is("type", "text") {
                    session.add_reply(|| part.text(&["text"]).unwrap_or_default());
                }
            });
            Ok(())
        })?;
        if !typed.is_empty() {
            let prompt = part::unquoted(typed.join("\n"));
            let identity = message.created.map(|time| time.to_string());
            self.session.add_prompt(&prompt, identity.as_deref());
        }
        Ok(())
    }

    /// Calls `read` with the JSON in a row's `data`, or else counts the row as bad.
    fn parse(
        &mut self,
        row: &DatabaseRow<'_>,
        read: impl FnOnce(&mut SessionBuilder, &Fields<'_>),
    ) {
        let json = row.bytes("data").unwrap_or_default();
        if !records::parse(json, |data| read(&mut self.session, data)) {
            self.bad_records += 1;
        }
    }
}

fn start_message(session: &mut SessionBuilder, data: &Fields<'_>) -> Message {
    let times = data.object(&["time"]);
    session.set_time(record_values::time(&times, &["created"]));
    session.set_folder(data.object(&["path"]).text(&["cwd"]));
    Message {
        is_prompt: data.is("role", "user"),
        is_summary: record_values::is_true(data, "summary"),
        created: times.get(&["created"]),
    }
}

fn add_call(session: &mut SessionBuilder, part: &ToolPart<'_>) {
    let id = part.id.as_deref().unwrap_or_default();
    // A part is one call with its result, and some providers number each reply's calls afresh.
    session.forget_call(id);
    let times = part.state.object(&["time"]);
    session.set_time(record_values::time(&times, &["start"]));
    let name = Some(part.tool.clone());
    session.add_call(Some(id.to_owned()), name, &part.state, &["input"]);
    if !part.has_ended() {
        return;
    }
    session.set_time(record_values::time(&times, &["end"]));
    session.add_result(Some(id), part.has_failed(), || part.output());

    let answers: Vec<String> = part.answers().into_iter().map(|one| one.text).collect();
    if !answers.is_empty() {
        session.record_answer(id, &answers.join("\n"));
    }
    if let Some(feedback) = part.feedback() {
        session.add_prompt(&feedback, part.id.as_deref());
    }
}
