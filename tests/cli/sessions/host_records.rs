//! What hosts mark in their records: their own messages, what was undone, and what failed.

use serde_json::{Value, json};

use super::sources::{compress, create_database, prompts};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::{START, commit_at, json_lines};

/// The session `s` as text, with its tools' outputs.
fn shown(sandbox: &Sandbox) -> String {
    sandbox.ok(&["sessions", "show", "s", "--outputs"])
}

fn failures(shown: &str) -> usize {
    shown.to_lowercase().matches("failed").count()
}

#[track_caller]
fn assert_is_linked_by(sandbox: &Sandbox, file: &str) {
    let commit = commit_at(sandbox, file, "Add", 9);
    assert_eq!(sandbox.column(&["sessions", "for", &commit], "id"), ["s"]);
}

fn vscode_edit(sandbox: &Sandbox, file: &str) -> Value {
    let uri = json!({"scheme": "vscode-remote", "path": sandbox.path(file), "fsPath": "\\far"});
    json!({"kind": "textEditGroup", "uri": uri, "edits": [[{"text": "Add"}]]})
}

#[test]
fn vscode_s_server_has_only_what_was_typed_and_kept() {
    let sandbox = Sandbox::with_git();
    let requests = json!([
        {"message": {"text": "One"}, "response": [
            vscode_edit(&sandbox, "a.rs"),
            {"value": "\n````\n"},
        ]},
        {"message": {"text": "Build ended"}, "isSystemInitiated": true, "response": [
            {"value": "It passes."},
        ]},
        {"message": {"text": "@agent Continue"}, "confirmation": "Continue"},
        {"message": {"text": "Two"}, "shouldBeRemovedOnSend": {"afterUndoStop": "u"}, "response": [
            {"kind": "undoStop", "id": "u"},
            vscode_edit(&sandbox, "undone.rs"),
        ]},
        {"message": {"text": "Undone"}, "shouldBeRemovedOnSend": {"requestId": "r"}},
    ]);
    let chat = json!({"sessionId": "s", "creationDate": START * 1000, "requests": requests});
    let folder = "../home/.vscode-server-insiders/data/User/workspaceStorage/h/chatSessions";
    sandbox.write(format!("{folder}/s.json"), chat.to_string());
    assert_eq!(prompts(&sandbox), ["One, Two"]);
    assert_has(&shown(&sandbox), "It passes.");
    assert_lacks(&shown(&sandbox), "undone.rs");
    assert_lacks(&shown(&sandbox), "```");
    assert_is_linked_by(&sandbox, "a.rs");
}

#[test]
fn vscode_s_calls_get_their_arguments_and_results_from_the_metadata() {
    let sandbox = Sandbox::with_git();
    let id = "call_1__vscode-7";
    let call = json!({"id": id, "name": "run_in_terminal", "arguments": r#"{"command":"make"}"#});
    let result = json!({"content": [{"value": "oops\n\nCommand exited with code 2"}]});
    let metadata = json!({
        "toolCallRounds": [{"toolCalls": [call]}],
        "toolCallResults": {id: result},
    });
    let part = json!({"kind": "toolInvocationSerialized", "toolCallId": "made-up", "toolId": "t"});
    let request = json!({
        "message": {"text": "Build"},
        "response": [part],
        "result": {"metadata": metadata},
    });
    sandbox.write(
        "../home/.config/Code/User/globalStorage/emptyWindowChatSessions/s.json",
        json!({"requests": [request]}).to_string(),
    );
    let shown = shown(&sandbox);
    assert_has(&shown, "make");
    assert_has(&shown, "oops");
    assert_eq!(failures(&shown), 1, "{shown}");
}

/// A call of one of Hermes's tools, and its result.
fn hermes_call(name: &str, arguments: &Value, result: String) -> [Value; 2] {
    let call = json!({"id": name, "function": {"name": name, "arguments": arguments.to_string()}});
    [
        json!({"role": "assistant", "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": name, "content": result}),
    ]
}

#[test]
fn hermes_is_taken_at_its_word_on_edits_exit_codes_and_cut_replies() {
    let sandbox = Sandbox::with_git();
    let no_match = json!({
        "output": "",
        "exit_code": 1,
        "exit_code_meaning": "No matches found (not an error)",
    });
    let steer = "\n\n[OUT-OF-BAND USER MESSAGE]\nTwo\n[/OUT-OF-BAND USER MESSAGE]";
    let written = json!({"files_modified": [sandbox.path("sub/c.txt")]});
    let mut messages = vec![json!({"role": "user", "content": "One"})];
    messages.extend(hermes_call(
        "terminal",
        &json!({"command": "grep x"}),
        format!("{no_match}{steer}"),
    ));
    messages.extend(hermes_call(
        "write_file",
        &json!({"path": "c.txt"}),
        written.to_string(),
    ));
    messages.extend([
        json!({"role": "assistant", "content": "Done, commi"}),
        json!({"role": "user", "content": "[System: Your previous response was truncated.]"}),
        json!({"role": "assistant", "content": "tted."}),
    ]);
    let snapshot = json!({
        "session_id": "s",
        "session_start": START,
        "model_config": {"cwd": sandbox.project},
        "messages": messages,
    });
    sandbox.write(
        "../home/.hermes/sessions/session_s.json",
        snapshot.to_string(),
    );
    assert_eq!(prompts(&sandbox), ["One, Two"]);
    let shown = shown(&sandbox);
    assert_has(&shown, "Done, committed.");
    assert_lacks(&shown, "exit_code");
    assert_eq!(failures(&shown), 0, "{shown}");
    sandbox.write("sub/c.txt", "");
    assert_is_linked_by(&sandbox, "sub/c.txt");
}

#[test]
fn cursor_s_editor_marks_failures_and_its_own_messages() {
    let sandbox = Sandbox::with_git();
    let database = create_database(
        &sandbox,
        ".config/Cursor/User/globalStorage/state.vscdb",
        "CREATE TABLE cursorDiskKV (key PRIMARY KEY, value);",
    );
    let mut conversation = vec![
        json!({"type": 1, "text": "One"}),
        json!({"type": 1, "text": "The task has ended", "isSimulatedMsg": true}),
    ];
    for call in [
        json!({"name": "sh", "result": r#"{"output":"fine","exitCodeV2":0}"#}),
        json!({"name": "sh", "result": r#"{"output":"oops","exitCodeV2":3}"#}),
        json!({"name": "sh", "result": r#"{"exitCode":1}"#}),
        json!({"name": "sh", "status": "error", "error": r#"{"modelVisibleErrorMessage":"gone"}"#}),
    ] {
        conversation.push(json!({"type": 2, "toolFormerData": call}));
    }
    let chat = json!({
        "workspaceIdentifier": {"uri": {"fsPath": sandbox.project}},
        "conversation": conversation,
    });
    let sql = "INSERT INTO cursorDiskKV VALUES ('composerData:s', ?)";
    database.execute(sql, [chat.to_string()]).unwrap();
    assert_eq!(prompts(&sandbox), ["One"]);
    let shown = shown(&sandbox);
    assert_has(&shown, "oops");
    assert_has(&shown, "gone");
    assert_eq!(failures(&shown), 3, "{shown}");
}

/// A compressed cold archive of a session in which the prompt "Left" is on an abandoned branch.
fn cold_archive(sandbox: &Sandbox, id: &str) -> Vec<u8> {
    let call = json!({"type": "toolCall", "id": "c", "name": "exec", "arguments": {"cmd": "x"}});
    let output = "oops\n\n(Command exited with code 3)";
    let mut events = vec![json!({"type": "session", "cwd": sandbox.project})];
    for message in [
        json!({"role": "user", "content": "Left"}),
        json!({"role": "user", "content": "One"}),
        json!({"role": "assistant", "content": [call]}),
        json!({"role": "toolResult", "toolCallId": "c", "toolName": "exec", "content": output}),
    ] {
        events.push(json!({"type": "message", "message": message}));
    }
    let mut lines = vec![json!({"kind": "header", "version": 1, "sessionId": id})];
    for (seq, event) in events.iter().enumerate() {
        lines.push(json!({"kind": "event", "row": {"seq": seq, "event_json": event.to_string()}}));
    }
    for seq in 2..events.len() {
        lines.push(json!({"kind": "active", "row": {"event_seq": seq}}));
    }
    compress(&json_lines(&lines))
}

#[test]
fn openclaw_s_cold_archives_are_read_from_files_and_from_the_database() {
    let sandbox = Sandbox::with_git();
    let file = "../home/.openclaw/agents/main/sessions/cold/0f3a.jsonl.zst";
    sandbox.write(file, cold_archive(&sandbox, "s"));
    let database = create_database(
        &sandbox,
        ".openclaw/agents/main/agent/openclaw-agent.sqlite",
        "CREATE TABLE session_transcript_cold_archives (session_id, archive_blob);",
    );
    let sql = "INSERT INTO session_transcript_cold_archives VALUES ('t', ?)";
    database
        .execute(sql, [cold_archive(&sandbox, "t")])
        .unwrap();
    assert_eq!(prompts(&sandbox), ["One", "One"]);
    let shown = shown(&sandbox);
    assert_has(&shown, "oops");
    assert_eq!(failures(&shown), 1, "{shown}");
}
