//! The safety copy: what git's commands take from the store is told, and can be brought back.

mod erasing;
mod jobs;
mod model;
#[cfg(unix)]
mod owners;
mod shards;
mod state;

use crate::support::sandbox::{Sandbox, assert_has, assert_lacks};

/// Where a repository keeps its safety copy.
const COPY: &str = ".git/ctxlog-copy";

impl Sandbox {
    /// Runs `doctor --recover`, after which `doctor` must have nothing to report.
    #[track_caller]
    fn recover(&self) -> String {
        let report = self.ok(&["doctor", "--recover"]);
        assert_lacks(&self.ok(&["doctor"]), "lacks");
        report
    }

    /// Checks that `doctor` fails, and says `words`.
    #[track_caller]
    fn assert_doctor_reports(&self, words: &str) {
        let output = self.run(&["doctor"]);
        assert_eq!(output.code, Some(1), "{output:#?}");
        assert_has(&output.stdout, words);
    }

    /// What reading the shard `s` prints on stderr.
    #[track_caller]
    fn read_warnings(&self) -> String {
        self.run(&["read", "-shard=s"]).success().stderr
    }

    /// Whether any file of the store or of its copy has `words`.
    fn has_stored(&self, words: &str) -> bool {
        let found = self.shell(&format!("grep -rlF {words} ."));
        !found.stdout.is_empty()
    }
}
