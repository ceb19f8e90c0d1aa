//! Edits that another branch has inherited: they are committed, and its history has the commits.
//! They cannot conflict with work on that branch, so they are no overlap there.
//!
//! This answers from what `inherited_search` has remembered, and starts no git. It notices a later
//! edit by itself, since it looks at the file.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Worklog;
use super::agent_paths::AgentPaths;
use super::caller::branch_of;
use super::item::WorklogItem;
use crate::git::{Oid, Repository};
use crate::paths::FileVersion;
use crate::text::time::Timestamp;

const FILE: &str = "inherited";
const VERSION: &str = "1";

/// What git last said. Both maps go by the branch's name.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub tips: BTreeMap<String, KnownTip>,
    pub edits: BTreeMap<String, BranchEdits>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownTip {
    pub commit: Oid,
    pub seen: Timestamp,
}

/// The files that were edited and committed on one branch, and that others have inherited.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchEdits {
    /// The top of the worktree that had the branch checked out, if one did.
    pub worktree: Option<PathBuf>,
    pub files: BTreeMap<String, CommittedFile>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct CommittedFile {
    /// When its last commit was made.
    pub committed: Timestamp,
    /// The branches that have all of its commits.
    pub heirs: Vec<String>,
    /// It is `None` until git has been asked about the worktree.
    pub status: Option<FileStatus>,
}

/// What `git status` said of one version of a file.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileStatus {
    /// A deleted file has none.
    pub version: Option<FileVersion>,
    pub is_clean: bool,
}

impl BranchEdits {
    /// The remembered worktree, unless it has since gone or left `branch`.
    pub fn worktree_on(&self, branch: &str) -> Option<Repository> {
        let worktree = Repository::worktree_at(self.worktree.as_ref()?)?;
        if branch_of(Some(&worktree)).ok()? != branch {
            return None;
        }
        Some(worktree)
    }
}

/// Most questions meet no edit of another branch's, so the findings are read only when one does.
pub struct InheritedEdits<'a> {
    worklog: &'a Worklog<'a>,
    findings: OnceCell<Findings>,
}

impl InheritedEdits<'_> {
    /// Whether `heir` has inherited the edit of `file`, which is in `group` of `activity`.
    pub fn has(&self, heir: &str, activity: &WorklogItem, group: &AgentPaths, file: &str) -> bool {
        // A path that was announced stands for work to come, which no commit can hold.
        let Some(edited) = group.edited else {
            return false;
        };
        if activity.origin.is_some() || activity.branch == heir {
            return false;
        }
        let findings = self.findings.get_or_init(|| self.worklog.read_findings());
        let Some(edits) = findings.edits.get(&activity.branch) else {
            return false;
        };
        let Some(known) = edits.files.get(file) else {
            return false;
        };
        if known.committed < edited || !known.heirs.iter().any(|branch| branch == heir) {
            return false;
        }
        // Only a branch that is checked out can have uncommitted changes.
        let Some(worktree) = edits.worktree_on(&activity.branch) else {
            return true;
        };
        let version = FileVersion::of(&worktree.top.join(file));
        let status = known.status.as_ref();
        status.is_some_and(|status| status.is_clean && status.version == version)
    }
}

impl Worklog<'_> {
    pub(super) fn inherited_edits(&self) -> InheritedEdits<'_> {
        InheritedEdits {
            worklog: self,
            findings: OnceCell::new(),
        }
    }

    pub(super) fn read_findings(&self) -> Findings {
        self.read_cache(FILE, VERSION).unwrap_or_default()
    }

    pub(super) fn write_findings(&self, findings: &Findings) {
        self.write_cache(FILE, VERSION, findings);
    }
}
