//! Leases that run out, and who counts as a task's holder.

use super::id_in;
use crate::support::sandbox::{BINARY, Running, Sandbox, assert_has, strings};

#[test]
fn a_dead_workers_task_returns_and_its_late_result_is_kept() {
    let sandbox = Sandbox::new();
    let id = &sandbox.add_tasks("one")[0];
    sandbox.claim("-agent=slow --lease=300ms");
    assert_eq!(sandbox.claim("-agent=next --wait"), *id);

    let late = sandbox.task(&format!("done {id} -agent=slow -msg=mine"));
    late.exits(1, "is claimed by next");
    for change in ["fail", "release", "renew"] {
        sandbox
            .task(&format!("{change} {id} -agent=slow"))
            .exits(1, "is claimed by next");
    }
    assert_eq!(
        sandbox.messages("q")[3..],
        [format!("late result for {id} (one): mine")]
    );

    let done = format!("done {id} -agent=next -msg=theirs");
    sandbox.task(&done).success();
    let before = sandbox.read(".ctxlog/q.jsonl");
    sandbox.task(&done).exits(0, "was done already");
    assert_eq!(sandbox.read(".ctxlog/q.jsonl"), before);
    sandbox
        .task(&format!("done {id} -agent=slow"))
        .exits(1, "is done by next");
    assert_eq!(sandbox.tasks()[0]["result"], "theirs");
}

#[test]
fn a_slow_worker_may_go_on_while_nobody_has_taken_over() {
    let sandbox = Sandbox::new();
    let id = &sandbox.add_tasks("one")[0];
    sandbox.claim("-agent=slow --lease=1ms");
    sandbox.wait_for_leases();
    sandbox
        .task(&format!("renew {id} -agent=other"))
        .exits(1, "claim it first");
    sandbox
        .task(&format!("renew {id} -agent=slow --lease=100h"))
        .success();
    sandbox.task(&format!("renew {id} -agent=slow")).success();
    assert_has(&sandbox.task("list").stdout, "4d left");
    sandbox.task(&format!("done {id} -agent=slow")).success();
}

#[test]
fn a_task_that_outlasts_three_leases_fails_until_it_is_released() {
    let sandbox = Sandbox::new();
    let id = &sandbox.add_tasks("poison")[0];
    for _ in 0..3 {
        sandbox.claim("--lease=1ms --wait");
    }
    sandbox.wait_for_leases();
    assert_eq!(sandbox.statuses(), ["failed"]);
    sandbox.task("claim --wait").exits(3, "1 failed");
    assert_has(&sandbox.messages("q")[4], "3 leases ran out");
    assert_has(
        sandbox.tasks()[0]["result"].as_str().unwrap(),
        "3 leases ran out",
    );

    sandbox.task(&format!("release {id}")).success();
    sandbox.claim("--lease=1ms");
    sandbox.wait_for_leases();
    assert_eq!(sandbox.statuses(), ["open"]);
}

#[cfg(target_os = "linux")]
#[test]
fn workers_without_names_are_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.add_tasks("one two");
    let mut first = sandbox.program("sh");
    first.args(["-c", "$0 task claim -shard=q; exec sleep 900", BINARY]);
    let first = Running::start(first);
    let held = id_in(&first.next_line());

    // An agent gets a new shell for each command.
    let own = id_in(&sandbox.script("$CTXLOG task claim -shard=q; true"));
    let agents = strings(&sandbox.tasks(), "agent");
    assert_ne!(agents[0], agents[1]);
    let done = "$CTXLOG task done -shard=q";
    sandbox
        .shell(&format!("{done} {held}; exit"))
        .exits(1, "is claimed by worker-");
    for variable in ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID"] {
        sandbox
            .shell(&format!("{variable}=other {done} {own}"))
            .exits(1, "is claimed");
    }
    sandbox.script(&format!("{done} {own}; true"));
    assert_eq!(strings(&sandbox.tasks(), "agent"), agents);
    assert_eq!(sandbox.statuses(), ["claimed", "done"]);
}
