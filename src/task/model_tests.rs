//! Random changes to real shards, checked against a plain model, with a clock that the test moves.

use std::fs;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::shard::Shard;
use crate::store::Store;
use crate::text::json;

const WORKERS: [&str; 3] = ["w0", "w1", "w2"];
const LEASE: Duration = Duration::from_secs(10);

/// Tasks are this long, so that a few of them make the shard large enough for an index.
const TEXT_BYTES: usize = 6000;

/// A number that picks a task does so modulo how many there are.
#[derive(Clone, Debug)]
enum Step {
    Add {
        needs: Vec<usize>,
    },
    Claim {
        worker: usize,
        task: Option<usize>,
    },
    Apply {
        worker: usize,
        task: usize,
        change: Change,
    },
    Pass {
        seconds: u64,
    },
}

fn any_step() -> impl Strategy<Value = Step> {
    let changes = vec![
        Change::Done,
        Change::Fail,
        Change::Release,
        Change::Renew(None),
    ];
    let change = (0..WORKERS.len(), 0..99usize, prop::sample::select(changes));
    let claim = (0..WORKERS.len(), prop::option::weighted(0.2, 0..99usize));
    prop_oneof![
        2 => prop::collection::vec(0..99usize, 0..3).prop_map(|needs| Step::Add { needs }),
        6 => claim.prop_map(|(worker, task)| Step::Claim { worker, task }),
        5 => change.prop_map(|(worker, task, change)| Step::Apply { worker, task, change }),
        4 => (1..15u64).prop_map(|seconds| Step::Pass { seconds }),
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Free,
    Held { worker: usize, until: Moment },
    Done { worker: usize },
    Failed,
}

struct ModelTask {
    id: TaskId,
    needs: Vec<usize>,
    state: State,
    lost_leases: u8,
}

#[derive(Default)]
struct Model {
    tasks: Vec<ModelTask>,
    now: Moment,
}

impl Model {
    fn lost_leases(&self, index: usize) -> u8 {
        let task = &self.tasks[index];
        match task.state {
            State::Held { until, .. } if until <= self.now => task.lost_leases + 1,
            _ => task.lost_leases,
        }
    }

    fn status(&self, index: usize) -> Status {
        let task = &self.tasks[index];
        let mut needs = task.needs.iter().map(|&need| self.tasks[need].state);
        match task.state {
            State::Done { .. } => Status::Done,
            State::Failed => Status::Failed,
            State::Held { until, .. } if until > self.now => Status::Claimed,
            _ if self.lost_leases(index) == MAX_LOST_LEASES => Status::Failed,
            _ if needs.all(|state| matches!(state, State::Done { .. })) => Status::Open,
            _ => Status::Blocked,
        }
    }

    fn claim(&mut self, worker: usize, wanted: Option<usize>) -> Option<TaskId> {
        let candidates = wanted.map_or(0..self.tasks.len(), |index| index..index + 1);
        for index in candidates {
            if self.status(index) == Status::Open {
                self.tasks[index].lost_leases = self.lost_leases(index);
                let until = self.now.plus(LEASE);
                self.tasks[index].state = State::Held { worker, until };
                return Some(self.tasks[index].id);
            }
            if wanted.is_none() && self.status(index) == Status::Failed {
                self.tasks[index].state = State::Failed;
            }
        }
        None
    }

    /// Returns whether the change is taken.
    fn apply(&mut self, worker: usize, index: usize, change: Change) -> bool {
        let status = self.status(index);
        let lost_leases = self.lost_leases(index);
        let until = self.now.plus(LEASE);
        let task = &mut self.tasks[index];
        if let State::Done { worker: doer } = task.state {
            return change == Change::Done && doer == worker;
        }
        let is_holder =
            matches!(task.state, State::Held { worker: holder, .. } if holder == worker);
        if !is_holder && (status == Status::Claimed || matches!(change, Change::Renew(_))) {
            return false;
        }
        if !is_holder {
            task.lost_leases = lost_leases;
        }
        if change == Change::Release && status == Status::Failed {
            task.lost_leases = 0;
        }
        task.state = match change {
            Change::Done => State::Done { worker },
            Change::Fail => State::Failed,
            Change::Release => State::Free,
            Change::Renew(_) => State::Held { worker, until },
        };
        true
    }
}

fn take_step(step: &Step, tasks: &Tasks<'_>, model: &mut Model) {
    let count = model.tasks.len();
    match step {
        Step::Pass { seconds } => model.now = model.now.plus(Duration::from_secs(*seconds)),
        Step::Add { needs } => {
            let needs: Vec<usize> = needs
                .iter()
                .filter_map(|pick| pick.checked_rem(count))
                .collect();
            let typed: Vec<String> = needs
                .iter()
                .map(|&need| model.tasks[need].id.to_string())
                .collect();
            let new = NewTasks {
                texts: &["x ".repeat(TEXT_BYTES / 2)],
                needs: &typed,
                agent: "",
            };
            model.tasks.push(ModelTask {
                id: tasks.add(&new).unwrap()[0],
                needs,
                state: State::Free,
                lost_leases: 0,
            });
        }
        Step::Claim { worker, task } => {
            let wanted = task.and_then(|pick| pick.checked_rem(count));
            let id = wanted.map(|index| model.tasks[index].id.to_string());
            let claimant = Worker::new(Some(WORKERS[*worker]), &[]);
            let taken = match tasks.claim(id.as_deref(), &claimant, LEASE).unwrap() {
                Claim::Taken(task) => Some(task.id),
                Claim::Refused { .. } => None,
            };
            assert_eq!(taken, model.claim(*worker, wanted), "{step:?}");
        }
        Step::Apply {
            worker,
            task,
            change,
        } => {
            let Some(index) = task.checked_rem(count) else {
                return;
            };
            let id = model.tasks[index].id.to_string();
            let outcome = tasks.apply(
                &id,
                *change,
                &Worker::new(Some(WORKERS[*worker]), &[]),
                "why",
            );
            assert_eq!(
                outcome.is_ok(),
                model.apply(*worker, index, *change),
                "{step:?}"
            );
        }
    }
}

fn listed(shard: &Shard<'_>, now: Moment) -> Vec<Task> {
    let mut tasks = Vec::new();
    let outcome = Board::read(
        shard,
        || now,
        |board| {
            board.visit(None, usize::MAX, &mut |task| {
                tasks.push(task);
                Ok(())
            })
        },
    );
    outcome.unwrap();
    tasks
}

/// What clones must agree on, in an order that does not depend on that of the lines.
fn agreed_state(shard: &Shard<'_>, now: Moment) -> Vec<String> {
    let tasks = listed(shard, now);
    let mut rows: Vec<String> = tasks.iter().map(json::to_string).collect();
    rows.sort();
    rows
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        max_shrink_iters: 50,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn tasks_follow_the_model_in_any_order_of_their_lines(
        steps in prop::collection::vec(any_step(), 40..100),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().to_owned()).unwrap();
        let shard = store.shard("s").unwrap();
        let mut model = Model::default();
        for step in &steps {
            let now = model.now;
            take_step(step, &Tasks::new(&shard, &|| now), &mut model);
            let tasks = listed(&shard, model.now);
            let statuses: Vec<Status> = tasks.iter().map(|task| task.status).collect();
            let indexes = 0..model.tasks.len();
            let expected: Vec<Status> = indexes.map(|index| model.status(index)).collect();
            prop_assert_eq!(statuses, expected, "after {:?}", step);
        }

        let text = fs::read_to_string(shard.path()).unwrap_or_default();
        let reversed = store.shard("reversed").unwrap();
        fs::write(reversed.path(), Vec::from_iter(text.lines().rev()).join("\n")).unwrap();
        prop_assert_eq!(agreed_state(&reversed, model.now), agreed_state(&shard, model.now));
    }
}
