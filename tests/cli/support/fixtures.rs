//! Set-ups and constants that the tests of several parts share.

use serde_json::Value;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::Sandbox;
use crate::support::transcript::{Transcript, commit_at};

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A made-up secret. It is written in two parts so that scanners for leaked keys pass over it.
pub const TOKEN: &str = concat!("ghp", "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");

/// The user's settings, relative to the project.
pub const USER_SETTINGS: &str = "../home/.config/ctxlog/config.toml";

/// The default job's journal.
pub const JOURNAL: &str = ".ctxlog/.local/jobs/default/JOURNAL.md";
/// The default job's pins.
pub const PINNED: &str = ".ctxlog/.local/jobs/default/PINNED.md";

/// A project in which every source of leads has something on `src/config.py`.
pub fn with_every_source() -> Sandbox {
    let sandbox = Sandbox::with_history(REVERTED_CACHE);
    Transcript::new(&sandbox, "past", 0)
        .prompt("Quieten the linter")
        .edit("src/config.py")
        .say("Done.")
        .save();
    commit_at(&sandbox, "src/config.py", "import os  # noqa", 100);
    sandbox.script(
        "$CTXLOG learn
        $CTXLOG activity start Rework --path src --branch other --agent w1
        $CTXLOG notable add 'The format is frozen' --path src/config.py --importance critical
        $CTXLOG append -shard=work -msg='config.py: the loader is slow'
        $CTXLOG append -shard=work -msg='tagged' --file src/config.py
        $CTXLOG append -shard=work -msg='lib/config.py and myconfig.py are others'",
    );
    sandbox
}

/// Starts an activity as `agent`, with `more` flags, and returns what `--json` prints.
pub fn start_activity(sandbox: &Sandbox, agent: &str, more: &[&str]) -> Value {
    sandbox
        .rows(&[&["activity", "start", "Work", "--agent", agent], more].concat())
        .remove(0)
}
