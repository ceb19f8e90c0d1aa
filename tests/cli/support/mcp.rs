//! A client of `ctxlog mcp` that speaks to it line by line.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::sandbox::{Running, Sandbox, assert_has, strings};

pub struct Client {
    pub server: Running,
    pub notifications: Vec<Value>,
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped());
        let mut client = Self {
            server: Running::start(command),
            notifications: Vec::new(),
        };
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}));
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn in_sandbox(sandbox: &Sandbox) -> Self {
        Self::start(sandbox.command(&["mcp"]))
    }

    pub fn send(&mut self, message: &Value) {
        writeln!(self.server.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        loop {
            match self.server.next_row() {
                reply if reply["id"] == 1 => return reply["result"].clone(),
                other => self.notifications.push(other),
            }
        }
    }

    #[track_caller]
    pub fn call_with(&mut self, tool: &str, arguments: Value, meta: Value, fails: bool) -> String {
        let result = self.ask(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": meta}),
        );
        let text = strings(result["content"].as_array().unwrap(), "text").join("\n");
        assert_eq!(result["isError"] == true, fails, "{text}");
        assert!(text.len() <= 8192, "{} bytes", text.len());
        text
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.call_with(tool, arguments, json!({}), false)
    }

    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value, words: &str) {
        assert_has(&self.call_with(tool, arguments, json!({}), true), words);
    }
}
