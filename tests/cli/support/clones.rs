//! A bare remote and its clones, each a sandbox of its own.

use crate::support::sandbox::{Output, Sandbox};

/// The ref that carries what is shared, unless another is chosen.
pub const REF: &str = "refs/ctxlog/v1";

pub struct Hub {
    pub bare: Sandbox,
}

impl Hub {
    /// Its branch `main` has one commit.
    pub fn new() -> Self {
        let hub = Sandbox::new();
        hub.script(
            "git init -q --bare -b main
            git update-ref HEAD $(git commit-tree -m Start $(git mktree </dev/null))",
        );
        Self { bare: hub }
    }

    pub fn url(&self) -> String {
        format!("file://{}", self.bare.project.display())
    }

    pub fn clone_with(&self, flags: &[&str]) -> Sandbox {
        let clone = Sandbox::new();
        clone.git(&[&["clone", "-q"], flags, &[&self.url(), "."]].concat());
        clone
    }

    pub fn clones<const N: usize>(&self) -> [Sandbox; N] {
        std::array::from_fn(|_| self.clone_with(&[]))
    }

    /// Everything that the ref's commits ever held.
    pub fn all_sent(&self) -> String {
        self.bare.git(&["log", "-p", "--text", REF])
    }

    /// Installs one of git's hooks in the remote.
    pub fn hook(&self, name: &str, script: &str) {
        self.bare.write_program(&format!("hooks/{name}"), script);
    }

    /// Adds a commit to the ref, with whatever `script` does to its files.
    pub fn tamper(&self, script: &str) {
        let [clone] = self.clones();
        clone.script(&format!(
            "git fetch -q origin {REF}
            checkout FETCH_HEAD
            {script}
            commit Tamper
            git push -q origin HEAD:{REF}"
        ));
    }
}

impl Sandbox {
    #[track_caller]
    pub fn sync(&self, args: &[&str]) -> Output {
        self.run(&[&["sync"], args].concat()).success()
    }
}

/// Syncs so that every clone has heard from every other.
#[track_caller]
pub fn sync_all(clones: &[&Sandbox]) {
    for clone in clones {
        clone.sync(&[]);
    }
    // The last one has heard everything already.
    for clone in &clones[..clones.len() - 1] {
        clone.sync(&[]);
    }
}
