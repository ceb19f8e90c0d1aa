//! The command line and the MCP server, asked the same questions, give the same answers.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::project::project;
use crate::support::recording::{FILTERS, without_particulars};
use crate::support::sandbox::{Sandbox, strings};

/// How the two front ends' answers to one question are compared.
#[derive(Clone, Copy)]
enum Compare {
    /// The tool's text is the command's stdout.
    Stdout,
    /// The tool's text is the command's status, which it prints on stderr.
    Status,
    /// The lines of JSON in the tool's text are the command's rows.
    Rows,
    /// The tool's JSON has an array of this name, which agrees with the command's rows in one field.
    Field {
        array: &'static str,
        in_tool: &'static str,
        in_command: &'static str,
    },
}

struct Question {
    tool: &'static str,
    arguments: Value,
    command: &'static [&'static str],
    compare: Compare,
}

fn question(
    tool: &'static str,
    arguments: Value,
    command: &'static [&'static str],
    compare: Compare,
) -> Question {
    Question {
        tool,
        arguments,
        command,
        compare,
    }
}

/// In order: later questions read what earlier ones wrote.
#[rustfmt::skip]
fn questions() -> Vec<Question> {
    use Compare::{Rows, Status, Stdout};
    let sessions = Compare::Field { array: "sessions", in_tool: "id", in_command: "id" };
    let notes = Compare::Field { array: "commitKnowledge", in_tool: "sha", in_command: "sha" };
    vec![
        question("brief", json!({"paths": ["src/config.py"]}), &["brief", "src/config.py"], Stdout),
        question("brief", json!({"task": "memoise settings"}), &["brief", "--task=memoise settings"], Stdout),
        question("brief", json!({"diff": true}), &["brief", "--diff"], Stdout),
        question("brief", json!({"paths": ["src"], "budget": 600}), &["brief", "src", "--budget=600"], Stdout),

        question("shard", json!({"action": "list"}), &["shards", "--json"], Rows),
        question("shard", json!({"action": "read", "shard": "tasks/settings", "lines": 2}), &["read", "-shard=tasks/settings", "-lines=2", "--json"], Rows),
        question("shard", json!({"action": "read", "shard": "tasks/settings", "after": 1, "agent": "w2"}), &["read", "-shard=tasks/settings", "--after=1", "--agent=w2", "--json"], Rows),
        question("shard", json!({"action": "search", "term": "POOL"}), &["search", "-term=POOL", "--json"], Rows),
        question("shard", json!({"action": "delete", "shard": "tasks/settings", "line": 1}), &["delete", "-shard=tasks/settings", "-line=1"], Status),
        question("shard", json!({"action": "read", "shard": "tasks/settings"}), &["read", "-shard=tasks/settings", "--json"], Rows),

        question("job", json!({"action": "pin", "text": "Use tabs"}), &["pin", "Use tabs"], Status),
        question("job", json!({"action": "note", "text": "edited", "add": ["files=a"]}), &["note", "edited", "--add=files=a"], Status),
        question("job", json!({"action": "sleep", "text": "done", "next": "b"}), &["sleep", "done", "--next=b"], Status),
        question("job", json!({"action": "wake"}), &["wake"], Stdout),
        question("job", json!({"action": "pins"}), &["wake", "--pins"], Stdout),
        question("job", json!({"action": "list"}), &["jobs", "--json"], Rows),

        question("worklog", json!({"action": "check", "paths": ["src/config.py"]}), &["activity", "check", "src/config.py"], Stdout),
        question("worklog", json!({"action": "resolve", "id": "0000000003"}), &["notable", "resolve", "0000000003"], Status),

        question("logbook_query", json!({"revert": true, "file": "config"}), &["history", "query", "--revert", "--file=config"], Rows),
        question("logbook_query", json!({"since": "2004-02", "limit": 2}), &["history", "query", "--since=2004-02", "--limit=2"], Rows),
        question("logbook_context", json!({"grep": "retry"}), &["history", "context", "--grep=retry"], Stdout),
        question("logbook_audit", json!({}), &["history", "audit"], Stdout),
        question("logbook_annotate", json!({"sha": "HEAD~2", "why": "It leaked"}), &["history", "annotate", "HEAD~2", "It leaked"], Status),

        question("get_agent_history", json!({"response_format": "json"}), &["sessions", "--json"], sessions),
        question("get_agent_history", json!({"query": "plugins", "response_format": "json"}), &["sessions", "search", "plugins", "--json"], sessions),
        question("get_commit_knowledge", json!({"query": "linter", "response_format": "json"}), &["knowledge", "--query=linter", "--json"], notes),
    ]
}

/// Leaves out what two runs need not share, and the last newline.
fn comparable(sandbox: &Sandbox, text: &str) -> String {
    static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        FILTERS
            .iter()
            .map(|&(pattern, replacement)| (Regex::new(pattern).unwrap(), replacement))
            .collect()
    });
    let mut text = without_particulars(sandbox, text.trim_end());
    for (pattern, replacement) in PATTERNS.iter() {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    text
}

/// Two projects that are alike, so that each front end can write to its own.
struct Twins {
    for_commands: Sandbox,
    for_tools: Sandbox,
    client: Client,
}

impl Twins {
    fn new() -> Self {
        let for_tools = project();
        Self {
            for_commands: project(),
            client: Client::in_sandbox(&for_tools),
            for_tools,
        }
    }

    fn ask(&mut self, question: Question) {
        let output = self.for_commands.run(question.command).success();
        let text = self.client.call(question.tool, question.arguments);
        let (from_tool, from_command) = match question.compare {
            Compare::Stdout => (text, output.stdout),
            Compare::Status => (text, output.stderr),
            Compare::Rows => {
                let rows: Vec<&str> = text.lines().filter(|line| line.starts_with('{')).collect();
                (rows.join("\n"), output.stdout)
            }
            Compare::Field {
                array,
                in_tool,
                in_command,
            } => {
                let result: Value = serde_json::from_str(&text).unwrap();
                let items = result[array]
                    .as_array()
                    .unwrap_or_else(|| panic!("no {array} in {text}"));
                (
                    strings(items, in_tool).join("\n"),
                    strings(&output.rows(), in_command).join("\n"),
                )
            }
        };
        assert_ne!(from_command, "", "{:?}", question.command);
        assert_eq!(
            comparable(&self.for_tools, &from_tool),
            comparable(&self.for_commands, &from_command),
            "{:?}",
            question.command
        );
    }
}

#[test]
fn both_front_ends_give_the_same_answers() {
    let mut twins = Twins::new();
    for question in questions() {
        twins.ask(question);
    }
    // No command prints the digest; `annotate` has written it to a file, with stamps in comments.
    let digest = twins.client.call("logbook_digest", json!({}));
    let file = twins.for_commands.read("LOGBOOK.md");
    let file: String = file
        .split_inclusive('\n')
        .filter(|line| !line.starts_with("<!--"))
        .collect();
    assert_eq!(
        comparable(&twins.for_tools, &digest),
        comparable(&twins.for_commands, &file)
    );
}
