//! The stores of which no public sample exists: databases, compressed files, and other systems' folders.

use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::support::sandbox::{Sandbox, strings};
use crate::support::transcript::{START, commit_at, json_lines};

fn database(sandbox: &Sandbox, path: &str, schema: &str) -> Connection {
    sandbox.write(sandbox.home.join(path), "");
    let database = Connection::open(sandbox.home.join(path)).unwrap();
    database
        .execute_batch(&format!("PRAGMA journal_mode = WAL; {schema}"))
        .unwrap();
    database
}

/// The prompts of each of this repository's sessions.
fn prompts(sandbox: &Sandbox) -> Vec<String> {
    let of = |id: &String| {
        strings(
            sandbox.rows(&["sessions", "show", id])[0]["turns"]
                .as_array()
                .unwrap(),
            "userMessage",
        )
        .join(", ")
    };
    strings(&sandbox.rows(&["sessions"]), "id")
        .iter()
        .map(of)
        .collect()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn hermes_is_read_while_it_writes_and_never_changed() {
    let sandbox = Sandbox::with_git();
    let database = database(&sandbox, ".hermes/profiles/work/state.db", &format!("
        CREATE TABLE sessions (id, cwd, parent_session_id, end_reason, model_config, started_at);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, active, compacted);
        INSERT INTO sessions VALUES ('a', {0:?}, NULL, 'compression', NULL, 1.5), ('b', {0:?}, 'a', NULL, NULL, 2.5);
        INSERT INTO messages (session_id, role, content, active, compacted) VALUES ('a', 'user', 'One', 0, 1), ('a', 'user', 'Undone', 0, 0),
            ('a', 'user', 'Two', 0, 1), ('b', 'user', '[CONTEXT SUMMARY]: x', 1, 0), ('b', 'user', 'Two', 1, 0), ('b', 'user', 'Three', 1, 0);", sandbox.project).replace('"', "'"));
    assert_eq!(prompts(&sandbox), ["One, Two, Three"]);
    database
        .execute_batch(
            "INSERT INTO messages VALUES (9, 'b', 'user', 'Two', 1, 0); BEGIN; DELETE FROM messages;",
        )
        .unwrap();
    assert_eq!(prompts(&sandbox), ["One, Two, Three, Two"]);
    drop(database);
    let hosts_files = || {
        sandbox
            .tree()
            .into_iter()
            .filter(|(path, _)| path.starts_with(&sandbox.home))
            .collect::<Vec<_>>()
    };
    let before = hosts_files();
    assert_eq!(prompts(&sandbox).len(), 1);
    assert_eq!(hosts_files(), before);
}

#[test]
fn cursor_s_editor_and_its_transcript_are_one_session() {
    let sandbox = Sandbox::with_git();
    let user = "Library/Application Support/Cursor/User";
    let database = database(&sandbox, &format!("{user}/globalStorage/state.vscdb"), "CREATE TABLE cursorDiskKV (key PRIMARY KEY, value);
        CREATE TABLE composerHeaders (composerId, workspaceId, isSubagent); INSERT INTO composerHeaders VALUES ('c', 'h', 0);
        INSERT INTO cursorDiskKV VALUES ('composerData:gone', NULL);");
    sandbox.write(
        sandbox
            .home
            .join(user)
            .join("workspaceStorage/h/workspace.json"),
        json!({"folder": format!("file://{}", sandbox.project.display())}).to_string(),
    );
    for (key, value) in [
        (
            "composerData:c",
            json!({"createdAt": START * 1000, "fullConversationHeadersOnly": [{"bubbleId": "z"}, {"bubbleId": "a"}]}),
        ),
        ("bubbleId:c:z", json!({"type": 1, "text": "One"})),
        (
            "bubbleId:c:a",
            json!({"type": 2, "toolFormerData": {"name": "edit_file_v2", "params": "{\"relativeWorkspacePath\":\"a.rs\"}"}}),
        ),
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
    assert_eq!(
        strings(
            &sandbox.rows(&["sessions", "for", &commit_at(&sandbox, "a.rs", "Add", 9)]),
            "id"
        ),
        ["c"]
    );
}

#[test]
fn openclaw_s_live_branch_and_archives_are_read() {
    let sandbox = Sandbox::with_git();
    let database = database(&sandbox, ".openclaw-work/agents/main/agent/openclaw-agent.sqlite", "
        CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd); CREATE TABLE session_transcript_archives (session_id, archive_blob);
        CREATE TABLE session_windows (session_id, session_key, spawned_by, created_at);
        CREATE TABLE session_transcript_active_events (session_id, event_seq); INSERT INTO session_transcript_active_events VALUES ('s', 1), ('s', 3), ('s', 4);");
    let user =
        |text: &str| json!({"type": "message", "message": {"role": "user", "content": text}});
    let header = |id: &str| json!({"type": "session", "id": id, "cwd": sandbox.project});
    let stamped =
        "Sender (untrusted metadata):\n```json\n{}\n```\n\n[Mon 2026-01-05 10:00 UTC] One";
    for (seq, event) in [
        header("s"),
        user(stamped),
        user("Left"),
        user("[OpenClaw heartbeat poll]"),
        user("Two"),
    ]
    .iter()
    .zip(0..)
    .map(|(event, seq)| (seq, event.to_string()))
    {
        database
            .execute(
                "INSERT INTO transcript_events VALUES ('s', ?, ?, ?)",
                params![seq, (seq < 4).then_some(&event), zstd(&event)],
            )
            .unwrap();
    }
    database
        .execute(
            "INSERT INTO session_transcript_archives VALUES ('old', ?)",
            [zstd(&json_lines(&[header("old"), user("Archived")]))],
        )
        .unwrap();
    assert_eq!(prompts(&sandbox), ["Archived", "One, Two"]);
}

#[test]
fn codex_s_compressed_twin_and_replayed_fork_count_once() {
    let sandbox = Sandbox::with_git();
    let record = |time: i64, kind: &str, payload: Value| json!({"timestamp": START + time, "type": kind, "payload": payload});
    let turn = |time, text: &str| {
        [
            record(time, "turn_context", json!({"turn_id": text})),
            record(
                time,
                "response_item",
                json!({"type": "message", "role": "user", "content": [{"text": text}]}),
            ),
            record(
                time,
                "event_msg",
                json!({"type": "user_message", "message": text}),
            ),
        ]
    };
    let file = |id: &str, time, texts: &[&str]| {
        json_lines(&[record(
            time,
            "session_meta",
            json!({"id": id, "cwd": sandbox.project}),
        )]) + &texts
            .iter()
            .map(|text| json_lines(&turn(time, text)))
            .collect::<String>()
    };
    sandbox.write(
        "../home/.codex/sessions/2026/01/01/rollout-a.jsonl",
        file("a", 0, &["One"]),
    );
    sandbox.write(
        "../home/.codex/archived_sessions/rollout-a.jsonl.zst",
        zstd(&file("a", 0, &["One", "Two"])),
    );
    sandbox.write(
        "../home/.codex/sessions/2026/01/01/rollout-b.jsonl",
        file("b", 5, &["One", "Three"]),
    );
    assert_eq!(prompts(&sandbox), ["Three", "One, Two"]);
}

#[test]
fn what_pi_and_gemini_went_back_on_is_gone() {
    let sandbox = Sandbox::with_git();
    let entry = |id: &str, parent: Option<&str>| json!({"type": "message", "id": id, "parentId": parent, "message": {"role": "user", "content": id}});
    let entries = [
        json!({"type": "session", "id": "p", "cwd": sandbox.project}),
        entry("One", None),
        entry("Left", Some("One")),
        entry("Two", Some("One")),
    ];
    sandbox.write("../home/.pi/agent/sessions/p/s.jsonl", json_lines(&entries));
    let message = |id: &str| json!({"id": id, "type": "user", "content": id});
    sandbox.write(
        "../home/.gemini/tmp/p/chats/s.jsonl",
        json_lines(&[
            message("A"),
            message("A"),
            message("Left"),
            json!({"$rewindTo": "Left"}),
            message("B"),
        ]),
    );
    sandbox.write(
        "../home/.gemini/tmp/p/.project_root",
        sandbox.project.to_str().unwrap(),
    );
    assert_eq!(prompts(&sandbox), ["A, B", "One, Two"]);
}
