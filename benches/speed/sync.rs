//! A clone with 100,000 entries and a bare remote on the same disk, where no network hides our share.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use crate::measure::{Bench, Row, run_once};
use crate::shards::entry;

pub fn run(bench: &Bench) {
    let size = if bench.quick { 1000 } else { 100_000 };
    let inside = |mut command: Command| {
        command.current_dir(bench.path("../clone"));
        command
    };
    let shell = |script: &str| inside(bench.program("sh", &["-ec", script]));
    run_once(bench.program("git", &["init", "-q", "--bare", "-b", "main", "../remote"]));
    run_once(bench.program("git", &["clone", "-q", "../remote", "../clone"]));
    run_once(shell("git config user.name Bench; git config user.email bench@example.test; git config gc.auto 0
        git -C ../remote config receive.autogc false; git commit -q --allow-empty -m Start; git push -q origin HEAD:main"));
    bench.write_lines("../clone/.ctxlog/s.jsonl", (0..size).map(entry));
    let sync = || inside(bench.ctxlog(&["sync"]));
    run_once(sync());

    let fetch = || inside(bench.program("git", &["fetch", "-q"]));
    let name = format!("sync, nothing new, {size} entries");
    bench.compare(Row {
        name,
        ours: &sync,
        baseline: ("git fetch", &fetch),
        target: Some(3.0),
        peer: None,
    });

    let written = Cell::new(size);
    let sync_ten = || {
        let mut file = File::options()
            .append(true)
            .open(bench.path("../clone/.ctxlog/s.jsonl"))
            .expect("the shard");
        for _ in 0..10 {
            {
                writeln!(file, "{}", entry(written.replace(written.get() + 1))).expect("room")
            };
        }
        sync()
    };
    let fetch_and_push = || {
        run_once(shell(&format!(
            "echo {} > file; git add file; git commit -qm Change",
            written.get()
        )));
        shell("git fetch -q; git push -q origin HEAD:main")
    };
    let name = format!("sync, ten new, {size} entries");
    let baseline = ("git fetch, git push", &fetch_and_push as _);
    bench.compare(Row {
        name,
        ours: &sync_ten,
        baseline,
        target: Some(3.0),
        peer: None,
    });

    let remote_bytes = || {
        let listing = shell("find ../remote/objects -type f -exec cat {} +")
            .stdout(Stdio::piped())
            .output();
        listing.expect("find runs").stdout.len()
    };
    let before = remote_bytes();
    for _ in 0..10 {
        run_once(sync_ten());
    }
    println!(
        "| the remote grows by {} bytes for ten entries | | | | | | | |",
        (remote_bytes() - before) / 10
    );
    for folder in ["../clone", "../remote"] {
        fs::remove_dir_all(bench.path(folder)).expect("our folder");
    }
}
