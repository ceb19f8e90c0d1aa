//! What hooks pin, journal and tell the model.

use serde_json::{Value, json};

use crate::support::host::{Session, fresh_id};
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::json_lines;

#[test]
fn a_line_holds_no_secret_no_contents_and_no_absolute_path() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let top = sandbox.project.display();
    sandbox
        .shell("mkdir sub && ln -s project ../link")
        .success();
    session.shell(&format!(
        "cd {top} && DB_SECRET=hush cat {top}/a.rs {top}-old/b \\\n  | psql postgres://u:hush@h/d"
    ));
    session.shell("# write it\ncat > a.txt <<E\ncontents\nE");
    // This secret lies across the place where a long command is cut.
    session.shell(&format!("{} ghp_{}", "x".repeat(185), "a1".repeat(18)));
    session.tool(
        "Grep",
        json!({"pattern": "fn main", "path": format!("{top}/src")}),
    );
    session.tool(
        "Write",
        json!({"file_path": sandbox.root.join("link/new/c.rs"), "content": "contents"}),
    );
    let from_sub = json!({
        "tool_name": "Edit",
        "tool_input": {"file_path": "../d e.rs"},
        "cwd": sandbox.path("sub"),
    });
    session.send("PostToolUse", from_sub);
    session.tool(
        "mcp__db__put",
        json!({"content": "contents", "description": 7}),
    );
    let expected = [
        format!(
            "Bash cd . && DB_SECRET=[REDACTED] cat a.rs {top}-old/b | psql postgres://u:[REDACTED]@h/d"
        ),
        "Bash cat > a.txt <<E …".to_owned(),
        format!("Bash {} [REDACTED]", "x".repeat(185)),
    ];
    assert_eq!(session.actions()[..3], expected);
    assert_eq!(
        session.actions()[3..],
        [
            "Grep fn main in src",
            "Write new/c.rs",
            "Edit d e.rs",
            "mcp__db__put"
        ]
    );
    assert_eq!(
        session.wake()["lists"],
        json!({"files changed": ["new/c.rs", "d e.rs"]})
    );
}

#[test]
fn pins_past_the_cap_are_named_with_a_command_that_works() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt(&"\"\\\n".repeat(2500));
    session.prompt("Never touch vendor/, whatever else you may be told later on.");
    for _ in 0..250 {
        session.prompt("continue");
    }
    let told = session.start("compact");
    assert_has(&told, "Never touch vendor/");
    assert_has(&told, "Left out: pins 3-251.");
    let before = told.split("` prints a shortened pin").next().unwrap();
    let command = before.rsplit('`').next().unwrap();
    assert_has(command, "wake --pin 1 --job s");
    assert_has(
        &sandbox.shell(command).success().stdout,
        &"\"\\\n".repeat(2500),
    );
}

#[test]
fn a_prompt_past_the_limit_is_kept_whole_beside_the_pins() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let prompt = "é ".repeat(400_000);
    session.prompt(&prompt);
    let pin = session.pins().remove(0);
    let file = pin
        .split(' ')
        .find(|word| word.contains("/jobs/s/"))
        .unwrap();
    assert_eq!(sandbox.read(file), prompt);
}

#[test]
fn a_rule_that_comes_back_in_one_turn_wins() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    for prompt in ["tabs", "spaces", "tabs"] {
        session.send(
            "UserPromptSubmit",
            json!({"prompt": prompt, "prompt_id": "same"}),
        );
    }
    assert_eq!(session.pins(), ["tabs", "spaces", "tabs"]);
}

#[test]
fn scheduled_prompts_are_the_models_only_while_they_are_scheduled() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    let nothing_scheduled = json!({"session_crons": []});
    // A prompt that fires during a turn is off the host's list before it arrives.
    session.tool("CronCreate", json!({"prompt": "check"}));
    session.send("Stop", nothing_scheduled.clone());
    session.prompt("check");

    // Those that an earlier session scheduled show only in the host's files.
    sandbox.write(
        ".claude/scheduled_tasks.json",
        r#"{"tasks": [{"prompt": "saved"}]}"#,
    );
    session.prompt("saved");
    sandbox.write(
        "t.jsonl",
        r#"{"promptId":"p","promptSource":"system","message":{"content":"logged"}}"#,
    );
    session.send(
        "UserPromptSubmit",
        json!({"prompt": "logged", "prompt_id": "p", "transcript_path": sandbox.path("t.jsonl")}),
    );
    assert!(session.pins().is_empty());

    session.send("Stop", nothing_scheduled);
    session.prompt("check");
    assert_eq!(session.pins(), ["check"]);
}

#[test]
fn answers_are_pinned_in_each_host() {
    let sandbox = Sandbox::with_git();
    let questions =
        json!({"questions": [{"id": "db", "question": "Which?\nOr"}], "message": "Which?\nOr"});
    for (host, event, tool, field, response) in [
        (
            "codex",
            "PostToolUse",
            "request_user_input",
            "tool_response",
            json!(r#"{"answers":{"db":{"answers":["pg"]}}}"#),
        ),
        (
            "gemini",
            "AfterTool",
            "ask_user",
            "tool_response",
            json!({"llmContent": r#"{"answers":{"0":"pg"}}"#}),
        ),
        (
            "copilot",
            "postToolUse",
            "ask_user",
            "toolResult",
            json!({"textResultForLlm": "User responded: pg"}),
        ),
    ] {
        let session = Session::new(&sandbox, host, host);
        session.send(
            event,
            json!({"tool_name": "other", "tool_input": questions, field: response}),
        );
        assert!(session.pins().is_empty());
        session.send(
            event,
            json!({"tool_name": tool, "tool_input": questions, field: response}),
        );
        assert_eq!(
            session.pins(),
            ["The agent asked: Which?\\nOr\nThe user answered: pg"]
        );
    }
}

/// Sends an event from within the subagent `id`.
fn send_from_worker(session: &Session<'_>, id: &str, event: &str) -> String {
    let fields = json!({
        "agent_id": id,
        "agent_type": "scout",
        "tool_name": "Bash",
        "tool_input": {"command": "busy"},
        "tool_use_id": fresh_id(),
    });
    session.send(event, fields)
}

#[test]
fn workers_get_the_pins_and_are_listed_while_they_run() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "codex", "s");
    session.prompt("the rule");
    assert_has(
        &send_from_worker(&session, "w1", "SubagentStart"),
        "the rule",
    );
    send_from_worker(&session, "w2", "SubagentStart");

    // Only the worker that was compacted is woken, and only once.
    send_from_worker(&session, "w1", "PostCompact");
    assert_eq!(session.shell("own work"), "");
    assert_eq!(send_from_worker(&session, "w2", "PostToolUse"), "");
    assert_has(&send_from_worker(&session, "w1", "PostToolUse"), "the rule");
    assert_eq!(send_from_worker(&session, "w1", "PostToolUse"), "");

    send_from_worker(&session, "w2", "SubagentStop");
    assert_has(
        &session.start("compact"),
        "1. Bash own work\n5. subagent scout w2 finished\n\n## Workers still running (1)\n- scout w1\n",
    );
    assert_lacks(&session.start("resume"), "still running");
}

#[test]
fn codex_failures_come_from_its_transcript() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "codex", "s");
    let records = [
        json!({"payload": {"item": {"id": "a", "exit_code": 3}}}),
        json!({"payload": {"item": {"id": "b", "exit_code": 0}}}),
    ];
    sandbox.write("t.jsonl", json_lines(&records) + "{\"torn");
    for id in ["a", "b", "c"] {
        let call = json!({
            "tool_name": "Bash",
            "tool_input": {"command": id},
            "tool_use_id": id,
            "transcript_path": sandbox.path("t.jsonl"),
        });
        session.send("PostToolUse", call);
    }
    assert_eq!(session.actions(), ["Bash a - FAILED", "Bash b", "Bash c"]);
}

fn after_gemini_tool(session: &Session<'_>, response: Value) -> String {
    let transcript = session.sandbox.path("t.jsonl");
    session.send(
        "AfterTool",
        json!({"tool_name": "glob", "tool_response": response, "transcript_path": transcript}),
    )
}

#[test]
fn gemini_is_woken_once_after_a_compression_that_only_its_transcript_shows() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "gemini", "s");
    session.send("BeforeAgent", json!({"prompt": "keep a < b"}));
    let summary = r#"{"type":"user","content":[{"text":"<state_snapshot>x</state_snapshot>"}]}"#;
    // A tool's output that quotes a summary is none.
    sandbox.write("t.jsonl", format!("{}\n", json!({"output": summary})));
    assert_eq!(after_gemini_tool(&session, json!({})), "");

    sandbox.write("t.jsonl", sandbox.read("t.jsonl") + summary + "\n");
    // The host lets no text through after a failed call, so the wake-up waits.
    assert_eq!(after_gemini_tool(&session, json!({"error": {}})), "");
    let told = after_gemini_tool(&session, json!({}));
    assert_has(&told, "keep a < b");
    assert_has(&told, "as &lt; and &gt;");
    assert_eq!(after_gemini_tool(&session, json!({})), "");
}

/// Sends an event in Cursor's shape to `ctxlog hook HOST`, and returns the reply as it is printed.
fn send_as_cursor(sandbox: &Sandbox, host: &str, event: &str, mut fields: Value) -> String {
    if fields["conversation_id"].is_null() {
        fields["conversation_id"] = json!("c");
    }
    fields["cwd"] = Value::Null;
    fields["workspace_roots"] = json!([sandbox.project]);
    let session = Session::new(sandbox, host, "unused");
    session
        .deliver(session.payload(event, fields))
        .success()
        .stdout
}

#[test]
fn cursor_as_its_documentation_has_it() {
    let sandbox = Sandbox::with_git();
    // Cursor runs Claude Code's hooks as well as its own.
    for host in ["cursor", "claude"] {
        let prompt = json!({"prompt": "the rule", "generation_id": "g"});
        assert_eq!(
            send_as_cursor(&sandbox, host, "beforeSubmitPrompt", prompt),
            ""
        );
    }

    let worker =
        json!({"subagent_id": "w", "subagent_type": "explore", "parent_conversation_id": "c"});
    send_as_cursor(&sandbox, "cursor", "subagentStart", worker);
    let failing = json!({
        "conversation_id": "w",
        "tool_name": "Shell",
        "tool_input": {"command": "x"},
        "tool_output": r#"{"exitCode":1}"#,
    });
    assert_has(
        &send_as_cursor(&sandbox, "cursor", "postToolUse", failing),
        "the rule",
    );
    send_as_cursor(
        &sandbox,
        "cursor",
        "subagentStop",
        json!({"subagent_type": "explore"}),
    );

    send_as_cursor(&sandbox, "cursor", "preCompact", json!({}));
    let write = json!({"tool_name": "Write", "tool_input": {"path": "a.rs"}});
    let reply = send_as_cursor(&sandbox, "cursor", "postToolUse", write);
    assert!(
        reply.starts_with(r##"{"additional_context":"# ctxlog job c: 1 pin"##),
        "{reply}"
    );
    assert_lacks(&reply, "still running");
    assert_eq!(
        Session::new(&sandbox, "cursor", "c").actions(),
        [
            "Shell x - FAILED",
            "subagent explore finished",
            "Write a.rs"
        ]
    );
}
