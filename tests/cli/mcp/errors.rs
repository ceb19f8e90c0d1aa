//! A tool has arguments and no flags, so none of its errors may name a flag of ctxlog's.

use regex::Regex;
use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::project::repository;
use crate::support::sandbox::{Sandbox, hold_lock, shard_line, strings};

/// Calls tools, and gathers every answer that names a flag, so that one run shows them all.
struct FlagFinder {
    client: Client,
    flag: Regex,
    /// A suggested command of git or iconv, whose flags work in any shell.
    other_program: Regex,
    offenders: Vec<String>,
}

impl FlagFinder {
    fn new(sandbox: &Sandbox) -> Self {
        Self {
            client: Client::start(sandbox.command(&["mcp", "--lock-timeout=50ms"])),
            flag: Regex::new(r"(?m)(^|[\s`(])--?[a-z]").unwrap(),
            other_program: Regex::new(r"`git [^`]*`|iconv .*").unwrap(),
            offenders: Vec::new(),
        }
    }

    /// The call must fail, or warn of a part that failed.
    fn provoke(&mut self, tool: &str, arguments: Value) {
        let params = json!({"name": tool, "arguments": arguments});
        let result = self.client.ask("tools/call", params);
        let text = strings(result["content"].as_array().unwrap(), "text").join("\n");
        let our_words = self.other_program.replace_all(&text, "");
        if result["isError"] != true && !text.contains("warning: ") {
            self.offenders
                .push(format!("{tool} {arguments} did not fail: {text}"));
        } else if self.flag.is_match(&our_words) {
            self.offenders.push(format!("{tool} {arguments}: {text}"));
        }
    }

    #[track_caller]
    fn assert_found_none(self) {
        assert!(self.offenders.is_empty(), "{}", self.offenders.join("\n"));
    }
}

#[test]
fn errors_of_the_history_tools_name_no_flag() {
    let sandbox = repository();
    let mut finder = FlagFinder::new(&sandbox);
    let too_many_files: Vec<String> = (0..40).map(|number| format!("f{number}")).collect();
    for arguments in [
        json!({"since": "soon"}),
        json!({"until": "2026-13-45"}),
        json!({"since": "2026-02-01", "until": "2026-01-01"}),
        json!({"files": too_many_files}),
        json!({"file": ""}),
        json!({"repo": "/"}),
        json!({"limit": 5000}),
    ] {
        finder.provoke("logbook_query", arguments);
    }
    finder.provoke("logbook_context", json!({"cursor": "1-0"}));
    for mut arguments in [
        json!({"sha": "nothing"}),
        json!({"why": " "}),
        json!({"why": "long ".repeat(1000)}),
        json!({"by": "long ".repeat(1000)}),
        json!({"span": "words"}),
        json!({"side": "message"}),
        json!({"evidenceFile": "a"}),
        json!({"span": "not in the commit", "side": "message"}),
        json!({"span": "words", "side": "message", "evidenceFile": "a"}),
        json!({"span": "words", "side": "diff"}),
        json!({"span": "words", "side": "diff", "evidenceFile": "nothing"}),
    ] {
        let fields = arguments.as_object_mut().unwrap();
        fields.entry("sha").or_insert(json!("HEAD"));
        fields.entry("why").or_insert(json!("It leaked"));
        finder.provoke("logbook_annotate", arguments);
    }
    finder.assert_found_none();
}

#[test]
fn errors_of_the_shard_tool_name_no_flag() {
    let sandbox = Sandbox::with_git();
    sandbox.write(".ctxlog/twins.jsonl", shard_line("same").repeat(2));
    sandbox.write(".ctxlog/damaged.jsonl", "not an entry\n");
    sandbox.write(".ctxlog/wide.jsonl", b"\xff\xfe{\0}\0");
    sandbox.append("locked", "one");
    let twin_ids = sandbox.column(&["read", "-shard=twins", "--json"], "id");
    let no_id = "0123456789ab";

    let _lock = hold_lock(&sandbox.path(".ctxlog/locked.jsonl"));
    let mut finder = FlagFinder::new(&sandbox);
    for arguments in [
        json!({"action": "append", "shard": "locked", "msg": "two"}),
        json!({"action": "append", "shard": "../outside", "msg": "two"}),
        json!({"action": "append", "shard": ".local/a", "msg": "two"}),
        json!({"action": "append", "shard": "a"}),
        json!({"action": "read", "shard": "wide"}),
        json!({"action": "search", "term": ""}),
        json!({"action": "search", "term": "nothing"}),
        json!({"action": "list"}),
        json!({"action": "delete", "shard": "twins"}),
        json!({"action": "delete", "shard": "twins", "line": 9}),
        json!({"action": "delete", "shard": "twins", "id": no_id}),
        json!({"action": "delete", "shard": "twins", "id": "xyz"}),
        json!({"action": "delete", "shard": "twins", "id": twin_ids[0]}),
        json!({"action": "delete", "shard": "twins", "line": 1, "id": no_id}),
        json!({"action": "delete", "shard": "missing", "line": 1}),
        json!({"action": "update", "shard": "damaged", "line": 1, "msg": "new"}),
    ] {
        finder.provoke("shard", arguments);
    }
    finder.assert_found_none();
}

#[cfg(unix)]
#[test]
fn errors_about_symbolic_links_name_no_flag() {
    let sandbox = Sandbox::with_git();
    sandbox.append("a", "one");
    sandbox.write("../outside/b.jsonl", shard_line("two"));
    sandbox.script("ln -s ../../outside/b.jsonl .ctxlog/b.jsonl");
    let mut finder = FlagFinder::new(&sandbox);
    finder.provoke("shard", json!({"action": "read", "shard": "b"}));
    finder.provoke("shard", json!({"action": "list"}));

    sandbox.script("rm -r .ctxlog; ln -s ../outside .ctxlog; git add .ctxlog");
    finder.provoke("shard", json!({"action": "list"}));
    finder.assert_found_none();
}

#[test]
fn errors_of_the_job_and_worklog_tools_name_no_flag() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["pin", "Use tabs"]);
    let mut finder = FlagFinder::new(&sandbox);
    for arguments in [
        json!({"action": "pin"}),
        json!({"action": "pin", "text": "Use spaces", "replaces": 9}),
        json!({"action": "note", "text": "edited", "add": ["no list"]}),
        json!({"action": "wake", "job": "../a"}),
        json!({"action": "resume", "job": "missing"}),
    ] {
        finder.provoke("job", arguments);
    }
    for arguments in [
        json!({"action": "update"}),
        json!({"action": "done"}),
        json!({"action": "done", "status": "active"}),
        json!({"action": "start", "text": "Work", "status": "merged"}),
        json!({"action": "start", "text": "Work", "ttl": "soon"}),
        json!({"action": "start", "text": "Work", "ttl": "0s"}),
        json!({"action": "check"}),
        json!({"action": "check", "paths": ["/elsewhere"]}),
        json!({"action": "check", "paths": ["src/{a"]}),
        json!({"action": "resolve", "id": "0000000000"}),
    ] {
        finder.provoke("worklog", arguments);
    }
    finder.assert_found_none();
}

#[test]
fn errors_of_brief_and_the_session_tools_name_no_flag() {
    // Outside a repository, there is neither a diff nor a history.
    let sandbox = Sandbox::new();
    let mut finder = FlagFinder::new(&sandbox);
    finder.provoke("brief", json!({"budget": 1}));
    finder.provoke("brief", json!({"diff": true}));
    finder.provoke("brief", json!({"paths": [""]}));
    finder.provoke("logbook_digest", json!({}));
    finder.provoke("get_agent_history", json!({"date": "soon"}));
    finder.provoke("get_agent_history", json!({"repo": "no/folder"}));
    finder.provoke("get_agent_history", json!({"source": "nobody"}));
    finder.provoke("get_commit_knowledge", json!({"since": "soon"}));
    finder.assert_found_none();
}

#[test]
fn a_search_that_could_read_no_shard_fails() {
    let sandbox = Sandbox::new();
    sandbox.write(".ctxlog/wide.jsonl", b"\xFF\xFEa\0");
    let search = json!({"action": "search", "term": "a"});
    Client::in_sandbox(&sandbox).fails("shard", search, "UTF-16");
}
