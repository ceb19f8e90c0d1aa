//! Random appends, edits, losses and syncs in three real clones, checked against a set of messages.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::clones::Hub;
use crate::support::sandbox::{Sandbox, shard_line};

const CLONES: usize = 3;

#[derive(Clone, Debug)]
enum Action {
    Append,
    /// A line that every clone writes byte for byte the same.
    Twin,
    /// The number picks an entry, modulo how many there are.
    Update(usize),
    Delete(usize),
    Clear,
    /// The file goes missing just after a sync.
    Lose,
    Sync,
}

#[derive(Clone, Debug)]
struct Step {
    /// Which clone acts.
    writer: usize,
    action: Action,
}

fn any_step() -> impl Strategy<Value = Step> {
    let action = prop_oneof![
        6 => Just(Action::Append),
        2 => Just(Action::Twin),
        3 => (0..99usize).prop_map(Action::Update),
        2 => (0..99usize).prop_map(Action::Delete),
        1 => prop::sample::select(vec![Action::Clear, Action::Lose]),
        6 => Just(Action::Sync),
    ];
    (0..CLONES, action).prop_map(|(writer, action)| Step { writer, action })
}

/// What every clone must have in the end.
///
/// A message is `WRITER SERIAL`, and each update adds its own serial. So the first two words give
/// the order in which a writer appended.
#[derive(Default)]
struct Model {
    messages: BTreeSet<String>,
    twins: usize,
}

fn messages_if_any(clone: &Sandbox, shard: &str) -> Vec<String> {
    if clone.path(format!(".ctxlog/{shard}.jsonl")).exists() {
        clone.messages(shard)
    } else {
        Vec::new()
    }
}

fn apply(clone: &Sandbox, model: &mut Model, serial: usize, step: Step) {
    let here = messages_if_any(clone, "s");
    match step.action {
        Action::Append => {
            let msg = format!("{} {serial:03}", step.writer);
            clone.append("s", &msg);
            model.messages.insert(msg);
        }
        Action::Twin => {
            let count = messages_if_any(clone, "twins").len() + 1;
            clone.write(".ctxlog/twins.jsonl", shard_line("same").repeat(count));
            model.twins += 1;
        }
        Action::Sync => {
            clone.sync(&["--yes"]);
        }
        // The other actions need an entry.
        _ if here.is_empty() => {}
        Action::Update(pick) => {
            let index = pick % here.len();
            let new = format!("{} {serial}", here[index]);
            clone.ok(&[
                "update",
                "-shard=s",
                &format!("-line={}", index + 1),
                "-msg",
                &new,
            ]);
            model.messages.remove(&here[index]);
            model.messages.insert(new);
        }
        Action::Delete(pick) => {
            let index = pick % here.len();
            clone.ok(&["delete", "-shard=s", &format!("-line={}", index + 1)]);
            model.messages.remove(&here[index]);
        }
        Action::Clear => {
            clone.ok(&["clear", "-shard=s"]);
            model.messages.retain(|msg| !here.contains(msg));
        }
        Action::Lose => {
            clone.script("$CTXLOG sync --yes; rm -f .ctxlog/s.jsonl");
        }
    }
}

fn assert_matches_model(clone: &Sandbox, model: &Model) {
    let mut messages = messages_if_any(clone, "s");
    // A stable sort by writer leaves each one's messages in the order of the file.
    messages.sort_by_key(|msg| msg[.."W".len()].to_owned());
    assert!(
        messages.is_sorted_by_key(|msg| &msg[.."W 000".len()]),
        "a writer's order changed: {messages:?}"
    );
    messages.sort();
    assert_eq!(messages, Vec::from_iter(model.messages.iter().cloned()));
    assert_eq!(messages_if_any(clone, "twins").len(), model.twins);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 10,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..ProptestConfig::default()
    })]
    #[test]
    fn clones_converge(steps in prop::collection::vec(any_step(), 30..60)) {
        let hub = Hub::new();
        let clones: [Sandbox; CLONES] = hub.clones();
        let mut model = Model::default();
        for (serial, step) in steps.into_iter().enumerate() {
            apply(&clones[step.writer], &mut model, serial, step);
        }
        // All send in the first round, and all have heard everything after the second.
        for _ in 0..2 {
            for clone in &clones {
                clone.sync(&["--yes"]);
            }
        }
        for clone in &clones {
            assert_matches_model(clone, &model);
        }
    }
}
