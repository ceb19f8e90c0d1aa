//! The MCP server's greeting, its list of tools, and their results.

use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::project::{add_long_history, add_many_notables, project, write_large_job};
use crate::support::recording::Recording;
use crate::support::sandbox::{Sandbox, shard_line};
use crate::support::transcript::Transcript;

struct ToolRecording<'a> {
    client: Client,
    recording: Recording<'a>,
}

impl<'a> ToolRecording<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let recording = Recording::new(sandbox);
        Self {
            client: Client::start(recording.command(&["mcp"])),
            recording,
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) {
        self.recording.heading(&format!("{tool} {arguments}"));
        let result = self
            .client
            .ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let kind = if result["isError"] == true {
            "error"
        } else {
            "text"
        };
        for block in result["content"].as_array().unwrap() {
            self.recording
                .section(kind, block["text"].as_str().unwrap());
        }
    }
}

#[test]
fn greeting_with_the_list_of_tools() {
    let sandbox = Sandbox::new();
    let mut tools = ToolRecording::start(&sandbox);
    tools.recording.heading("initialize");
    tools
        .recording
        .section("result", &format!("{:#}\n", tools.client.greeting));
    tools.recording.heading("tools/list");
    let list = tools.client.ask("tools/list", json!({}));
    tools.recording.section("result", &format!("{list:#}\n"));
    tools.recording.assert_snapshot("mcp_tool_list");
}

#[test]
fn core_tools() {
    let sandbox = project();
    let mut tools = ToolRecording::start(&sandbox);
    tools
        .recording
        .filter(r"(appended|is now) [0-9a-f]{12}", "$1 [ID]");
    tools.recording.filter(
        r"(started activity|updated activity|ended activity|added notable) [0-9a-f]{10}",
        "$1 [ID]",
    );
    tools.call("brief", json!({"paths": ["src/config.py"]}));
    tools.call("brief", json!({"task": "retry connections"}));

    tools.call("shard", json!({"action": "list"}));
    tools.call(
        "shard",
        json!({"action": "read", "shard": "tasks/settings"}),
    );
    tools.call(
        "shard",
        json!({"action": "read", "shard": "tasks/settings", "tags": ["plan"]}),
    );
    tools.call("shard", json!({"action": "search", "term": "POOL"}));
    tools.call("shard", json!({"action": "search", "term": "zebra"}));
    tools.call(
        "shard",
        json!({"action": "append", "shard": "s", "msg": "first"}),
    );
    tools.call(
        "shard",
        json!({"action": "update", "shard": "s", "line": 1, "msg": "changed"}),
    );
    tools.call(
        "shard",
        json!({"action": "delete", "shard": "s", "line": 1}),
    );

    tools.call("job", json!({"action": "list"}));
    tools.call("job", json!({"action": "wake"}));
    tools.call("job", json!({"action": "pin", "text": "Use tabs"}));
    tools.call(
        "job",
        json!({"action": "note", "text": "edited", "add": ["files=a.rs"]}),
    );
    tools.call(
        "job",
        json!({"action": "sleep", "text": "a.rs is done", "next": "b.rs"}),
    );
    tools.call("job", json!({"action": "wake"}));
    tools.call("job", json!({"action": "pins"}));
    tools.call("job", json!({"action": "list"}));
    tools.call("job", json!({"action": "resume", "job": "default"}));

    tools.call("worklog", json!({"action": "list"}));
    tools.call(
        "worklog",
        json!({"action": "check", "paths": ["src/config.py"]}),
    );
    tools.call(
        "worklog",
        json!({"action": "check", "paths": ["README.md"]}),
    );
    tools.call(
        "worklog",
        json!({"action": "start", "text": "Mine", "paths": ["src/pool.py"], "agent": "me"}),
    );
    tools.call(
        "worklog",
        json!({"action": "update", "level": "high", "agent": "me"}),
    );
    tools.call("worklog", json!({"action": "done", "agent": "me"}));
    tools.call(
        "worklog",
        json!({"action": "notable", "text": "Mind the gap", "paths": ["README.md"]}),
    );
    tools.call("worklog", json!({"action": "resolve", "id": "0000000002"}));
    tools.recording.assert_snapshot("mcp_core");
}

#[test]
fn history_tools() {
    let sandbox = project();
    let mut tools = ToolRecording::start(&sandbox);
    tools.call("logbook_digest", json!({}));
    tools.call("logbook_query", json!({"revert": true, "file": "config"}));
    tools.call("logbook_query", json!({"grep": "settings", "limit": 1}));
    tools.call("logbook_query", json!({"file": "src/confg.py"}));
    tools.call(
        "logbook_context",
        json!({"files": ["src/pool.py"], "since": "2004-01-20"}),
    );
    tools.call("logbook_audit", json!({}));
    tools.call(
        "logbook_annotate",
        json!({"sha": "HEAD~2", "why": "Close the old watcher first"}),
    );
    tools.recording.assert_snapshot("mcp_history");
}

#[test]
fn session_tools() {
    let sandbox = project();
    let mut tools = ToolRecording::start(&sandbox);
    tools.call("get_agent_history", json!({}));
    tools.call(
        "get_agent_history",
        json!({"maxSessions": 1, "includeCommitKnowledge": false}),
    );
    tools.call(
        "get_agent_history",
        json!({"query": "plugins", "includeToolOutputs": true}),
    );
    tools.call(
        "get_agent_history",
        json!({"date": "2004-03-01", "response_format": "json"}),
    );
    tools.call("get_agent_history", json!({"repo": "elsewhere"}));
    tools.call("get_commit_knowledge", json!({}));
    tools.call(
        "get_commit_knowledge",
        json!({"query": "linter", "response_format": "json"}),
    );
    tools.recording.assert_snapshot("mcp_sessions");
}

#[test]
fn results_cut_to_max_bytes() {
    let sandbox = project();
    add_long_history(&sandbox);
    add_many_notables(&sandbox);
    write_large_job(&sandbox, "default");
    let entries: String = (1..=20)
        .map(|n| shard_line(&format!("finding {n}: {}", "more ".repeat(20))))
        .collect();
    sandbox.write(".ctxlog/many.jsonl", entries);
    sandbox.write(
        ".ctxlog/long.jsonl",
        shard_line(&"a long entry. ".repeat(200)),
    );
    // Later than the project's other sessions, and still in 2004.
    let mut transcript = Transcript::new(&sandbox, "8c9d0e1f-long", -680_000_000);
    for n in 1..=10 {
        transcript = transcript
            .prompt(&format!("Question {n}"))
            .say(&"A long answer. ".repeat(40));
    }
    transcript.save();
    sandbox.write(
        "../home/.config/ctxlog/config.toml",
        "[mcp]\nmax_bytes = 1200\n",
    );

    let mut tools = ToolRecording::start(&sandbox);
    tools.call("brief", json!({"paths": ["src/config.py"]}));
    tools.call("shard", json!({"action": "read", "shard": "many"}));
    tools.call(
        "shard",
        json!({"action": "read", "shard": "many", "after": 2}),
    );
    tools.call("shard", json!({"action": "read", "shard": "long"}));
    tools.call("job", json!({"action": "wake"}));
    tools.call("worklog", json!({"action": "list"}));
    tools.call("logbook_digest", json!({}));
    tools.call("logbook_query", json!({"revert": true}));
    tools.call("logbook_audit", json!({}));
    tools.call("get_agent_history", json!({}));
    tools.call("get_agent_history", json!({"response_format": "json"}));
    tools.recording.assert_snapshot("mcp_cut");
}

#[test]
fn mistakes() {
    let sandbox = project();
    let mut tools = ToolRecording::start(&sandbox);
    tools.call("brief", json!({"path": ["a"]}));
    tools.call("brief", json!({"paths": "a"}));
    tools.call("brief", json!({"budget": 5}));
    tools.call("shard", json!({"action": "drop"}));
    tools.call(
        "shard",
        json!({"action": "append", "shard": "../x", "msg": "m"}),
    );
    tools.call("shard", json!({"action": "read", "shard": "missing"}));
    tools.call(
        "shard",
        json!({"action": "delete", "shard": "tasks/settings"}),
    );
    tools.call(
        "shard",
        json!({"action": "delete", "shard": "tasks/settings", "line": 9}),
    );
    tools.call("job", json!({"action": "pin"}));
    tools.call("job", json!({"action": "pin", "text": "t", "replaces": 7}));
    tools.call("job", json!({"action": "resume", "job": "missing"}));
    tools.call("worklog", json!({"action": "update"}));
    tools.call(
        "worklog",
        json!({"action": "start", "text": "t", "ttl": "5"}),
    );
    tools.call("worklog", json!({"action": "resolve", "id": "ffffffffff"}));
    tools.call("logbook_query", json!({"since": "soon"}));
    tools.call("logbook_query", json!({"limit": 1001}));
    tools.call(
        "logbook_context",
        json!({"revert": true, "cursor": "stale"}),
    );
    tools.call("logbook_digest", json!({"repo": "/elsewhere"}));
    tools.call("logbook_annotate", json!({"sha": "missing", "why": "w"}));
    tools.call("get_agent_history", json!({"date": "soon"}));
    tools.call("get_agent_history", json!({"repo": "no/folder"}));
    tools.recording.assert_snapshot("mcp_errors");
}
