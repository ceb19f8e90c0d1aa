//! `answers.txt`: requests in the order in which they are made, each with the facts of its answer.
//!
//! - `$ SCRIPT` runs in a shell. Its facts are the exit code and the fields of what it prints.
//! - `tool NAME` looks an MCP tool up. Its facts are about the arguments.
//! - `call NAME ARGUMENTS` calls one. Its facts are the outcome and the fields of the result.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::promises::facts::{self, Facts};
use crate::promises::surface::{Surface, assert_none_broken};
use crate::support::mcp::Client;
use crate::support::sandbox::Sandbox;

fn ask(request: &str, sandbox: &Sandbox, client: &mut Client) -> Facts {
    match request.split_once(' ') {
        Some(("$", script)) => run(sandbox, script),
        Some(("tool", name)) => look_up(client, name),
        Some(("call", name_and_arguments)) => call(client, name_and_arguments),
        _ => panic!("{request:?} is no request"),
    }
}

fn run(sandbox: &Sandbox, script: &str) -> Facts {
    let output = sandbox.shell(&format!("ctxlog() {{ \"$CTXLOG\" \"$@\"; }}; {script}"));
    let mut facts = Facts::from([format!("exit {}", output.code.unwrap())]);
    facts::add_fields_of_text(&mut facts, "", &output.stdout);
    facts
}

fn look_up(client: &mut Client, name: &str) -> Facts {
    let list = client.ask("tools/list", json!({}));
    let tools = list["tools"].as_array().unwrap();
    match tools.iter().find(|tool| tool["name"] == name) {
        Some(tool) => facts::of_arguments(&tool["inputSchema"]),
        None => Facts::new(),
    }
}

fn call(client: &mut Client, name_and_arguments: &str) -> Facts {
    let (name, arguments) = name_and_arguments.split_once(' ').unwrap();
    let arguments: Value = serde_json::from_str(arguments).unwrap();
    let result = client.ask("tools/call", json!({"name": name, "arguments": arguments}));
    let Some(blocks) = result["content"].as_array() else {
        return Facts::new();
    };
    let outcome = if result["isError"] == true {
        "fails"
    } else {
        "succeeds"
    };
    let mut facts = Facts::from([outcome.to_owned()]);
    for (index, block) in blocks.iter().enumerate() {
        let text = block["text"].as_str().unwrap();
        facts::add_fields_of_text(&mut facts, &format!("content[{index}]"), text);
    }
    facts
}

/// Returns what is broken. This build's answers are left in `target/tmp`, in the form of the
/// fixture, which is how a new release's are recorded.
fn replay(surface: &Surface) -> Vec<String> {
    let sandbox = surface.project();
    let mut client = Client::in_sandbox(&sandbox);
    let mut broken = Vec::new();
    let mut record = String::new();
    for block in surface.blocks("answers.txt") {
        let request = &block.head;
        let facts = ask(request, &sandbox, &mut client);
        if block.lines.is_empty() {
            broken.push(format!(
                "{}: {request}: no answer is recorded",
                surface.name
            ));
        }
        for fact in &block.lines {
            if !facts.contains(fact) {
                broken.push(format!("{}: {request}: {fact}", surface.name));
            }
        }
        record += &format!("{request}\n");
        for fact in facts {
            record += &format!("  {fact}\n");
        }
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&surface.name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("answers.txt"), record).unwrap();
    broken
}

#[test]
fn every_released_exit_code_field_and_tool_is_still_there() {
    let broken: Vec<String> = Surface::all().iter().flat_map(replay).collect();
    assert_none_broken(&broken);
}
