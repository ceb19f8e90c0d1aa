//! Whole runs that were captured from the real hosts, sent through `ctxlog hook` again.

use serde_json::{Value, json};

use crate::support::host::{told_to_model, wake_texts};
use crate::support::sandbox::{Finish, Sandbox, assert_has, assert_lacks};

const RULE: &str = "Fix a.txt. Never touch vendor/.";

/// Something that a hook told the model.
struct Reply {
    /// The event's name, with `@` before it if it was a subagent's.
    event: String,
    text: String,
}

struct Replay {
    sandbox: Sandbox,
    /// The session ids, in the order of their first events.
    sessions: Vec<String>,
    replies: Vec<Reply>,
}

/// A capture's name begins with its host's.
fn host_of(file: &str) -> &str {
    file.split('-').next().unwrap()
}

/// A field that hosts spell in two ways.
fn either_field<'a>(payload: &'a Value, names: [&str; 2]) -> Option<&'a str> {
    names.iter().find_map(|name| payload[name].as_str())
}

impl Replay {
    fn new() -> Self {
        Self {
            sandbox: Sandbox::with_git(),
            sessions: Vec::new(),
            replies: Vec::new(),
        }
    }

    fn of(file: &str) -> Self {
        let mut replay = Self::new();
        replay.play(host_of(file), file, 1);
        replay
    }

    /// Sends each event of a capture to `ctxlog hook HOST`, so many times in a row.
    fn play(&mut self, host: &str, file: &str, deliveries: usize) {
        let path = format!(
            "{}/tests/fixtures/payloads/{file}.jsonl",
            env!("CARGO_MANIFEST_DIR")
        );
        let captured = self
            .sandbox
            .read(path)
            .replace("/home/dev/project", self.sandbox.project.to_str().unwrap())
            .replace("/home/dev", self.sandbox.home.to_str().unwrap());
        for line in captured.lines() {
            let record: Value = serde_json::from_str(line).unwrap();
            for _ in 0..deliveries {
                self.deliver(host, &record);
            }
        }
        assert_eq!(self.sandbox.git(&["status", "--porcelain"]), "");
    }

    /// A record is a payload, or `{event, payload}` if the host names the event on the command
    /// line.
    fn deliver(&mut self, host: &str, record: &Value) {
        let payload = record.get("payload").unwrap_or(record);
        let named_event = record["event"].as_str();
        let output = self
            .sandbox
            .command(&["hook", host])
            .args(named_event)
            .finish_with(payload.to_string());
        assert_eq!(output.stderr, "", "{payload}");

        let session = either_field(payload, ["session_id", "sessionId"]).unwrap();
        let in_worker = either_field(payload, ["agent_id", "agentId"]).is_some();
        if !in_worker && !self.sessions.iter().any(|known| known == session) {
            self.sessions.push(session.to_owned());
        }
        let text = told_to_model(output);
        if !text.is_empty() {
            let name = named_event
                .or(either_field(payload, ["hook_event_name", "type"]))
                .unwrap();
            let event = if in_worker {
                format!("@{name}")
            } else {
                name.to_owned()
            };
            self.replies.push(Reply { event, text });
        }
    }

    fn wake(&self, session: usize) -> Value {
        self.sandbox.wake(&["--job", &self.sessions[session]])
    }

    fn pins(&self, session: usize) -> Vec<String> {
        wake_texts(&self.wake(session), "pins")
    }

    fn actions(&self, session: usize) -> Vec<String> {
        wake_texts(&self.wake(session), "recent")
    }

    /// The events on which the model was told `words`, other than in the title of another job.
    fn events_with(&self, words: &str) -> Vec<&str> {
        self.replies
            .iter()
            .filter(|reply| {
                reply
                    .text
                    .split("The latest is")
                    .next()
                    .unwrap()
                    .contains(words)
            })
            .map(|reply| reply.event.as_str())
            .collect()
    }
}

#[test]
fn claude_headless() {
    let run = Replay::of("claude-headless");
    assert_eq!(
        run.pins(0),
        [
            RULE,
            "Also keep lines short.",
            "keep the rules",
            "/greet Ada"
        ]
    );
    assert_eq!(run.wake(0)["pins"][1]["origin"], "user");
    assert_eq!(run.pins(1), ["Forked prompt."]);
    let expected = [
        "Read a.txt",
        "Edit a.txt",
        "Write b.txt",
        "Bash echo oops >&2; exit 3 - FAILED",
        "Read missing.txt - FAILED",
        "mcp__usr__note",
    ];
    assert_eq!(run.actions(0)[1..7], expected);
    assert_eq!(
        run.actions(0)[8..10],
        [
            "subagent general-purpose a0c3acac49fd7fbb6 finished",
            "Agent Count lines"
        ]
    );
    assert_eq!(
        run.wake(0)["recent"][7]["worker"],
        "general-purpose a0c3acac49fd7fbb6"
    );
    assert_eq!(run.wake(0)["actions"], json!(11));
    assert_eq!(
        run.wake(0)["lists"],
        json!({"files changed": ["a.txt", "b.txt"]})
    );
    assert_eq!(
        run.events_with(RULE),
        [&["@SubagentStart"][..], &["SessionStart"; 4]].concat()
    );
    assert!(run.events_with("wc -l").is_empty());
}

#[test]
fn claude_interactive() {
    let run = Replay::of("claude-interactive");
    let pins = run.pins(0);
    assert_eq!(pins[..2], ["First rule: use tabs.", "Typed while busy."]);
    assert!(
        pins.contains(&"The agent asked: Which database?\nThe user answered: Postgres".to_owned())
    );
    assert!(pins.last().unwrap().starts_with("\n\n<pasted_content"));
    assert_lacks(&pins.concat(), "task-notification");
    assert_eq!(run.pins(1), ["After clear."]);
    assert_eq!(
        run.events_with("use tabs"),
        ["@SubagentStart", "SessionStart"]
    );
}

#[test]
fn claude_compacting_by_itself() {
    let run = Replay::of("claude-auto-compact");
    assert_eq!(run.events_with("MAINJOB"), ["SessionStart"]);
    assert_eq!(
        run.events_with("SECONDJOB"),
        ["@SubagentStart", "@SessionStart"]
    );
    assert_eq!(
        run.actions(1)
            .iter()
            .filter(|text| text.starts_with("subagent"))
            .count(),
        1
    );
}

#[test]
fn claude_scheduling() {
    assert_eq!(Replay::of("claude-scheduled").pins(0), ["Schedule it."]);
}

#[test]
fn claude_refusing_calls() {
    let run = Replay::of("claude-batches");
    assert_eq!(
        run.actions(0),
        ["Edit none.txt - FAILED", "Bash touch denied - FAILED"]
    );
    assert_eq!(run.wake(0)["lists"], json!({}));
}

#[test]
fn codex_headless() {
    let run = Replay::of("codex-headless");
    assert_eq!(
        run.pins(0),
        [RULE, "Also keep lines short.", "Third prompt."]
    );
    assert_eq!(run.actions(0)[2], "apply_patch a.txt, b.txt");
    assert_eq!(
        run.wake(0)["lists"],
        json!({"files changed": ["a.txt", "b.txt"]})
    );
    assert_eq!(
        run.events_with(RULE),
        [
            "@SubagentStart",
            "SessionStart",
            "SessionStart",
            "SessionStart"
        ]
    );
}

#[test]
fn codex_interactive() {
    let run = Replay::of("codex-interactive");
    assert_eq!(run.events_with("use tabs"), ["SessionStart"]);
    assert_eq!(run.pins(1), ["After clear."]);
}

#[test]
fn codex_compacting_in_a_subagent() {
    let run = Replay::of("codex-subagent-compact");
    assert_eq!(run.events_with("MAINJOB"), ["@SubagentStart"]);
}

#[test]
fn copilot() {
    let mut run = Replay::of("copilot-headless");
    let before = run.wake(0);
    assert_eq!(
        run.pins(0),
        [RULE, "Also keep lines short.", "After compact."]
    );
    assert_eq!(
        run.actions(0)[4..6],
        [
            "bash echo oops >&2; exit 3 - FAILED",
            "view missing.txt - FAILED"
        ]
    );
    assert_eq!(
        before["lists"],
        json!({"files changed": ["a.txt", "b.txt"]})
    );
    assert_eq!(
        run.events_with(RULE),
        ["@subagentStart", "sessionStart", "sessionStart"]
    );
    assert_eq!(run.sandbox.rows(&["jobs"]).len(), 1);
    run.play("claude", "copilot-via-claude-settings", 1);
    assert_eq!(run.wake(0)["recent"], before["recent"]);
}

#[test]
fn copilot_through_claude_codes_settings() {
    let mut run = Replay::new();
    run.play("claude", "copilot-via-claude-settings", 1);
    assert_eq!(run.pins(0), [RULE]);
    assert_eq!(
        run.actions(0)[1..3],
        ["Edit a.txt", "Bash echo oops >&2; exit 3 - FAILED"]
    );
    assert_has(
        run.wake(0)["recent"][3]["worker"].as_str().unwrap(),
        "task ",
    );
}

#[test]
fn gemini() {
    let run = Replay::of("gemini-headless");
    assert_eq!(run.pins(0)[0], RULE);
    assert_eq!(
        run.actions(0)[4..],
        [
            "run_shell_command echo oops >&2; exit 3 - FAILED",
            "read_file missing.txt - FAILED"
        ]
    );
    assert_eq!(
        run.wake(0)["lists"],
        json!({"files changed": ["a.txt", "b.txt"]})
    );
    assert_eq!(run.events_with(RULE), ["SessionStart"]);
    assert_eq!(
        run.events_with(&format!("--job {}", run.sessions[0])),
        ["SessionStart"; 2]
    );
}

#[test]
fn pi() {
    let run = Replay::of("pi-mixed");
    assert_eq!(
        run.pins(0),
        [RULE, "Also keep lines short.", "After compact."]
    );
    assert_eq!(
        run.actions(0)[1..],
        [
            "read a.txt",
            "edit a.txt",
            "write b.txt",
            "bash echo oops >&2; exit 3 - FAILED"
        ]
    );
    assert_eq!(
        run.events_with(RULE),
        ["session_start", "session_start", "session_compact"]
    );
    assert_eq!(run.pins(1), ["After new."]);
}

#[test]
fn every_event_delivered_twice_is_recorded_once() {
    for file in [
        "claude-headless",
        "claude-interactive",
        "codex-headless",
        "copilot-headless",
        "gemini-headless",
        "pi-mixed",
    ] {
        let mut twice = Replay::new();
        twice.play(host_of(file), file, 2);
        let once = Replay::of(file);
        assert_eq!(twice.pins(0), once.pins(0), "{file}");
        assert_eq!(twice.actions(0).len(), once.actions(0).len(), "{file}");
    }
}
