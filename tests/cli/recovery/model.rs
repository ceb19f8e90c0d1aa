//! Appends from several worktrees, between and during random git commands.

use std::collections::BTreeSet;
use std::thread;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::sandbox::{Finish, LONG_LOCK_TIMEOUT, Sandbox};

/// The main worktree, in which git runs, and two linked ones.
const WORKTREES: [&str; 3] = ["project", "first", "second"];

/// Any of these may fail, as it would for a user.
const GIT_COMMANDS: &[&str] = &[
    "git clean -fdq",
    "git clean -xfdq",
    "git stash -q",
    "git stash -qu",
    // After a pop that conflicts, an agent resets the files.
    "git stash pop -q || git reset -q --hard",
    "git stash drop -q",
    "git restore .",
    "git reset -q --hard",
    "git reset -q --hard HEAD~",
    "git add -A",
    "git add -A && git commit -qm Work",
    "git add -A && git commit -qm Work",
    "git checkout -q main",
    "git checkout -q topic",
    "git checkout -qf main",
    "git checkout -qf topic",
    "git branch -qf topic main",
];

#[derive(Clone, Debug)]
enum Step {
    Append {
        worktree: usize,
    },
    Git(&'static str),
    /// Every worktree appends while git runs.
    Race(&'static str),
    Read,
    Recover,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => (0..WORKTREES.len()).prop_map(|worktree| Step::Append { worktree }),
        6 => prop::sample::select(GIT_COMMANDS).prop_map(Step::Git),
        2 => prop::sample::select(GIT_COMMANDS).prop_map(Step::Race),
        2 => Just(Step::Read),
        1 => Just(Step::Recover),
    ]
}

/// Appends `STEP WORKTREE`, and returns that message.
fn append(sandbox: &Sandbox, step: usize, worktree: usize) -> String {
    let msg = format!("{step:03} {worktree}");
    sandbox
        .command(&["append", "-shard=s", LONG_LOCK_TIMEOUT, "-msg", &msg])
        .current_dir(sandbox.root.join(WORKTREES[worktree]))
        .finish()
        .success();
    msg
}

fn race(sandbox: &Sandbox, step: usize, command: &str) -> Vec<String> {
    thread::scope(|scope| {
        let mut writers = Vec::new();
        for worktree in 0..WORKTREES.len() {
            writers.push(scope.spawn(move || append(sandbox, step, worktree)));
        }
        sandbox.shell(command);
        writers
            .into_iter()
            .map(|writer| writer.join().unwrap())
            .collect()
    })
}

/// The messages in any commit of a branch.
fn committed_messages(sandbox: &Sandbox) -> BTreeSet<String> {
    let log = sandbox.git(&["log", "-p", "--branches", "--", ".ctxlog/s.jsonl"]);
    log.lines()
        .filter_map(|line| line.split_once(r#""msg":""#)?.1.strip_suffix(r#""}"#))
        .map(str::to_owned)
        .collect()
}

fn check(steps: &[Step]) {
    let sandbox = Sandbox::with_git();
    sandbox.script(
        "git branch topic; git worktree add -q --detach ../first
        git worktree add -q --detach ../second",
    );
    let mut acknowledged = BTreeSet::new();
    for (number, step) in steps.iter().enumerate() {
        match step {
            Step::Append { worktree } => {
                acknowledged.insert(append(&sandbox, number, *worktree));
            }
            Step::Git(command) => {
                sandbox.shell(command);
            }
            Step::Race(command) => acknowledged.extend(race(&sandbox, number, command)),
            Step::Read => {
                sandbox.ok(&["read", "-shard=s"]);
            }
            Step::Recover => {
                sandbox.ok(&["doctor", "--recover", "--repair"]);
            }
        }
    }

    sandbox.ok(&["doctor", "--recover", "--repair"]);
    let messages = sandbox.messages("s");
    let mut found: BTreeSet<String> = messages.iter().cloned().collect();
    assert_eq!(found.len(), messages.len(), "doubled: {messages:?}");
    // An entry that was committed on another branch is no loss, and stays there.
    found.extend(committed_messages(&sandbox));
    assert_eq!(found, acknowledged);

    // Once no branch has them any more, the copy is all that is left of the committed ones too.
    sandbox.script(
        "git symbolic-ref HEAD refs/heads/fresh; git branch -qD main topic
        git read-tree --empty; git clean -xfdq",
    );
    sandbox.ok(&["doctor", "--recover", "--repair"]);
    let mut messages = sandbox.messages("s");
    messages.sort();
    assert_eq!(messages, Vec::from_iter(acknowledged));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_acknowledged_entry_is_recovered_exactly_once(
        steps in prop::collection::vec(any_step(), 20..50),
    ) {
        check(&steps);
    }
}
