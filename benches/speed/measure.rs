//! Timing processes against each other, and printing a row for each comparison.

use std::process::Command;
use std::time::{Duration, Instant};

/// A comparison goes on for this long, within the bounds on its rounds.
const TIME_PER_ROW: Duration = Duration::from_secs(2);
/// One more than are counted, since the first round only warms the caches.
const MIN_ROUNDS: usize = 6;
const MAX_ROUNDS: usize = 1000;

/// What a run took.
#[derive(Clone, Copy)]
pub struct Cost {
    pub millis: f64,
    /// Only a process of its own has one.
    pub peak_megabytes: Option<f64>,
}

/// Something to time, again and again.
#[derive(Clone, Copy)]
pub enum Timed<'a> {
    /// The command that this makes. Making it is not timed.
    Process(&'a dyn Fn() -> Command),
    /// A call in this process.
    Call(&'a dyn Fn()),
    /// What was measured before, because it is too slow to take turns with.
    Known(Cost),
}

impl Timed<'_> {
    fn run(self) -> Cost {
        match self {
            Self::Process(make) => run_once(make()),
            Self::Call(call) => {
                let start = Instant::now();
                call();
                Cost {
                    millis: millis_since(start),
                    peak_megabytes: None,
                }
            }
            Self::Known(cost) => cost,
        }
    }
}

/// One comparison, and one row of the table.
pub struct Row<'a> {
    pub name: &'a str,
    pub ours: Timed<'a>,
    pub baseline_name: &'a str,
    pub baseline: Timed<'a>,
    /// The highest ratio that meets the target.
    pub target: Option<f64>,
}

pub fn print_header() {
    println!("| | ms | peak MB | baseline | ms | ratio | target | peer's ratio |");
    println!("|---|--:|--:|---|--:|--:|---|--:|");
}

/// Measures a row, and `peer` against the same baseline, and prints it.
pub fn compare(row: &Row<'_>, peer: Option<Timed<'_>>, quick: bool) {
    let mut contestants = vec![row.ours, row.baseline];
    if let Some(peer) = peer {
        contestants.push(peer);
    }
    let costs = take_turns(&contestants, quick);
    let ours = costs[0].millis;
    let baseline = costs[1].millis;
    let ratio = ours / baseline;
    let digits = if ratio < 0.1 { 3 } else { 2 };
    let peak = match costs[0].peak_megabytes {
        Some(megabytes) => format!("{megabytes:.1}"),
        None => String::new(),
    };
    let target = match row.target {
        Some(target) if ratio > target => format!("{target} MISSED"),
        Some(target) => target.to_string(),
        None => String::new(),
    };
    let peer_ratio = match costs.get(2) {
        Some(peer) => format!("{:.1}", peer.millis / baseline),
        None => String::new(),
    };
    let Row {
        name,
        baseline_name,
        ..
    } = row;
    println!(
        "| {name} | {ours:.2} | {peak} | {baseline_name} | {baseline:.2} \
         | {ratio:.digits$} | {target} | {peer_ratio} |"
    );
}

/// Runs the contestants in turn, so that a change in the machine's load hits all alike.
///
/// Returns the median time and the highest peak of each.
pub fn take_turns(contestants: &[Timed<'_>], quick: bool) -> Vec<Cost> {
    let mut runs = vec![Vec::new(); contestants.len()];
    let start = Instant::now();
    for round in 0..MAX_ROUNDS {
        if round >= MIN_ROUNDS && (quick || start.elapsed() > TIME_PER_ROW) {
            break;
        }
        for (contestant, its_runs) in contestants.iter().zip(&mut runs) {
            its_runs.push(contestant.run());
        }
    }
    runs.iter().map(|runs| summarise(runs)).collect()
}

fn summarise(runs: &[Cost]) -> Cost {
    let mut times: Vec<f64> = runs[1..].iter().map(|run| run.millis).collect();
    times.sort_by(f64::total_cmp);
    Cost {
        millis: times[(times.len() - 1) / 2],
        peak_megabytes: runs
            .iter()
            .filter_map(|run| run.peak_megabytes)
            .reduce(f64::max),
    }
}

fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// Runs a command that must succeed.
#[expect(unsafe_code, reason = "std does not report a child's peak memory")]
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
pub fn run_once(mut command: Command) -> Cost {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which all zeros is a value.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    let start = Instant::now();
    let child = command.spawn().expect("the program starts");
    // SAFETY: both pointers are to live values of the types that wait4 fills.
    let reaped = unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) };
    let millis = millis_since(start);
    assert!(reaped > 0 && status == 0, "{command:?} failed");
    // macOS counts bytes, and Linux KiB.
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    Cost {
        millis,
        peak_megabytes: Some(usage.ru_maxrss as f64 * unit / 1e6),
    }
}
