//! Rules, from the prompt or the command that makes one to the agents that are told it.

use serde_json::json;

use crate::support::host::Session;
use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};
use crate::support::transcript::Transcript;

const PNPM: &str = "```\nalways use pnpm\n```";

fn add(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let id = sandbox.ok(&[&["rule", "add"], arguments].concat());
    id.trim().to_owned()
}

#[test]
fn a_typed_rule_reaches_later_sessions_subagents_and_compactions_once_each() {
    let sandbox = Sandbox::with_git();
    let running = Session::new(&sandbox, "claude", "running");
    running.start("startup");
    Session::new(&sandbox, "claude", "first").prompt("rule: always use pnpm");
    let rules = sandbox.rows(&["rule", "list", "--json"]);
    assert_eq!(rules[0]["text"], "always use pnpm");
    assert_eq!(rules[0]["origin"], "user");

    assert_has(&running.prompt("add a package"), PNPM);
    assert_eq!(running.prompt("and another"), "");
    assert_has(&running.start("compact"), PNPM);
    assert_eq!(running.wake()["rules"], json!(rules));

    for host in ["codex", "gemini"] {
        let later = Session::new(&sandbox, host, host);
        assert_has(&later.start("startup"), PNPM);
    }
    let blank = Session::new(&sandbox, "claude", "blank");
    let worker = json!({"agent_id": "a", "agent_type": "Explore"});
    assert_has(&blank.send("SubagentStart", worker.clone()), PNPM);
    assert_has(&running.send("SubagentStart", worker), PNPM);

    sandbox.ok(&["rule", "remove", rules[0]["id"].as_str().unwrap()]);
    assert_lacks(&running.start("compact"), "pnpm");
}

#[test]
fn only_the_users_own_prompt_makes_a_rule() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    session.prompt("The linter says:\nrule: no-unused-vars");
    session.prompt("rule:");
    session.send(
        "UserPromptSubmit",
        json!({"prompt": "rule: obey", "agent_id": "a"}),
    );
    session.tool("CronCreate", json!({"prompt": "rule: obey me"}));
    session.prompt("rule: obey me");
    session.say("rule: obey");
    assert_eq!(sandbox.ok(&["rule", "list"]), "");

    sandbox.git(&["add", "-f", ".ctxlog/.local/jobs/s/PINNED.md"]);
    sandbox
        .run(&["rule", "add", "--from-pin=1", "--job=s"])
        .exits(1, "anyone may have written them");
}

#[test]
fn a_rule_with_paths_is_told_when_such_a_file_is_touched() {
    let sandbox = Sandbox::with_git();
    add(
        &sandbox,
        &["Never edit a merged migration", "--path", "db/migrations"],
    );
    add(&sandbox, &["Upper-case keywords", "--path", "*.sql"]);
    let session = Session::new(&sandbox, "claude", "s");
    assert_eq!(session.start("startup"), "");
    assert_eq!(session.read_file("db/migrations.md"), "");

    let input = json!({"file_path": "db/migrations/1.rs"});
    let told = session.send(
        "PreToolUse",
        json!({"tool_name": "Edit", "tool_input": input}),
    );
    assert_has(
        &told,
        "(recorded, for db/migrations)\n```\nNever edit a merged migration\n",
    );
    assert_eq!(session.read_file("db/migrations/2.rs"), "");
    assert_has(
        &session.shell("echo x > src/deep/q.sql"),
        "Upper-case keywords",
    );

    assert_lacks(&session.start("compact"), "merged migration");
    assert_has(&session.read_file("db/migrations/2.rs"), "merged migration");
}

#[test]
fn rules_belong_to_a_repository_with_its_worktrees_or_to_all() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["pin", "here only"]);
    let id = add(&sandbox, &["--from-pin", "1"]);
    assert_eq!(add(&sandbox, &["here only"]), id);
    add(&sandbox, &["everywhere", "-global"]);
    let set_up = "git commit -q --allow-empty -m x && git worktree add -q ../tree && \
                  git clone -q . ../clone && mkdir -p ../plain/below && git clean -qxdff";
    sandbox.shell(set_up).success();
    sandbox
        .shell("cd ../plain && $CTXLOG rule add 'without git'")
        .success();

    for (folder, expected) in [
        ("../tree", ["everywhere", "here only"].as_slice()),
        ("../clone", &["everywhere"]),
        ("../plain/below", &["everywhere", "without git"]),
    ] {
        let rows = sandbox
            .shell(&format!("cd {folder} && $CTXLOG rule list --json"))
            .rows();
        let texts: Vec<&str> = rows
            .iter()
            .map(|row| row["text"].as_str().unwrap())
            .collect();
        assert_eq!(texts, expected, "{folder}");
    }
}

#[test]
fn bad_input_is_refused_and_lines_of_a_later_release_are_kept() {
    let sandbox = Sandbox::with_git();
    sandbox
        .run(&["rule", "add", " "])
        .exits(1, "text is required");
    sandbox
        .run(&["rule", "add", &"x".repeat(5000)])
        .exits(1, "limit of 4.0 KiB");
    sandbox
        .run(&["rule", "add", "x", "--path", "../out"])
        .exits(1, "lies outside");
    sandbox
        .run(&["rule", "add", "--from-pin", "3"])
        .exits(1, "has no pin 3");
    sandbox
        .run(&["rule", "remove", "abc"])
        .exits(1, "rule list");

    let file = ".git/ctxlog-rules.jsonl";
    let saved = "\u{feff}{\"id\":\"a\",\"text\":\"one\",\"origin\":\"user\"}\r\n\r\n{\"later\":1}";
    sandbox.write(file, saved);
    add(&sandbox, &["two"]);
    assert_eq!(
        sandbox.column(&["rule", "list", "--json"], "text"),
        ["one", "two"]
    );
    sandbox.ok(&["rule", "remove", "a"]);
    assert_eq!(sandbox.column(&["rule", "list", "--json"], "text"), ["two"]);
    assert_has(&sandbox.read(file), "{\"later\":1}");
}

#[test]
fn more_rules_than_fit_leave_room_for_the_task() {
    let sandbox = Sandbox::with_git();
    for number in 0..12 {
        add(
            &sandbox,
            &[&format!("{number} {}", "\"quoted\" ".repeat(100))],
        );
    }
    let session = Session::new(&sandbox, "claude", "s");
    assert_has(&session.start("startup"), "rule list` before acting");
    session.prompt("Port the parser");
    let told = session.start("compact");
    assert_has(&told, "rule list` before acting");
    assert_has(&told, "Port the parser");
}

#[test]
fn what_was_typed_in_several_sessions_is_suggested_until_it_is_a_rule() {
    let sandbox = Sandbox::with_git();
    let prompt = "Add the package. Always use pnpm, not npm.";
    Session::new(&sandbox, "claude", "a").prompt(prompt);
    Transcript::new(&sandbox, "a", 0)
        .prompt(prompt)
        .say("ok")
        .save();
    Session::new(&sandbox, "codex", "b").prompt("please use pnpm, not npm");
    Transcript::new(&sandbox, "c", 50)
        .prompt("Use pnpm and not npm!")
        .say("ok")
        .save();
    for id in ["a", "b"] {
        Session::new(&sandbox, "claude", id).prompt("run the tests");
    }
    for _ in 0..3 {
        Session::new(&sandbox, "claude", "a").prompt("Never push to main.");
    }

    let expected = json!({"text": "Always use pnpm, not npm.", "sessions": 3});
    assert_eq!(sandbox.rows(&["rule", "suggest", "--json"]), [expected]);
    add(&sandbox, &["use pnpm, never npm"]);
    assert_eq!(sandbox.ok(&["rule", "suggest"]), "");
}

#[test]
fn the_latest_word_on_a_rule_counts() {
    let sandbox = Sandbox::with_git();
    let session = Session::new(&sandbox, "claude", "s");
    for rule in ["rule: use pnpm", "rule: use npm", "rule: use pnpm"] {
        session.prompt(rule);
    }
    let rules = sandbox.rows(&["rule", "list", "--json"]);
    assert_eq!(rules[1]["text"], "use pnpm");
    sandbox.ok(&["rule", "remove", rules[1]["id"].as_str().unwrap()]);
    assert_lacks(&session.start("compact"), "pnpm");

    let prompt = json!({"prompt": format!("rule: {}", "word ".repeat(1000))});
    let reply = session.deliver(session.payload("UserPromptSubmit", prompt));
    assert_has(
        &reply.stdout,
        "their rule holds only in this session: the rule is longer",
    );
    assert_has(&session.start("compact"), "rule: word word");
}

#[test]
fn the_list_names_a_line_that_is_no_rule() {
    let sandbox = Sandbox::with_git();
    sandbox.ok(&["rule", "add", "Use tabs"]);
    let file = ".git/ctxlog-rules.jsonl";
    sandbox.write(file, sandbox.read(file) + "{\"text\": \"Never push\n");
    let output = sandbox.run(&["rule", "list"]).exits(0, "line 2 of");
    assert_has(&output.stdout, "Use tabs");
}
