//! Writing Claude Code transcripts.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::sandbox::Sandbox;

/// 2026-01-01T00:00:00Z.
pub const START: i64 = 1_767_225_600;

pub fn json_lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub struct Transcript<'a> {
    sandbox: &'a Sandbox,
    id: &'a str,
    /// Seconds after [`START`].
    time: i64,
    pub records: Vec<Value>,
}

impl<'a> Transcript<'a> {
    pub fn new(sandbox: &'a Sandbox, id: &'a str, time: i64) -> Self {
        Self {
            sandbox,
            id,
            time,
            records: Vec::new(),
        }
    }

    /// Adds a record, one second after the last.
    pub fn add(mut self, kind: &str, content: Value) -> Self {
        self.time += 1;
        let time = chrono::DateTime::from_timestamp(START + self.time, 0).unwrap();
        self.records.push(json!({
            "type": kind,
            "uuid": format!("{}-{}", self.id, self.time),
            "sessionId": self.id,
            "cwd": self.sandbox.project,
            "gitBranch": "main",
            "timestamp": time.to_rfc3339(),
            "message": {"content": content},
        }));
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.add("user", text.into())
    }

    pub fn say(self, text: &str) -> Self {
        self.add("assistant", json!([{"type": "text", "text": text}]))
    }

    pub fn call(self, name: &str, input: Value, output: &str, failed: bool) -> Self {
        let id = format!("call-{}", self.time);
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let result = json!({
            "type": "tool_result",
            "tool_use_id": id,
            "content": output,
            "is_error": failed,
        });
        self.add("assistant", json!([call]))
            .add("user", json!([result]))
    }

    /// A shell command. It failed if its output begins with `Exit code`, as the host's does then.
    pub fn shell(self, command: &str, output: &str) -> Self {
        self.call(
            "Bash",
            json!({"command": command}),
            output,
            output.starts_with("Exit code"),
        )
    }

    pub fn edit(self, path: &str) -> Self {
        let path = self.sandbox.path(path);
        self.call("Edit", json!({"file_path": path}), "ok", false)
    }

    /// Writes a whole file, as far as the transcript knows.
    pub fn write(self, path: &str, content: &str) -> Self {
        let input = json!({"file_path": self.sandbox.path(path), "content": content});
        self.call("Write", input, "ok", false)
    }

    /// Sets a field of the last record.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.records.last_mut().unwrap()[field] = value;
        self
    }

    pub fn path(&self) -> PathBuf {
        let folder = self.sandbox.home.join(".claude/projects/p");
        folder.join(format!("{}.jsonl", self.id))
    }

    pub fn save(self) -> Self {
        self.sandbox.write(self.path(), json_lines(&self.records));
        self
    }
}

/// Commits a change of `file` at so many seconds after [`START`], and returns the commit's id.
pub fn commit_at(sandbox: &Sandbox, file: &str, subject: &str, time: i64) -> String {
    let time = START + time;
    sandbox.script(&format!(
        "append {file} '{subject}'
        GIT_AUTHOR_DATE=@{time} GIT_COMMITTER_DATE=@{time} commit '{subject}'"
    ));
    sandbox.commit_id("HEAD")
}
