//! A client of `ctxlog mcp` that speaks to it line by line.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::sandbox::{Running, Sandbox, assert_has, strings};

/// The default of the setting `max_bytes`.
const MAX_RESULT_BYTES: usize = 8192;

pub struct Client {
    pub server: Running,
    /// The server's answer to `initialize`.
    pub greeting: Value,
    /// What the server has sent besides its answers.
    pub notifications: Vec<Value>,
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped());
        let mut client = Self {
            server: Running::start(command),
            greeting: Value::Null,
            notifications: Vec::new(),
        };
        let about_us = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        client.greeting = client.ask("initialize", about_us);
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn in_sandbox(sandbox: &Sandbox) -> Self {
        Self::start(sandbox.command(&["mcp"]))
    }

    pub fn send(&mut self, message: &Value) {
        writeln!(self.server.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Sends a request, and returns its result. One is open at a time, so all can have the same id.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        loop {
            let message = self.server.next_row();
            if message["id"] == 1 {
                return message["result"].clone();
            }
            self.notifications.push(message);
        }
    }

    /// Calls a tool that must succeed, and returns its text.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.call_with_meta(tool, arguments, json!({}))
    }

    /// The same, with the `_meta` in which hosts pass ids and ask for progress.
    #[track_caller]
    pub fn call_with_meta(&mut self, tool: &str, arguments: Value, meta: Value) -> String {
        let result = self.ask(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": meta}),
        );
        let text = text_of(&result);
        assert_ne!(result["isError"], true, "{text}");
        text
    }

    /// Calls a tool that must fail, and checks that its error says `words`.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, words: &str) {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = text_of(&result);
        assert_eq!(result["isError"], true, "{text}");
        assert_has(&text, words);
    }
}

/// A result's blocks of text, which must fit the budget.
#[track_caller]
fn text_of(result: &Value) -> String {
    let text = strings(result["content"].as_array().unwrap(), "text").join("\n");
    assert!(text.len() <= MAX_RESULT_BYTES, "{} bytes", text.len());
    text
}
