//! Worktrees whose `.git` file points nowhere, as after their repository was moved.
//!
//! Invariant: no store is started there, since nothing would read it once git is repaired.

use std::path::PathBuf;

use super::locate::STORE_DIR;
use crate::error::{Error, Result};
use crate::git::{BrokenWorktree, Repository};
use crate::text::safe;

/// How to find the store that the worktree will have once it is repaired.
pub enum Way {
    /// Through the repository around it, to which it belongs.
    OuterRepository,
    /// It is a submodule or a main worktree, whose store lies at this top.
    OwnTop(PathBuf),
}

/// It is an error if the store cannot be known.
pub fn way_to_store(broken: &BrokenWorktree, outer: Option<&Repository>) -> Result<Way> {
    if outer.is_some_and(|outer| belongs_to(broken, outer)) {
        return Ok(Way::OuterRepository);
    }
    if broken.former_common_dir().is_none() && broken.top.join(STORE_DIR).is_dir() {
        return Ok(Way::OwnTop(broken.top.clone()));
    }
    Err(refusal(broken))
}

/// Agents' hosts put linked worktrees inside the main one, and those move along with it.
fn belongs_to(broken: &BrokenWorktree, outer: &Repository) -> bool {
    let Some(former_common_dir) = broken.former_common_dir() else {
        return false;
    };
    let name = broken.missing_dir.file_name().unwrap_or_default();
    former_common_dir == outer.common_dir || outer.has_linked_worktree(&name.to_string_lossy())
}

fn refusal(broken: &BrokenWorktree) -> Error {
    let mut message = format!(
        "cannot find the store: {} points to the git folder {}, which is gone",
        broken.top.join(".git").display(),
        broken.missing_dir.display()
    );
    let stranded = broken.top.join(STORE_DIR);
    if stranded.is_dir() {
        message += &format!("; {} is not the shared store", stranded.display());
    }
    let remedy = remedy(broken);
    Error::new(message).with_hint(format!("{remedy}; or name the store with CTXLOG_DIR"))
}

fn remedy(broken: &BrokenWorktree) -> String {
    let top = broken.top.to_string_lossy();
    match broken.former_common_dir() {
        Some(common_dir) if common_dir.is_dir() => {
            "git has pruned this worktree, so make a new one with `git worktree add`".to_owned()
        }
        Some(_) => format!(
            "if the repository was moved, run `git worktree repair {}` in its new place",
            safe::shell_word(&top)
        ),
        None => "correct the path in that file, or check the submodule out again".to_owned(),
    }
}
