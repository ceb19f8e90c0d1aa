//! Adding, claiming, finishing and listing tasks.

use serde_json::{Value, json};

use super::id_in;
use crate::support::mcp::Client;
use crate::support::sandbox::{Finish, Running, Sandbox, assert_has, assert_lacks, strings};

#[test]
fn tasks_go_out_oldest_first_and_the_list_ends_with_their_tally() {
    let sandbox = Sandbox::new();
    let ids = sandbox.add_tasks("one two three four");
    let claimed = sandbox.task("claim -agent=w1").success().stdout;
    assert_eq!(claimed, format!("{}\tone\n", ids[0]));
    let done = [
        "task",
        "done",
        "-shard=q",
        "-agent=w1",
        claimed.trim(),
        "-msg=3 rows",
    ];
    sandbox.ok(&done);
    assert_eq!(sandbox.claim("-agent=w2"), ids[1]);
    sandbox
        .task(&format!("fail {} -agent=w2 -msg=broken", ids[1]))
        .success();
    sandbox.claim("-agent=w3 --lease=100h");

    let [one, two, three, four] = &ids[..] else {
        panic!("{ids:?}");
    };
    assert_eq!(
        sandbox.task("list").stdout,
        format!(
            "{one}  done     one  (by w1: 3 rows)\n{two}  failed   two  (by w2: broken)\n\
             {three}  claimed  three  (by w3, 4d left)\n{four}  open     four\n\
             1 done, 1 failed, 1 claimed (three by w3, 4d left), 1 open\n"
        )
    );
    assert_eq!(
        sandbox.tasks()[0],
        json!({"id": one, "text": "one", "status": "done", "agent": "w1", "result": "3 rows"})
    );
    assert_eq!(
        strings(&sandbox.task("list --status=open --json").rows(), "id"),
        [four.as_str()]
    );
    assert_eq!(
        sandbox.messages("q")[5],
        format!("done {one} (one): 3 rows")
    );
}

#[test]
fn a_task_is_blocked_until_all_that_it_needs_is_done() {
    let sandbox = Sandbox::new();
    let parts = sandbox.add_tasks("a b");
    let whole = sandbox.add_tasks(&format!("whole --needs {} --needs {}", parts[0], parts[1]));
    sandbox.claim("-agent=w1");
    sandbox.claim("-agent=w2");
    sandbox
        .task(&format!("done {} -agent=w1", parts[0]))
        .success();
    sandbox.task("claim -agent=w1").exits(3, "1 blocked");
    sandbox
        .task(&format!("claim {}", whole[0]))
        .exits(3, "blocked");

    let waiter = Running::start(sandbox.command(&["task", "claim", "-shard=q", "--wait"]));
    sandbox
        .task(&format!("done {} -agent=w2", parts[1]))
        .success();
    assert_eq!(id_in(&waiter.next_line()), whole[0]);
}

#[test]
fn waiting_ends_when_nothing_more_can_happen() {
    let sandbox = Sandbox::new();
    sandbox.task("claim --wait").exits(3, "no shard");
    sandbox.task("wait").exits(1, "has no tasks");
    assert!(!sandbox.path(".ctxlog").exists());

    let first = &sandbox.add_tasks("first")[0];
    sandbox.add_tasks(&format!("second --needs {first}"));
    sandbox.task("wait --timeout=0").exits(1, "timed out");
    sandbox.claim("-agent=w1");
    // Its own task is all that it could wait for.
    sandbox.task("claim -agent=w1 --wait").exits(3, "1 claimed");
    sandbox.task(&format!("fail {first} -agent=w1")).success();
    sandbox.task("claim -agent=w2 --wait").exits(3, "1 failed");
    sandbox
        .task("wait")
        .exits(1, "have failed or are blocked: 1 failed, 1 blocked");

    sandbox.task(&format!("release {first}")).success();
    let waiter = Running::start(sandbox.command(&["task", "wait", "-shard=q"]));
    sandbox.script(
        "while task=$($CTXLOG task claim -shard=q); do $CTXLOG task done -shard=q \"$task\"; done",
    );
    assert_eq!(waiter.next_line(), "2 done");
}

#[test]
fn a_list_of_tasks_is_read_as_people_save_it() {
    let sandbox = Sandbox::new();
    let added = sandbox
        .command(&["task", "add", "-shard=q", "--stdin", "--json"])
        .finish_with("\u{feff}one\r\n\r\n  two\twith a tab \r\none\n-three")
        .success();
    let texts = ["one", "two\twith a tab", "one", "-three"];
    assert_eq!(strings(&added.rows(), "text"), texts);
    assert_eq!(strings(&sandbox.tasks(), "text"), texts);
}

#[test]
fn a_claim_prints_one_line_whatever_the_text_holds() {
    let sandbox = Sandbox::new();
    let text = "first\n## second \u{1b}[2J): (x";
    sandbox.ok(&["task", "add", "-shard=q", text]);
    let line = sandbox.task("claim").stdout;
    assert!(
        line.ends_with("\tfirst\\n## second \\u{1b}[2J): (x\n"),
        "{line}"
    );
    sandbox
        .task(&format!("done {} -msg=(a):b", id_in(&line)))
        .success();
    assert_eq!(sandbox.tasks()[0]["text"], text);
    assert_eq!(sandbox.tasks()[0]["result"], "(a):b");
}

#[test]
fn a_wrong_request_names_its_cause_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox
        .task("add x --needs 0123456789")
        .exits(1, "no task with the id");
    assert!(!sandbox.path(".ctxlog").exists());
    sandbox.add_tasks("one");
    let before = sandbox.read(".ctxlog/q.jsonl");
    for (words, cause) in [
        ("add", "there is no task to add"),
        ("add --stdin", "there is no task to add"),
        ("add good  bad", "task 2 is empty"),
        ("add x --stdin", "not both"),
        ("add x --needs one", "no task with the id \"one\""),
        ("claim 0123456789", "task list -shard=q"),
        ("claim --lease=0", "a lease must be longer"),
        ("done nonsense -msg=x", "no task with the id"),
    ] {
        sandbox.task(words).exits(1, cause);
    }
    assert_eq!(sandbox.read(".ctxlog/q.jsonl"), before);
}

#[test]
fn editing_lines_by_hand_changes_only_their_own_task() {
    let sandbox = Sandbox::new();
    let ids = sandbox.add_tasks("one two");
    sandbox.add_tasks(&format!("three --needs {}", ids[0]));
    sandbox.claim("-agent=w1");
    sandbox.claim("-agent=w2");
    sandbox
        .task(&format!("done {} -agent=w2 -msg=old", ids[1]))
        .success();

    sandbox.ok(&["update", "-shard=q", "-line=2", "-msg=renamed"]);
    sandbox.ok(&["update", "-shard=q", "-line=6", "-msg=new"]);
    sandbox.ok(&["delete", "-shard=q", "-line=1"]);
    sandbox.script(
        r#"append .ctxlog/q.jsonl '{"msg":"x","task":"T-17"}' '{"task":{"op":"later"}}' torn"#,
    );
    let tasks = sandbox.tasks();
    assert_eq!(strings(&tasks, "text"), ["renamed", "three"]);
    assert_eq!(strings(&tasks, "status"), ["done", "open"]);
    assert_eq!(tasks[0]["result"], "new");

    sandbox.ok(&["delete", "-shard=q", "-line=5"]);
    assert_eq!(sandbox.statuses(), ["claimed", "open"]);
}

#[test]
fn the_tool_shard_hands_out_the_same_tasks() {
    let sandbox = Sandbox::new();
    let mut client = Client::in_sandbox(&sandbox);
    let added = client.call(
        "shard",
        json!({"action": "add", "shard": "q", "msg": "one\ntwo"}),
    );
    assert_has(&added, "ok: added 2 tasks");
    let claim = json!({"action": "claim", "shard": "q", "lease": "1h"});
    let first: Value = serde_json::from_str(&client.call("shard", claim.clone())).unwrap();
    let second: Value = serde_json::from_str(&client.call("shard", claim.clone())).unwrap();
    assert_eq!(first["text"], "one");
    assert_ne!(first["agent"], second["agent"]);
    assert_has(&client.call("shard", claim), "nothing to claim: 2 claimed");

    let mut done = json!({"action": "done", "shard": "q", "id": first["id"], "msg": "ok"});
    client.call("shard", done.clone());
    done["id"] = second["id"].clone();
    done["agent"] = "stranger".into();
    client.fails("shard", done, "give its holder as agent");
    let list = client.call("shard", json!({"action": "tasks", "shard": "q"}));
    assert!(
        list.starts_with("1 done, 1 claimed (two by worker-"),
        "{list}"
    );
    assert_lacks(&list, "--");
    assert_eq!(sandbox.statuses(), ["done", "claimed"]);
}

#[test]
fn a_damaged_line_is_warned_of_beside_the_tally() {
    let sandbox = Sandbox::new();
    let ids = sandbox.add_tasks("one two");
    sandbox.task(&format!("done {}", ids[1])).success();
    let damaged = sandbox.read(".ctxlog/q.jsonl").replacen('{', "x", 1);
    sandbox.write(".ctxlog/q.jsonl", damaged);
    for command in ["list", "wait"] {
        assert_has(&sandbox.task(command).stderr, "has 1 damaged line");
    }
}
