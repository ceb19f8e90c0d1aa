//! The worklog: who is working where (activities), and what to know before starting (notables).
//!
//! Its items only ever warn, and go away by themselves. Several versions of ctxlog may share one
//! worklog, so whatever this one does not understand, it keeps.

mod activity;
mod agent_paths;
mod asked_paths;
mod caches;
mod caller;
mod collision;
mod edits;
mod files;
mod finished_branches;
mod inherited;
mod inherited_search;
mod item;
mod limits;
mod losses;
mod notable;
mod overlap;
mod partial_load;
mod read;
mod record;
mod replay;
pub mod shared;
pub mod show;
#[cfg(test)]
mod tests;
mod unknown_fields;
mod upkeep;

use std::path::{Path, PathBuf};

pub use activity::{ActivityUpdate, UpdatedActivity};
pub use caller::{Caller, branch_of};
pub use item::{ItemKind, Level, Status, WorklogItem};
pub use losses::{record_pieces, record_text};
pub use notable::NewNotable;
pub use overlap::{Overlap, OverlapQuery};

use crate::store::Store;
use crate::text::time::Timestamp;
use crate::workspace::Workspace;

#[derive(Clone)]
pub struct Worklog<'a> {
    store: &'a Store,
    pub workspace: Workspace,
    /// The folder of its files, below `.local/`.
    dir: PathBuf,
    now: Timestamp,
}

impl<'a> Worklog<'a> {
    /// The worklog of the repository around `cwd`. Nothing is read or created yet.
    pub fn open(store: &'a Store, cwd: &Path, now: Timestamp) -> Self {
        let workspace = Workspace::new(store, cwd);
        let dir = store.repo_subdir("worklog", workspace.repository.as_ref());
        Self {
            store,
            workspace,
            dir,
            now,
        }
    }
}
