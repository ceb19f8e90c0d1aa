//! OpenCode's database.

use std::cell::Cell;

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use super::sources::{create_database, prompts};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks, strings};
use crate::support::transcript::START;

const SCHEMA: &str = "
    CREATE TABLE session (id, parent_id, directory, title, revert, time_created);
    CREATE TABLE message (id, session_id, time_created, data);
    CREATE TABLE part (id, message_id, session_id, data);";

struct Database<'a> {
    sandbox: &'a Sandbox,
    connection: Connection,
    messages: Cell<i64>,
}

impl<'a> Database<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            connection: create_database(sandbox, ".local/share/opencode/opencode.db", SCHEMA),
            messages: Cell::new(0),
        }
    }

    fn add_session(&self, id: &str, parent: Option<&str>) {
        let sql = "INSERT INTO session VALUES (?, ?, ?, 'New session - 2026', NULL, 1)";
        let values = params![id, parent, self.sandbox.project.to_str()];
        self.connection.execute(sql, values).unwrap();
    }

    /// The messages get the ids `msg_1`, `msg_2` and so on.
    fn add_message(&self, session: &str, mut data: Value, parts: &[Value]) {
        let number = self.messages.get() + 1;
        self.messages.set(number);
        let id = format!("msg_{number}");
        let time = (START + number) * 1000;
        data["time"] = json!({"created": time});
        let values = params![id, session, time, data.to_string()];
        let sql = "INSERT INTO message VALUES (?, ?, ?, ?)";
        self.connection.execute(sql, values).unwrap();
        for (index, part) in parts.iter().enumerate() {
            let values = params![format!("prt_{index}"), id, session, part.to_string()];
            let sql = "INSERT INTO part VALUES (?, ?, ?, ?)";
            self.connection.execute(sql, values).unwrap();
        }
    }

    fn add_prompt(&self, session: &str, parts: &[Value]) {
        let data = json!({"role": "user", "summary": {"diffs": []}});
        self.add_message(session, data, parts);
    }

    fn add_reply(&self, session: &str, parts: &[Value]) {
        self.add_message(session, json!({"role": "assistant"}), parts);
    }
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// All have one id, as with a provider that numbers each reply's calls afresh.
fn shell(command: &str, exit: i32, output: &str) -> Value {
    let state = json!({
        "status": "completed",
        "input": {"command": command},
        "output": output,
        "metadata": {"exit": exit},
    });
    json!({"type": "tool", "tool": "bash", "callID": "call_0", "state": state})
}

#[test]
fn what_was_added_summarised_or_undone_is_left_out() {
    let sandbox = Sandbox::with_git();
    let database = Database::new(&sandbox);
    database.add_session("ses_a", None);
    let added = json!({"type": "text", "text": "Added", "synthetic": true});
    database.add_prompt("ses_a", &[text("\"Port the parser\""), added.clone()]);
    database.add_reply("ses_a", &[text("The lexer is ported."), json!("damaged")]);
    database.add_prompt("ses_a", &[json!({"type": "compaction"})]);
    let summary = json!({"role": "assistant", "summary": true});
    database.add_message("ses_a", summary, &[text("Summarised")]);
    database.add_prompt("ses_a", &[added]);
    database.add_prompt("ses_a", &[text("Go on")]);
    assert_eq!(prompts(&sandbox), ["Port the parser, Go on"]);

    let undo = r#"UPDATE session SET revert = '{"messageID": "msg_6"}'"#;
    database.connection.execute_batch(undo).unwrap();
    assert_eq!(prompts(&sandbox), ["Port the parser"]);
    assert_eq!(sandbox.column(&["sessions"], "title"), ["Port the parser"]);
    assert_lacks(&sandbox.ok(&["sessions", "show", "ses_a"]), "Summarised");
    assert_has(&sandbox.ok(&["recall", "lexer"]), "The lexer is ported.");
}

#[test]
fn a_session_has_its_own_calls_and_those_of_its_subagents() {
    let sandbox = Sandbox::with_git();
    let database = Database::new(&sandbox);
    database.add_session("ses_a", None);
    database.add_session("ses_b", Some("ses_a"));
    database.add_prompt("ses_a", &[text("Port the parser")]);
    let with_lead = "error: no rule\n\n# ctxlog leads\nerror: an old one";
    database.add_reply("ses_a", &[shell("make", 2, with_lead)]);
    database.add_reply("ses_a", &[shell("make all", 0, "")]);
    database.add_prompt("ses_b", &[text("A subagent's task")]);
    database.add_reply("ses_b", &[shell("make docs", 0, "")]);

    assert_eq!(prompts(&sandbox), ["Port the parser"]);
    let shown = sandbox.rows(&["sessions", "show", "ses_a", "--outputs"]);
    let calls = shown[0]["turns"][0]["tools"].as_array().unwrap();
    assert_eq!(strings(calls, "target"), ["make", "make all", "make docs"]);
    assert_eq!(calls[0]["failed"], true);
    assert_eq!(calls[0]["output"], "error: no rule");
    assert_eq!(calls[2]["subagent"], true);
}
