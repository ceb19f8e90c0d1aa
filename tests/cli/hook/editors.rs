//! The hooks of Cursor and VS Code, with payloads in the shapes that others have captured.

use serde_json::{Value, json};

use crate::support::host::{Session, fresh_id, told_to_model};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

const RULE: &str = "Never touch vendor/.";

/// A chat in Cursor that has had a prompt.
fn cursor_chat<'a>(sandbox: &'a Sandbox, id: &'a str, prompt: &str) -> Session<'a> {
    let chat = Session::new(sandbox, "cursor", id);
    chat.send("beforeSubmitPrompt", json!({"prompt": prompt}));
    chat
}

/// Cursor names a subagent by the call that started it, and not by the subagent's conversation.
fn send_subagent_event(parent: &Session<'_>, event: &str, call: &str) {
    let fields = json!({
        "subagent_id": format!("{call}\nfc_0"),
        "subagent_type": "explore",
        "parent_conversation_id": parent.id,
    });
    parent.send(event, fields);
}

fn write_as(sandbox: &Sandbox, conversation: &str, path: &str) -> String {
    Session::new(sandbox, "cursor", conversation).tool("Write", json!({"file_path": path}))
}

fn jobs(sandbox: &Sandbox) -> usize {
    sandbox.rows(&["jobs"]).len()
}

#[test]
fn cursor_s_subagents_work_in_their_parent_s_job() {
    let sandbox = Sandbox::with_git();
    let parent = cursor_chat(&sandbox, "root", RULE);
    write_as(&sandbox, "root", "a.rs");
    send_subagent_event(&parent, "subagentStart", "call-1");
    send_subagent_event(&parent, "subagentStart", "call-2");
    let told = write_as(&sandbox, "one", "a.rs");
    assert_has(&told, RULE);
    assert_lacks(&told, "edited by");
    assert_has(
        &write_as(&sandbox, "two", "a.rs"),
        "edited by root/call-1-fc_0",
    );
    send_subagent_event(
        &Session::new(&sandbox, "cursor", "one"),
        "subagentStart",
        "call-3",
    );
    assert_has(&write_as(&sandbox, "grandchild", "b.rs"), RULE);
    assert_eq!(
        parent.actions(),
        ["Write a.rs", "Write a.rs", "Write a.rs", "Write b.rs"]
    );
    assert_eq!(jobs(&sandbox), 1);

    for call in ["call-1", "call-2", "call-3"] {
        send_subagent_event(&parent, "subagentStop", call);
    }
    assert_lacks(&write_as(&sandbox, "stranger", "c.rs"), RULE);
    assert_eq!(jobs(&sandbox), 2);
}

#[test]
fn cursor_s_other_chats_are_not_taken_for_subagents() {
    let sandbox = Sandbox::with_git();
    let parent = cursor_chat(&sandbox, "root", RULE);
    send_subagent_event(&parent, "subagentStart", "call-1");
    let other = cursor_chat(&sandbox, "other", "Use tabs.");
    write_as(&sandbox, "other", "a.rs");
    assert_eq!(other.actions(), ["Write a.rs"]);

    // Either chat could be the parent now.
    send_subagent_event(&other, "subagentStart", "call-2");
    assert_lacks(&write_as(&sandbox, "child", "b.rs"), RULE);
    assert!(parent.actions().is_empty());
}

#[test]
fn a_prompt_shows_that_a_conversation_is_no_subagent_after_all() {
    let sandbox = Sandbox::with_git();
    let parent = cursor_chat(&sandbox, "root", RULE);
    send_subagent_event(&parent, "subagentStart", "call-1");
    write_as(&sandbox, "old", "a.rs");
    assert_eq!(
        cursor_chat(&sandbox, "old", "Use tabs.").pins(),
        ["Use tabs."]
    );
    assert_eq!(parent.pins(), [RULE]);
}

#[test]
fn commands_in_cursor_s_shells_find_the_chat_s_job() {
    let sandbox = Sandbox::with_git();
    let parent = cursor_chat(&sandbox, "root", RULE);
    send_subagent_event(&parent, "subagentStart", "call-1");
    write_as(&sandbox, "child", "a.rs");
    for id in ["root", "child"] {
        let shell = Session::new(&sandbox, "cursor", id).with_var("CURSOR_CONVERSATION_ID", id);
        assert_has(&shell.run(&["wake"]).success().stdout, RULE);
    }
}

#[test]
fn byte_order_marks_before_a_payload_cost_no_prompt() {
    let sandbox = Sandbox::with_git();
    let events = [
        ("claude", "UserPromptSubmit"),
        ("codex", "UserPromptSubmit"),
        ("copilot", "userPromptSubmitted"),
        ("cursor", "beforeSubmitPrompt"),
        ("gemini", "BeforeAgent"),
        ("pi", "input"),
    ];
    for (host, event) in events {
        let session = Session::new(&sandbox, host, host);
        let payload = session.payload(event, json!({"prompt": RULE, "text": RULE}));
        session
            .deliver(format!("\u{feff}\u{feff}{payload}\r\n"))
            .success();
        assert_eq!(session.pins(), [RULE], "{host}");
    }
}

/// Sends an event as VS Code does, and returns what the model is told in the only shape it takes.
fn send_as_vscode(session: &Session<'_>, event: &str, mut fields: Value) -> String {
    fields["timestamp"] = json!("2026-06-01T10:30:00.000Z");
    fields["transcript_path"] = json!("/w/GitHub.copilot-chat/transcripts/s.jsonl");
    let output = session.deliver(session.payload(event, fields));
    for reply in output.rows() {
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
    }
    told_to_model(output)
}

#[test]
fn vscode_gets_its_pins_back_through_either_host_s_settings() {
    for host in ["claude", "copilot"] {
        let sandbox = Sandbox::with_git();
        let chat = Session::new(&sandbox, host, "s");
        let greeting = send_as_vscode(&chat, "SessionStart", json!({"source": "new"}));
        assert_has(&greeting, "--job s");
        send_as_vscode(&chat, "UserPromptSubmit", json!({"prompt": RULE}));
        assert_eq!(send_as_vscode(&chat, "PreCompact", json!({})), "");
        let call = json!({
            "tool_name": "run_in_terminal",
            "tool_input": {"command": "make"},
            "tool_response": "oops\n\nCommand exited with code 2",
            "tool_use_id": fresh_id(),
        });
        assert_has(&send_as_vscode(&chat, "PostToolUse", call), RULE);
        assert_eq!(chat.actions(), ["run_in_terminal make - FAILED"]);
    }
}

#[test]
fn vscode_s_edits_are_seen_and_its_terminal_s_notices_are_not_pinned() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "copilot", "s");
    let notice = "[Terminal 1 notification: command completed with exit code 1.] boom";
    for prompt in ["Fix it", notice] {
        send_as_vscode(&session, "UserPromptSubmit", json!({"prompt": prompt}));
    }
    for (tool, file) in [("replace_string_in_file", "a.rs"), ("create_file", "b.rs")] {
        let input = json!({"filePath": sandbox.path(file)});
        let call = json!({"tool_name": tool, "tool_input": input, "tool_use_id": file});
        send_as_vscode(&session, "PostToolUse", call);
    }
    assert_eq!(session.pins(), ["Fix it"]);
    assert_eq!(
        session.wake()["lists"]["files changed"],
        json!(["a.rs", "b.rs"])
    );
}

#[test]
fn vscode_s_events_count_once_and_a_subagent_s_task_is_not_pinned() {
    let sandbox = Sandbox::with_git();
    let edit = json!({"tool_name": "editFiles", "tool_input": {"files": ["a.rs"]}});
    let events = [
        ("UserPromptSubmit", json!({"prompt": RULE})),
        (
            "SubagentStart",
            json!({"agent_id": "w", "agent_type": "Plan"}),
        ),
        ("UserPromptSubmit", json!({"prompt": "Find the parser."})),
        ("PostToolUse", edit),
        ("UserPromptSubmit", json!({"prompt": "Use tabs."})),
    ];
    for (event, fields) in events {
        for host in ["claude", "copilot"] {
            send_as_vscode(&Session::new(&sandbox, host, "s"), event, fields.clone());
        }
    }
    let chat = Session::new(&sandbox, "copilot", "s");
    assert_eq!(chat.pins(), [RULE, "Use tabs."]);
    assert_eq!(chat.actions(), ["editFiles a.rs"]);
}
