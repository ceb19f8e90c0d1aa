//! Random sequences of commands, checked against a model that is just a list.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::sandbox::{Sandbox, strings};

#[derive(Clone, Debug)]
enum Step {
    Append(String),
    Update(usize, String),
    Delete(usize),
    DeleteById(usize),
    Clear,
    /// A crash leaves half a line.
    Tear,
    Repair,
    Read(usize),
    Search(String),
}

fn step() -> impl Strategy<Value = Step> {
    let text = || "[aAbé É<\"\\\\\n😀]{1,4}";
    prop_oneof![
        6 => text().prop_map(Step::Append),
        2 => (1..6usize, text()).prop_map(|(line, msg)| Step::Update(line, msg)),
        1 => (1..6usize).prop_map(Step::Delete),
        1 => (1..6usize).prop_map(Step::DeleteById),
        1 => prop::sample::select(vec![Step::Clear, Step::Repair]),
        1 => Just(Step::Tear),
        2 => (1..4usize).prop_map(Step::Read),
        2 => "[aBé<\"\n]{1,2}".prop_map(Step::Search),
    ]
}

/// Each line's message, or `None` if it is damaged.
type Model = Vec<Option<String>>;

fn entries(model: &Model) -> Vec<(usize, String)> {
    (1..)
        .zip(model)
        .filter_map(|(line, msg)| Some((line, msg.clone()?)))
        .collect()
}

fn check(sandbox: &Sandbox, model: &mut Model, serial: usize, step: Step) {
    let run = |args: &[&str]| sandbox.run(&[args, &["-shard=s"]].concat());
    let found = |args: &[&str]| -> Vec<(usize, String)> {
        let rows = run(&[args, &["--json"]].concat()).success().rows();
        rows.iter()
            .map(|row| row["line"].as_u64().unwrap() as usize)
            .zip(strings(&rows, "msg"))
            .collect()
    };
    match step {
        Step::Append(msg) => {
            run(&["append", "-msg", &msg, "-agent", &serial.to_string()]).success();
            model.push(Some(msg));
        }
        Step::Update(line, msg) => {
            let entry = model.get_mut(line - 1).and_then(Option::as_mut);
            run(&["update", "-line", &line.to_string(), "-msg", &msg])
                .exits(i32::from(entry.is_none()), "");
            for entry in entry.into_iter() {
                entry.clone_from(&msg);
            }
        }
        Step::Delete(line) => {
            run(&["delete", "-line", &line.to_string()]).exits(i32::from(line > model.len()), "");
            model.drain((line - 1).min(model.len())..line.min(model.len()));
        }
        Step::DeleteById(nth) => {
            let ids = strings(&run(&["read", "--after=0", "--json"]).rows(), "id");
            if let Some(id) = ids.get(nth - 1) {
                run(&["delete", "--id", id]).success();
                model.remove(entries(model)[nth - 1].0 - 1);
            }
        }
        Step::Clear => {
            run(&["clear"]).success();
            model.clear();
        }
        Step::Tear => {
            let old = std::fs::read_to_string(sandbox.path(".ctxlog/s.jsonl")).unwrap_or_default();
            model.extend((old.is_empty() || old.ends_with('\n')).then_some(None));
            sandbox.write(".ctxlog/s.jsonl", old + "{\"ts\":1,");
        }
        Step::Repair => {
            sandbox.ok(&["doctor", "--repair"]);
            model.retain(Option::is_some);
        }
        Step::Read(count) => {
            let all = entries(model);
            assert_eq!(
                found(&["read", "-lines", &count.to_string()]),
                all[all.len().saturating_sub(count)..]
            );
        }
        Step::Search(term) => {
            let mut expected = entries(model);
            expected.retain(|(_, msg)| msg.to_lowercase().contains(&term.to_lowercase()));
            assert_eq!(found(&["search", "-term", &term]), expected);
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
    fn a_shard_behaves_like_a_list(steps in prop::collection::vec(step(), 1..30)) {
        let sandbox = Sandbox::new();
let mut model = Model::new();
        for (serial, step) in steps.into_iter().chain([Step::Read(100)]).enumerate() {
            check(&sandbox, &mut model, serial, step);
        }
    }
}
