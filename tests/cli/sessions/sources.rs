//! The stores of which no public sample exists: databases, compressed files, and other systems'
//! folders.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::sandbox::{Sandbox, strings};
use crate::support::transcript::{START, commit_at, json_lines};

/// Creates a database below the home, in the journal mode that the hosts use.
pub fn create_database(sandbox: &Sandbox, path: &str, schema: &str) -> Connection {
    sandbox.write(sandbox.home.join(path), "");
    let database = Connection::open(sandbox.home.join(path)).unwrap();
    database
        .execute_batch(&format!("PRAGMA journal_mode = WAL; {schema}"))
        .unwrap();
    database
}

/// For each of this repository's sessions, its prompts with commas between them.
pub fn prompts(sandbox: &Sandbox) -> Vec<String> {
    let mut prompts = Vec::new();
    for id in sandbox.column(&["sessions"], "id") {
        let session = sandbox.rows(&["sessions", "show", &id]).remove(0);
        prompts.push(strings(session["turns"].as_array().unwrap(), "userMessage").join(", "));
    }
    prompts
}

pub fn compress(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn hermes_is_read_while_it_writes_and_never_changed() {
    let sandbox = Sandbox::with_git();
    let project = sandbox.project.display();
    // After a compression, the session goes on as `b`, which repeats the last prompt of `a`.
    let schema = format!(
        "CREATE TABLE sessions (id, cwd, parent_session_id, end_reason, model_config, started_at);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, active, compacted);
        INSERT INTO sessions VALUES
            ('a', '{project}', NULL, 'compression', NULL, 1.5),
            ('b', '{project}', 'a', NULL, NULL, 2.5);
        INSERT INTO messages (session_id, role, content, active, compacted) VALUES
            ('a', 'user', 'One', 0, 1),
            ('a', 'user', 'Undone', 0, 0),
            ('a', 'user', 'Two', 0, 1),
            ('b', 'user', '[CONTEXT SUMMARY]: x', 1, 0),
            ('b', 'user', 'Two', 1, 0),
            ('b', 'user', 'Three', 1, 0);"
    );
    let database = create_database(&sandbox, ".hermes/profiles/work/state.db", &schema);
    assert_eq!(prompts(&sandbox), ["One, Two, Three"]);

    // The insert is only in the write-ahead log, and the delete is never committed.
    database
        .execute_batch("INSERT INTO messages VALUES (9, 'b', 'user', 'Two', 1, 0); BEGIN; DELETE FROM messages;")
        .unwrap();
    assert_eq!(prompts(&sandbox), ["One, Two, Three, Two"]);

    drop(database);
    let mut before = sandbox.tree();
    assert_eq!(prompts(&sandbox).len(), 1);
    let mut after = sandbox.tree();
    // Our own cache, in the project, may change.
    for tree in [&mut before, &mut after] {
        tree.retain(|path, _| path.starts_with(&sandbox.home));
    }
    assert_eq!(after, before);
}

#[test]
fn cursor_s_editor_and_its_transcript_are_one_session() {
    let sandbox = Sandbox::with_git();
    let user = "Library/Application Support/Cursor/User";
    let schema = "
        CREATE TABLE cursorDiskKV (key PRIMARY KEY, value);
        CREATE TABLE composerHeaders (composerId, workspaceId, isSubagent);
        INSERT INTO composerHeaders VALUES ('c', 'h', 0);
        INSERT INTO cursorDiskKV VALUES ('composerData:gone', NULL);";
    let database = create_database(
        &sandbox,
        &format!("{user}/globalStorage/state.vscdb"),
        schema,
    );
    sandbox.write(
        sandbox
            .home
            .join(user)
            .join("workspaceStorage/h/workspace.json"),
        json!({"folder": format!("file://{}", sandbox.project.display())}).to_string(),
    );
    // The bubbles' order is the list's, not that of their keys.
    let bubbles = json!([{"bubbleId": "z"}, {"bubbleId": "a"}]);
    let edit = json!({"name": "edit_file_v2", "params": r#"{"relativeWorkspacePath":"a.rs"}"#});
    for (key, value) in [
        (
            "composerData:c",
            json!({"createdAt": START * 1000, "fullConversationHeadersOnly": bubbles}),
        ),
        ("bubbleId:c:z", json!({"type": 1, "text": "One"})),
        ("bubbleId:c:a", json!({"type": 2, "toolFormerData": edit})),
    ] {
        database
            .execute(
                "INSERT INTO cursorDiskKV VALUES (?, ?)",
                [key, &value.to_string()],
            )
            .unwrap();
    }
    let slug = sandbox.project.to_str().unwrap()[1..].replace('/', "-");
    for (id, text) in [
        (
            "c",
            "user:\n<user_query>\nOne\n</user_query>\nassistant:\nOk",
        ),
        ("d", "user:\nAlone"),
    ] {
        sandbox.write(
            format!("../home/.cursor/projects/{slug}/agent-transcripts/{id}.txt"),
            text,
        );
    }
    assert_eq!(prompts(&sandbox), ["Alone", "One"]);
    let commit = commit_at(&sandbox, "a.rs", "Add", 9);
    assert_eq!(sandbox.column(&["sessions", "for", &commit], "id"), ["c"]);
}

/// The record with which pi and OpenClaw begin a session.
fn session_header(sandbox: &Sandbox, id: &str) -> Value {
    json!({"type": "session", "id": id, "cwd": sandbox.project})
}

fn openclaw_prompt(text: &str) -> Value {
    json!({"type": "message", "message": {"role": "user", "content": text}})
}

#[test]
fn openclaw_s_live_branch_and_archives_are_read() {
    let sandbox = Sandbox::with_git();
    let schema = "
        CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);
        CREATE TABLE session_transcript_archives (session_id, archive_blob);
        CREATE TABLE session_windows (session_id, session_key, spawned_by, created_at);
        CREATE TABLE session_transcript_active_events (session_id, event_seq);
        INSERT INTO session_transcript_active_events VALUES ('s', 1), ('s', 3), ('s', 4);";
    let database = create_database(
        &sandbox,
        ".openclaw-work/agents/main/agent/openclaw-agent.sqlite",
        schema,
    );
    let stamped =
        "Sender (untrusted metadata):\n```json\n{}\n```\n\n[Mon 2026-01-05 10:00 UTC] One";
    let events = [
        session_header(&sandbox, "s"),
        openclaw_prompt(stamped),
        openclaw_prompt("Left"),
        openclaw_prompt("[OpenClaw heartbeat poll]"),
        openclaw_prompt("Two"),
    ];
    for (seq, event) in (0..).zip(events) {
        let event = event.to_string();
        // The last is stored only compressed.
        let plain = if seq < 4 { Some(&event) } else { None };
        database
            .execute(
                "INSERT INTO transcript_events VALUES ('s', ?, ?, ?)",
                params![seq, plain, compress(&event)],
            )
            .unwrap();
    }
    let archive = json_lines(&[session_header(&sandbox, "old"), openclaw_prompt("Archived")]);
    database
        .execute(
            "INSERT INTO session_transcript_archives VALUES ('old', ?)",
            [compress(&archive)],
        )
        .unwrap();
    assert_eq!(prompts(&sandbox), ["Archived", "One, Two"]);
}

/// A transcript of Codex, which writes each prompt twice. A prompt's text serves as its turn's id.
fn codex_rollout(sandbox: &Sandbox, id: &str, time: i64, prompts: &[&str]) -> String {
    let mut payloads = vec![("session_meta", json!({"id": id, "cwd": sandbox.project}))];
    for text in prompts {
        payloads.push(("turn_context", json!({"turn_id": text})));
        payloads.push((
            "response_item",
            json!({"type": "message", "role": "user", "content": [{"text": text}]}),
        ));
        payloads.push((
            "event_msg",
            json!({"type": "user_message", "message": text}),
        ));
    }
    let records: Vec<Value> = payloads
        .into_iter()
        .map(|(kind, payload)| json!({"timestamp": START + time, "type": kind, "payload": payload}))
        .collect();
    json_lines(&records)
}

#[test]
fn codex_s_compressed_twin_and_replayed_fork_count_once() {
    let sandbox = Sandbox::with_git();
    let original = codex_rollout(&sandbox, "a", 0, &["One"]);
    let archived = codex_rollout(&sandbox, "a", 0, &["One", "Two"]);
    let fork = codex_rollout(&sandbox, "b", 5, &["One", "Three"]);
    sandbox.write(
        "../home/.codex/sessions/2026/01/01/rollout-a.jsonl",
        original,
    );
    sandbox.write(
        "../home/.codex/archived_sessions/rollout-a.jsonl.zst",
        compress(&archived),
    );
    sandbox.write("../home/.codex/sessions/2026/01/01/rollout-b.jsonl", fork);
    assert_eq!(prompts(&sandbox), ["Three", "One, Two"]);
}

/// A prompt whose text serves as its id.
fn pi_prompt(text: &str, parent: Option<&str>) -> Value {
    json!({
        "type": "message",
        "id": text,
        "parentId": parent,
        "message": {"role": "user", "content": text},
    })
}

#[test]
fn what_pi_went_back_on_is_gone() {
    let sandbox = Sandbox::with_git();
    let records = [
        session_header(&sandbox, "p"),
        pi_prompt("One", None),
        pi_prompt("Left", Some("One")),
        pi_prompt("Two", Some("One")),
    ];
    sandbox.write("../home/.pi/agent/sessions/p/s.jsonl", json_lines(&records));
    assert_eq!(prompts(&sandbox), ["One, Two"]);
}

/// A prompt whose text serves as its id.
fn gemini_prompt(text: &str) -> Value {
    json!({"id": text, "type": "user", "content": text})
}

#[test]
fn what_gemini_went_back_on_is_gone() {
    let sandbox = Sandbox::with_git();
    let records = [
        gemini_prompt("A"),
        gemini_prompt("A"),
        gemini_prompt("Left"),
        json!({"$rewindTo": "Left"}),
        gemini_prompt("B"),
    ];
    sandbox.write("../home/.gemini/tmp/p/chats/s.jsonl", json_lines(&records));
    sandbox.write(
        "../home/.gemini/tmp/p/.project_root",
        sandbox.project.to_str().unwrap(),
    );
    assert_eq!(prompts(&sandbox), ["A, B"]);
}
