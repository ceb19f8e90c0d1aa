//! Set-ups and constants that the tests of several parts share.

use serde_json::Value;

use crate::support::repo::REVERTED_CACHE;
use crate::support::sandbox::Sandbox;
use crate::support::transcript::{Transcript, commit_at};

pub const TOKEN: &str = concat!("ghp", "_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");

pub const JOURNAL: &str = ".ctxlog/.local/jobs/default/JOURNAL.md";
pub const PINNED: &str = ".ctxlog/.local/jobs/default/PINNED.md";

/// Every source has something on src/config.py.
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

pub fn start_activity(sandbox: &Sandbox, agent: &str, more: &[&str]) -> Value {
    sandbox
        .rows(&[&["activity", "start", "Work", "--agent", agent], more].concat())
        .remove(0)
}
