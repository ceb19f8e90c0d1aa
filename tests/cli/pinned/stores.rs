//! The commands that read shards, the worklog, sessions and notes on commits.

use crate::support::project::project;
use crate::support::recording::Recording;

#[test]
fn shards() {
    let sandbox = project();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["shards"]);
    recording.run(&["shards", "--json"]);
    recording.run(&["read", "-shard=tasks/settings"]);
    recording.run(&["read", "-shard=tasks/settings", "--after=1", "--json"]);
    recording.run(&["search", "-term=POOL"]);
    recording.run(&["search", "-term=zebra", "-shard=tasks/settings"]);
    recording.run(&["delete", "-shard=tasks/settings", "-line=1"]);
    recording.run(&["clear", "-shard=tasks/settings"]);
    recording.assert_snapshot("shards");
}

#[test]
fn worklog() {
    let sandbox = project();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["activity", "list"]);
    recording.run(&["activity", "list", "--json"]);
    recording.run(&["activity", "check", "src/config.py"]);
    recording.run(&["activity", "check", "src/config.py", "--json"]);
    recording.run(&["activity", "check", "README.md"]);
    recording.run(&["notable", "list"]);
    recording.run(&["notable", "resolve", "0000000003"]);
    recording.run(&["activity", "done", "--branch=rework", "--agent=w1"]);
    recording.run(&["activity", "list", "--archived"]);
    recording.assert_snapshot("worklog");
}

#[test]
fn sessions_with_their_notes() {
    let sandbox = project();
    let mut recording = Recording::new(&sandbox);
    recording.run(&["sessions"]);
    recording.run(&["sessions", "--json", "--limit=1"]);
    recording.run(&["sessions", "search", "PLUGINS"]);
    recording.run(&["sessions", "show", "0a1b2c3d"]);
    recording.run(&["sessions", "show", "0a1b2c3d", "--outputs", "--json"]);
    recording.run(&["sessions", "for", "HEAD"]);
    recording.run(&["knowledge"]);
    recording.run(&["knowledge", "--query=linter", "--json"]);
    recording.assert_snapshot("sessions");
}
