//! `brief`.

use crate::support::project::{add_long_history, add_many_notables, project};
use crate::support::recording::Recording;

#[test]
fn brief_on_each_kind_of_focus() {
    let sandbox = project();
    sandbox.ok(&[
        "history",
        "annotate",
        "HEAD~2",
        "Close the old watcher first",
        "--by=w1",
    ]);
    sandbox.write(".git/info/exclude", "/LOGBOOK.md\n/*.jsonl\n/.ctxlog\n");
    let mut recording = Recording::new(&sandbox);
    recording.run(&["brief", "src/config.py"]);
    recording.run(&["brief", "src/config.py", "--json"]);
    recording.run(&["brief", "src/pool.py", "tests"]);
    recording.run(&["brief", "src/*.py", "--agent=w1"]);
    recording.run(&["brief", "src/confg.py"]);
    recording.run(&["brief", "--task", "memoise the settings loader"]);
    recording.run(&["brief", "--task", "quieten the linter in src/pool.py"]);
    recording.run(&["brief", "--task", "paint the shed"]);
    recording.run(&["brief"]);
    recording.run(&["brief", "--diff"]);
    sandbox.script("append src/pool.py '@functools.lru_cache(maxsize=None)'");
    recording.run(&["brief", "--diff"]);
    recording.assert_snapshot("brief");
}

#[test]
fn brief_that_overflows_its_budget() {
    let sandbox = project();
    add_long_history(&sandbox);
    add_many_notables(&sandbox);
    let mut recording = Recording::new(&sandbox);
    recording.run(&["brief", "src"]);
    for budget in ["2500", "900", "400", "200"] {
        recording.run(&["brief", "src/config.py", "--budget", budget]);
    }
    recording.run(&["brief", "src/config.py", "--budget=900", "--json"]);
    recording.assert_snapshot("brief_overflowing");
}
