//! Exchanging one ref with a remote. No worktree, index or branch is involved.

use std::fs;

use super::run::{Git, failure};
use super::{Oid, Repository};
use crate::error::{Error, Result};
use crate::text::decode;

/// Our copy of the remote's ref, which keeps its objects from being collected.
pub(super) const FETCHED_REF: &str = "refs/ctxlog/fetched";

/// Git has begun this message with a capital in some versions, so the first letter is left out.
const NO_SUCH_REF: &str = "ouldn't find remote ref";

/// A ref on a remote.
pub struct Remote<'a> {
    pub repository: &'a Repository,
    pub name: &'a str,
    pub reference: &'a str,
    pub prompts: Prompts,
}

/// How git and ssh may ask for a password.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Prompts {
    Allowed,
    /// They may still ask an askpass program, which is how CI often gives git a token.
    #[default]
    NotOnTerminal,
    /// Not in a window either. The calling process must have no terminal.
    Never,
}

/// How a push ended.
pub enum Push {
    Accepted,
    /// The remote answered, and said no.
    Rejected(Error),
    /// There was no answer about the ref, so the push may have arrived or not.
    Failed(Error),
}

impl Repository {
    /// Whether sync has ever fetched or made a commit in this clone.
    pub fn has_synced(&self) -> bool {
        matches!(self.refs().resolve(FETCHED_REF), Ok(Some(_)))
    }
}

impl Remote<'_> {
    /// The ref's commit, or `None` if the remote has no such ref.
    ///
    /// Only one caller at a time may do this in a repository.
    pub fn fetch(&self) -> Result<Option<Oid>> {
        // A git that was killed leaves its lock behind, and no other can be running.
        let stale_lock = format!("{FETCHED_REF}.lock");
        let _ = fs::remove_file(self.repository.common_dir.join(stale_lock));

        let output = self
            .git(
                "fetch --quiet --no-tags --no-prune --no-prune-tags --no-filter \
                 --no-recurse-submodules --no-write-fetch-head --no-auto-gc --refmap=",
            )
            .arg(format!("+{}:{FETCHED_REF}", self.reference))
            .output()?;
        if output.status.success() {
            self.repository.refs().resolve(FETCHED_REF)
        } else if decode::lossy(&output.stderr).contains(NO_SUCH_REF) {
            Ok(None)
        } else {
            Err(failure("fetch", &output.stderr))
        }
    }

    /// Moves the ref forward to `commit`, and never by force.
    pub fn push(&self, commit: &Oid) -> Result<Push> {
        // The user's pre-push hook is for code, and may itself run `ctxlog sync`.
        let output = self
            .git("push --porcelain --no-verify --no-follow-tags --recurse-submodules=no")
            .arg(format!("{commit}:{}", self.reference))
            .output()?;
        if output.status.success() {
            return Ok(Push::Accepted);
        }

        let stdout = decode::lossy(&output.stdout);
        let stderr = decode::lossy(&output.stderr);
        let rejection = stdout.lines().find_map(rejection_reason);
        let error = push_error(rejection, &stderr);
        // Some hosts refuse a ref by hanging up, with a message that names it.
        if rejection.is_some() || stderr.contains(self.reference) {
            Ok(Push::Rejected(error))
        } else {
            Ok(Push::Failed(error))
        }
    }

    fn git(&self, words: &'static str) -> Git {
        // Git would refuse to push a single ref to a remote that is set up as a mirror.
        let not_a_mirror = format!("remote.{}.mirror=false", self.name);
        let git = Git::online(&self.repository.top, &not_a_mirror, words);
        let git = match self.prompts {
            Prompts::Allowed => git,
            Prompts::NotOnTerminal => git.without_prompts(),
            Prompts::Never => git.unattended(),
        };
        git.arg("--").arg(self.name)
    }
}

/// Reads `!<tab>FROM:TO<tab>REASON`, which is how `push --porcelain` reports a rejected ref.
fn rejection_reason(line: &str) -> Option<&str> {
    let (_refspec, reason) = line.strip_prefix("!\t")?.split_once('\t')?;
    Some(reason)
}

fn push_error(rejection: Option<&str>, stderr: &str) -> Error {
    let mut lines = Vec::new();
    if let Some(reason) = rejection {
        lines.push(reason);
    }
    // Git's hints advise a `git pull`, which has nothing to do with this ref.
    let without_hints = stderr.lines().filter(|line| !line.starts_with("hint:"));
    lines.extend(without_hints.map(str::trim_end));
    failure("push", lines.join("\n").as_bytes())
}
