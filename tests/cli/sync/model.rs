//! Random appends, edits, losses and syncs in three real clones, checked against a set of messages.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::clones::Hub;
use crate::support::sandbox::{Sandbox, shard_line};

#[derive(Clone, Debug)]
enum Step {
    Append,
    /// A line that every clone writes byte for byte the same.
    Twin,
    Update(usize),
    Delete(usize),
    Clear,
    /// The file goes missing just after a sync.
    Lose,
    Sync,
}

fn step() -> impl Strategy<Value = (usize, Step)> {
    let step = prop_oneof![
        6 => Just(Step::Append),
        2 => Just(Step::Twin),
        3 => (0..99usize).prop_map(Step::Update),
        2 => (0..99usize).prop_map(Step::Delete),
        1 => prop::sample::select(vec![Step::Clear, Step::Lose]),
        6 => Just(Step::Sync),
    ];
    (0..3usize, step)
}

/// A message is `WRITER SERIAL`, and each update adds its own serial, so the first two words give the writer's order.
#[derive(Default)]
struct Model {
    messages: BTreeSet<String>,
    twins: usize,
}

fn held(clone: &Sandbox, shard: &str) -> Vec<String> {
    if clone.path(format!(".ctxlog/{shard}.jsonl")).exists() {
        clone.messages(shard)
    } else {
        Vec::new()
    }
}

fn apply(clone: &Sandbox, model: &mut Model, (writer, serial): (usize, usize), step: Step) {
    let here = held(clone, "s");
    let pick = |at: usize| {
        (
            format!("-line={}", at % here.len() + 1),
            &here[at % here.len()],
        )
    };
    match step {
        Step::Append => {
            clone.append("s", &format!("{writer} {serial:03}"));
            model.messages.insert(format!("{writer} {serial:03}"));
        }
        Step::Twin => {
            clone.write(
                ".ctxlog/twins.jsonl",
                shard_line("same").repeat(held(clone, "twins").len() + 1),
            );
            model.twins += 1;
        }
        Step::Sync => drop(clone.sync(&["--yes"])),
        _ if here.is_empty() => {}
        Step::Update(at) => {
            let (line, old) = pick(at);
            clone.ok(&["update", "-shard=s", &line, &format!("-msg={old} {serial}")]);
            model.messages.remove(old);
            model.messages.insert(format!("{old} {serial}"));
        }
        Step::Delete(at) => {
            clone.ok(&["delete", "-shard=s", &pick(at).0]);
            model.messages.remove(pick(at).1);
        }
        Step::Clear => {
            clone.ok(&["clear", "-shard=s"]);
            model.messages.retain(|msg| !here.contains(msg));
        }
        Step::Lose => drop(clone.script("$CTXLOG sync --yes; rm -f .ctxlog/s.jsonl")),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, rng_seed: RngSeed::Fixed(8), failure_persistence: None, max_shrink_iters: 60, ..ProptestConfig::default() })]

    #[test]
    fn clones_converge(steps in prop::collection::vec(step(), 30..60)) {
        let hub = Hub::new();
let mut model = Model::default();
        let clones: [_; 3] = hub.clones();
        for (serial, (writer, step)) in steps.into_iter().enumerate() {
            apply(&clones[writer], &mut model, (writer, serial), step);
        }
        for clone in clones.iter().chain(&clones) {
clone.sync(&["--yes"]);
}
        for clone in &clones {
            let mut messages = held(clone, "s");
            messages.sort_by_key(|msg| msg[..1].to_owned());
            prop_assert!(messages.is_sorted_by_key(|msg| &msg[..5]), "a writer's order changed: {messages:?}");
            messages.sort();
            prop_assert_eq!(messages, Vec::from_iter(model.messages.iter().cloned()));
            prop_assert_eq!(held(clone, "twins").len(), model.twins);
        }
    }
}
