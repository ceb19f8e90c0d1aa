//! Sixty-four workers take two thousand tasks, while some of them are killed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::support::sandbox::{BINARY, Sandbox, eventually, strings};

const WORKERS: usize = 64;
const TASKS: usize = 2000;
const KILLS: usize = 48;

/// It writes down each task that it was given, and each that it was told it has finished.
const WORKER: &str = r#"
    task() { "$CTXLOG" task "$@" -shard=q -agent="$NAME" --lock-timeout=15m; }
    while line=$(task claim --lease=8s --wait); do
        echo "claim ${line%%	*} $NAME" >> seen
        if task done "$line"; then echo "done ${line%%	*} $NAME" >> seen; fi
    done"#;

/// A shell in a group of its own, so that a kill also hits the command that it is running.
struct Worker(Child);

impl Worker {
    fn start(sandbox: &Sandbox, number: usize) -> Self {
        let mut shell = sandbox.program("bash");
        shell
            .args(["-c", WORKER])
            .process_group(0)
            .stderr(Stdio::null());
        shell
            .env("CTXLOG", BINARY)
            .env("NAME", format!("w{number}"));
        Self(shell.spawn().unwrap())
    }

    fn kill(mut self, sandbox: &Sandbox) {
        sandbox.shell(&format!("kill -9 -- -{}", self.0.id()));
        self.0.wait().unwrap();
    }
}

/// Checks that no task was claimed during another's lease or after its end, and returns each
/// change as a worker would have written it down.
fn check_log(entries: &[Value]) -> BTreeSet<String> {
    let mut held_until: BTreeMap<&str, i64> = BTreeMap::new();
    let mut changes = BTreeSet::new();
    for entry in entries {
        let task = &entry["task"];
        let id = task["id"].as_str().unwrap();
        let op = task["op"].as_str().unwrap();
        if op == "claim" {
            let until = task["until_ms"].as_i64().unwrap();
            let start = until - task["lease_ms"].as_i64().unwrap();
            assert!(
                held_until.insert(id, until).unwrap_or(0) <= start,
                "{entry}"
            );
        } else if op == "done" {
            assert_ne!(held_until.insert(id, i64::MAX), Some(i64::MAX), "{entry}");
        }
        changes.insert(format!("{op} {id} {}", entry["agent"].as_str().unwrap()));
    }
    changes
}

#[test]
fn no_task_is_lost_or_held_twice_at_once() {
    let sandbox = Sandbox::with_git();
    sandbox.script(&format!(
        "seq {TASKS} | $CTXLOG task add -shard=q --stdin; touch seen"
    ));
    let mut workers: Vec<Worker> = (0..WORKERS)
        .map(|number| Worker::start(&sandbox, number))
        .collect();
    for kill in 0..KILLS {
        // The kills are spread over the work, and each hits whatever that worker is doing.
        eventually(|| sandbox.read("seen").lines().count() >= kill * TASKS / KILLS);
        thread::sleep(Duration::from_millis(kill as u64 % 7));
        workers.swap_remove(kill * 29 % WORKERS).kill(&sandbox);
        workers.push(Worker::start(&sandbox, WORKERS + kill));
    }
    for Worker(mut shell) in workers {
        shell.wait().unwrap();
    }
    // On a very busy machine a task can outlast three leases. It is then failed, and not lost.
    for id in strings(&sandbox.task("list --status=failed --json").rows(), "id") {
        sandbox.task(&format!("done {id} -agent=lead")).success();
    }

    assert_eq!(
        sandbox.task("wait --timeout=0").success().stdout,
        "2000 done\n"
    );
    let changes = check_log(&sandbox.rows(&["read", "-shard=q", "--after=0"]));
    let claims = changes.iter().filter(|change| change.starts_with("claim"));
    assert!(
        claims.count() > TASKS,
        "no kill hit a worker that held a task"
    );
    for seen in sandbox.read("seen").lines() {
        assert!(changes.contains(seen), "{seen}");
    }
}
