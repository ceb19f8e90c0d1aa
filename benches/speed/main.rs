//! The benchmark: whole processes, each timed against a baseline in the same run. docs/speed.md has
//! the method.

mod bench;
mod fan_out;
mod generated_history;
mod growth;
mod history;
mod hooks;
mod jobs;
mod measure;
mod old_sessions;
mod random;
mod recall;
mod sessions;
mod shards;
mod sync;
mod viewer;
mod worklog;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::bench::Bench;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    FanOut,
    Shards,
    Jobs,
    Hooks,
    OldSessions,
    Worklog,
    Growth,
    History,
    Sessions,
    Recall,
    Sync,
    Viewer,
}

/// Times ctxlog against baselines. Run it as `cargo bench -- [OPTIONS] [PART]..`
#[derive(Parser)]
struct Options {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// The ctxlog to time, such as a static build
    #[arg(long, default_value = env!("CARGO_BIN_EXE_ctxlog"))]
    binary: PathBuf,
    /// A Go ctxlog to time beside it
    #[arg(long)]
    peer: Option<PathBuf>,
    /// A repository to clone for the history part, in place of a generated one
    #[arg(long)]
    repository: Option<PathBuf>,
    /// How many commits to generate
    #[arg(long, default_value = "10000")]
    commits: usize,
    /// Use small inputs, to check only that the benchmark works
    #[arg(long)]
    quick: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    let parts = if options.parts.is_empty() {
        Part::value_variants()
    } else {
        &options.parts
    };
    measure::print_header();
    for part in parts {
        // Each part has a repository of its own, or it would be timed on what the others left.
        let bench = Bench::new(&options.binary, options.peer.as_deref(), options.quick);
        match part {
            Part::FanOut => fan_out::run(&bench),
            Part::Shards => shards::run(&bench),
            Part::Jobs => jobs::run(&bench),
            Part::Hooks => hooks::run(&bench),
            Part::OldSessions => old_sessions::run(&bench),
            Part::Sessions => sessions::run(&bench),
            Part::Recall => recall::run(&bench),
            Part::Sync => sync::run(&bench),
            Part::Viewer => viewer::run(&bench),
            Part::Worklog => worklog::run(&bench),
            Part::Growth => growth::run(&bench),
            Part::History => history::run(&bench, options.repository.as_deref(), options.commits),
        }
    }
}
