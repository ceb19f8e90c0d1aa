//! Random sequences of commands, checked against a model that is just a list.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::sandbox::{Output, Sandbox};

const SHARD: &str = ".ctxlog/s.jsonl";

/// Few letters, so that searches find something, and among them those that JSON escapes.
const MESSAGE: &str = "[aAbé É<\"\\\\\n😀]{1,4}";

#[derive(Clone, Debug)]
enum Step {
    Append(String),
    Update {
        line: usize,
        msg: String,
    },
    Delete {
        line: usize,
    },
    /// Deletes the nth entry, counting from 1, if there is one.
    DeleteById {
        nth: usize,
    },
    Clear,
    /// A crash leaves half a line.
    Tear,
    Repair,
    Read {
        count: usize,
    },
    Search(String),
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => MESSAGE.prop_map(Step::Append),
        2 => (1..6usize, MESSAGE).prop_map(|(line, msg)| Step::Update { line, msg }),
        1 => (1..6usize).prop_map(|line| Step::Delete { line }),
        1 => (1..6usize).prop_map(|nth| Step::DeleteById { nth }),
        1 => prop::sample::select(vec![Step::Clear, Step::Repair]),
        1 => Just(Step::Tear),
        2 => (1..4usize).prop_map(|count| Step::Read { count }),
        2 => "[aBé<\"\n]{1,2}".prop_map(Step::Search),
    ]
}

/// Each line's message, or `None` if it is damaged.
type Model = Vec<Option<String>>;

#[derive(Debug, PartialEq)]
struct Entry {
    line: usize,
    msg: String,
}

fn entries_of(model: &Model) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (index, msg) in model.iter().enumerate() {
        if let Some(msg) = msg {
            entries.push(Entry {
                line: index + 1,
                msg: msg.clone(),
            });
        }
    }
    entries
}

fn run_on_shard(sandbox: &Sandbox, args: &[&str]) -> Output {
    sandbox.run(&[args, &["-shard=s"]].concat())
}

fn entries_printed_by(sandbox: &Sandbox, args: &[&str]) -> Vec<Entry> {
    let rows = sandbox.rows(&[args, &["-shard=s"]].concat());
    rows.iter()
        .map(|row| Entry {
            line: row["line"].as_u64().unwrap() as usize,
            msg: row["msg"].as_str().unwrap().to_owned(),
        })
        .collect()
}

/// Takes one step in the shard and in the model. `serial` keeps any two entries from having one id.
fn check(sandbox: &Sandbox, model: &mut Model, serial: usize, step: Step) {
    match step {
        Step::Append(msg) => {
            run_on_shard(
                sandbox,
                &["append", "-msg", &msg, "-agent", &serial.to_string()],
            )
            .success();
            model.push(Some(msg));
        }
        Step::Update { line, msg } => {
            let output = run_on_shard(
                sandbox,
                &["update", "-line", &line.to_string(), "-msg", &msg],
            );
            if let Some(Some(old)) = model.get_mut(line - 1) {
                output.success();
                *old = msg;
            } else {
                output.exits(1, "");
            }
        }
        Step::Delete { line } => {
            let output = run_on_shard(sandbox, &["delete", "-line", &line.to_string()]);
            if line <= model.len() {
                output.success();
                model.remove(line - 1);
            } else {
                output.exits(1, "");
            }
        }
        Step::DeleteById { nth } => {
            let ids = sandbox.column(&["read", "-shard=s", "--after=0"], "id");
            if let Some(id) = ids.get(nth - 1) {
                run_on_shard(sandbox, &["delete", "--id", id]).success();
                let line = entries_of(model)[nth - 1].line;
                model.remove(line - 1);
            }
        }
        Step::Clear => {
            run_on_shard(sandbox, &["clear"]).success();
            model.clear();
        }
        Step::Tear => {
            let old = std::fs::read_to_string(sandbox.path(SHARD)).unwrap_or_default();
            // A second tear in a row only lengthens the damaged line.
            if old.is_empty() || old.ends_with('\n') {
                model.push(None);
            }
            sandbox.write(SHARD, old + "{\"ts\":1,");
        }
        Step::Repair => {
            sandbox.ok(&["doctor", "--repair"]);
            model.retain(Option::is_some);
        }
        Step::Read { count } => {
            let all = entries_of(model);
            let found = entries_printed_by(sandbox, &["read", "-lines", &count.to_string()]);
            assert_eq!(found, all[all.len().saturating_sub(count)..]);
        }
        Step::Search(term) => {
            let mut expected = entries_of(model);
            expected.retain(|entry| entry.msg.to_lowercase().contains(&term.to_lowercase()));
            assert_eq!(
                entries_printed_by(sandbox, &["search", "-term", &term]),
                expected
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]
    #[test]
    fn a_shard_behaves_like_a_list(mut steps in prop::collection::vec(any_step(), 1..30)) {
        let sandbox = Sandbox::new();
        let mut model = Model::new();
        steps.push(Step::Read { count: 100 });
        for (serial, step) in steps.into_iter().enumerate() {
            check(&sandbox, &mut model, serial, step);
        }
    }
}
