//! A stand-in for a host's session, which sends payloads to `ctxlog hook`.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::support::sandbox::{Finish, Output, Sandbox, strings};

#[derive(Clone)]
pub struct Session<'a> {
    pub sandbox: &'a Sandbox,
    pub host: &'a str,
    pub id: &'a str,
    pub env: Vec<(&'a str, String)>,
}

/// A new value for an event's id. An event whose id was seen before is dropped as a repeat.
pub fn fresh_id() -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed).to_string()
}

/// The text that a hook's output gives the model. The hook must exit 0 and stay under the cap.
#[track_caller]
pub fn told_to_model(output: Output) -> String {
    /// Where the hosts look for the text in a reply.
    const POINTERS: [&str; 3] = [
        "/hookSpecificOutput/additionalContext",
        "/additionalContext",
        "/additional_context",
    ];
    const MAX_REPLY_BYTES: usize = 9500;
    let output = output.success();
    assert!(output.stdout.len() <= MAX_REPLY_BYTES);
    let mut told = String::new();
    for reply in output.rows() {
        let text = POINTERS.iter().find_map(|pointer| reply.pointer(pointer));
        told += text.unwrap().as_str().unwrap();
    }
    told
}

/// The texts in one array of `wake --json`.
pub fn wake_texts(wake: &Value, array: &str) -> Vec<String> {
    strings(wake[array].as_array().unwrap(), "text")
}

impl<'a> Session<'a> {
    pub fn new(sandbox: &'a Sandbox, host: &'a str, id: &'a str) -> Self {
        Self {
            sandbox,
            host,
            id,
            env: Vec::new(),
        }
    }

    /// Sets a variable for this session's hooks and commands.
    pub fn with_var(mut self, name: &'a str, value: impl ToString) -> Self {
        self.env.push((name, value.to_string()));
        self
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.sandbox.command(args);
        command.envs(self.env.iter().cloned());
        command
    }

    /// Runs ctxlog as the session's own shell would.
    pub fn run(&self, args: &[&str]) -> Output {
        self.command(args).finish()
    }

    /// An event's payload: `fields`, and the common ones that those do not set.
    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        let common =
            json!({"session_id": self.id, "cwd": self.sandbox.project, "hook_event_name": event});
        for (key, value) in common.as_object().unwrap() {
            fields
                .as_object_mut()
                .unwrap()
                .entry(key)
                .or_insert(value.clone());
        }
        fields.to_string()
    }

    pub fn deliver(&self, payload: impl Into<Vec<u8>>) -> Output {
        self.command(&["hook", self.host]).finish_with(payload)
    }

    /// Sends an event that must be handled without a failure, and returns what the model is told.
    #[track_caller]
    pub fn send(&self, event: &str, fields: Value) -> String {
        let output = self.deliver(self.payload(event, fields));
        assert_eq!(output.stderr, "");
        told_to_model(output)
    }

    #[track_caller]
    pub fn start(&self, source: &str) -> String {
        self.send("SessionStart", json!({"source": source}))
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) -> String {
        self.send(
            "UserPromptSubmit",
            json!({"prompt": text, "prompt_id": fresh_id()}),
        )
    }

    /// Reports a call of a tool that has run.
    #[track_caller]
    pub fn tool(&self, name: &str, input: Value) -> String {
        self.send(
            "PostToolUse",
            json!({"tool_name": name, "tool_input": input, "tool_use_id": fresh_id()}),
        )
    }

    /// Reports that a file was read.
    #[track_caller]
    pub fn read_file(&self, path: &str) -> String {
        self.tool("Read", json!({"file_path": path}))
    }

    /// Reports a shell command. It is not run.
    #[track_caller]
    pub fn shell(&self, command: &str) -> String {
        self.tool("Bash", json!({"command": command}))
    }

    /// Reports a shell command that exited with 0 and printed `output`.
    #[track_caller]
    pub fn shell_printing(&self, command: &str, output: &str) -> String {
        let input = json!({"command": command});
        self.tool_with_result("Bash", input, json!({"stdout": output, "stderr": ""}))
    }

    #[track_caller]
    pub fn tool_with_result(&self, name: &str, input: Value, result: Value) -> String {
        let fields = json!({"tool_name": name, "tool_input": input, "tool_response": result, "tool_use_id": fresh_id()});
        self.send("PostToolUse", fields)
    }

    /// Ends the agent's turn with a message.
    #[track_caller]
    pub fn say(&self, message: &str) {
        assert_eq!(
            self.send("Stop", json!({"last_assistant_message": message})),
            ""
        );
    }

    pub fn wake(&self) -> Value {
        self.sandbox.wake(&["--job", self.id])
    }

    pub fn pins(&self) -> Vec<String> {
        wake_texts(&self.wake(), "pins")
    }

    pub fn actions(&self) -> Vec<String> {
        wake_texts(&self.wake(), "recent")
    }
}
