//! Each host's replies from `ctxlog hook`.

use serde_json::{Value, json};

use crate::support::project::{add_many_notables, project, write_large_job};
use crate::support::recording::Recording;
use crate::support::sandbox::{Finish, Sandbox};

/// A host's names for the events of one short session.
struct Host {
    name: &'static str,
    start: &'static str,
    prompt: &'static str,
    after_tool: &'static str,
    read_tool: &'static str,
    /// The event that shows a compaction. Some hosts let no text through there.
    compaction: &'static str,
    worker_start: Option<&'static str>,
}

/// Sends events as one host would, and records the replies.
struct HookRecording<'a> {
    host: &'a Host,
    sandbox: &'a Sandbox,
    recording: Recording<'a>,
    events_sent: u64,
}

impl HookRecording<'_> {
    fn send(&mut self, about: &str, session: &str, event: &str, mut payload: Value) {
        self.events_sent += 1;
        payload["session_id"] = json!(session);
        payload["cwd"] = json!(self.sandbox.project);
        payload["hook_event_name"] = json!(event);
        // Events that cannot be told apart are taken for two deliveries of one.
        match self.host.name {
            "copilot" => payload["timestamp"] = json!(self.events_sent),
            "gemini" => payload["timestamp"] = json!(self.events_sent.to_string()),
            "pi" => payload["toolCallId"] = json!(self.events_sent.to_string()),
            _ => payload["tool_use_id"] = json!(self.events_sent.to_string()),
        }
        let mut output = self
            .recording
            .command(&["hook", self.host.name])
            .finish_with(payload.to_string());
        // A reply is one line of JSON. Breaking it where its text breaks makes a diff readable.
        output.stdout = output.stdout.replace("\\n", "\\n\\\n");
        self.recording.output(&format!("{event}: {about}"), &output);
    }

    fn start(&mut self, about: &str, session: &str) {
        self.send(
            about,
            session,
            self.host.start,
            json!({"source": "startup"}),
        );
    }

    fn read_file(&mut self, about: &str, session: &str, path: &str) {
        let call = json!({
            "tool_name": self.host.read_tool,
            "tool_input": {"file_path": path, "path": path},
        });
        self.send(about, session, self.host.after_tool, call);
    }

    fn compact(&mut self, session: &str) {
        let fields = json!({"source": "compact", "trigger": "manual"});
        self.send("a compaction", session, self.host.compaction, fields);
        self.read_file("the call after a compaction", session, "README.md");
    }
}

fn check(host: &Host) {
    let sandbox = project();
    // Hooks tell of reverts only from an index that exists.
    sandbox.ok(&["history", "audit"]);
    let mut hooks = HookRecording {
        host,
        sandbox: &sandbox,
        recording: Recording::new(&sandbox),
        events_sent: 0,
    };

    hooks.start("a new session", "first");
    let prompt = "Keep load() < 5 ms";
    hooks.send(
        "a prompt",
        "first",
        host.prompt,
        json!({"prompt": prompt, "text": prompt}),
    );
    hooks.read_file("a file with leads", "first", "src/config.py");
    hooks.read_file("the same file again", "first", "src/config.py");
    hooks.compact("first");
    if let Some(event) = host.worker_start {
        let worker = json!({
            "agent_id": "w",
            "agent_type": "scout",
            "subagent_id": "w",
            "subagent_type": "scout",
        });
        hooks.send("a worker starts", "first", event, worker);
    }
    hooks.start("a resumed session", "first");

    add_many_notables(&sandbox);
    hooks.read_file("a file with more leads than fit", "second", "src/config.py");
    hooks.start("a new session with more notables than fit", "third");
    write_large_job(&sandbox, "third");
    hooks.compact("third");
    hooks
        .recording
        .assert_snapshot(&format!("hook_{}", host.name));
}

#[test]
fn claude() {
    check(&Host {
        name: "claude",
        start: "SessionStart",
        prompt: "UserPromptSubmit",
        after_tool: "PostToolUse",
        read_tool: "Read",
        compaction: "SessionStart",
        worker_start: Some("SubagentStart"),
    });
}

#[test]
fn codex() {
    check(&Host {
        name: "codex",
        start: "SessionStart",
        prompt: "UserPromptSubmit",
        after_tool: "PostToolUse",
        read_tool: "Read",
        compaction: "PostCompact",
        worker_start: Some("SubagentStart"),
    });
}

#[test]
fn copilot() {
    check(&Host {
        name: "copilot",
        start: "sessionStart",
        prompt: "userPromptSubmitted",
        after_tool: "postToolUse",
        read_tool: "view",
        compaction: "preCompact",
        worker_start: Some("subagentStart"),
    });
}

#[test]
fn cursor() {
    check(&Host {
        name: "cursor",
        start: "sessionStart",
        prompt: "beforeSubmitPrompt",
        after_tool: "postToolUse",
        read_tool: "Read",
        compaction: "preCompact",
        worker_start: Some("subagentStart"),
    });
}

#[test]
fn gemini() {
    check(&Host {
        name: "gemini",
        start: "SessionStart",
        prompt: "BeforeAgent",
        after_tool: "AfterTool",
        read_tool: "read_file",
        compaction: "PreCompress",
        worker_start: None,
    });
}

#[test]
fn pi() {
    check(&Host {
        name: "pi",
        start: "session_start",
        prompt: "input",
        after_tool: "tool_result",
        read_tool: "read",
        compaction: "session_compact",
        worker_start: None,
    });
}
