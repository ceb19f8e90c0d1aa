//! Where a hook works: which store, and which worktree its paths are relative to.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::hosts::Host;
use crate::job::SessionId;
use crate::ops::host_session::SessionFolders;
use crate::paths::{self, RepoPath};
use crate::platform;
use crate::store::{ShellLookup, Store, StoreLocation};
use crate::workspace::Workspace;

/// How long a hook waits for all its locks together. With its own work, that stays within a second.
const MAX_LOCK_WAIT: Duration = Duration::from_millis(800);

pub struct HookLocation {
    pub store: Store,
    /// The folder where the session started.
    pub start: PathBuf,
    /// Whether the host or the user has said where the store belongs.
    is_named: bool,
    /// The agent's folder as the host spells it, and so as the agent's own paths do.
    spelled_cwd: PathBuf,
    /// The agent's folder without symbolic links.
    cwd: PathBuf,
    /// The tops that paths are relative to: that of the agent's worktree, then that of the one
    /// where the session started. There is at least one.
    tops: Vec<PathBuf>,
}

impl HookLocation {
    /// The store is that of the folder where the session started, however far the agent has moved.
    pub fn of(
        host: Option<&Host>,
        sessions: &[SessionId],
        spelled_cwd: &Path,
        env: &Env,
    ) -> Result<Self> {
        let project = host.and_then(|host| project_folder(host, env));
        let cwd = match real_folder(spelled_cwd, env).or(project.clone()) {
            Some(cwd) => cwd,
            None => env.cwd()?.to_owned(),
        };
        let has_project = project.is_some();
        let mut start = project.unwrap_or(cwd.clone());
        let mut store = Store::locate(StoreLocation::Around(&start), env)?
            .with_deadline(Instant::now() + MAX_LOCK_WAIT);
        // A host that names no project may report the submodule that its agent has stepped into.
        if !has_project
            && let Some(outer) = store.outer_store_of(sessions)
            && let Some(repository) = outer.repository()
        {
            start = repository.top.clone();
            store = outer;
        }

        let workspace = Workspace::new(&store, &start);
        let mut tops = Vec::new();
        if cwd != start
            && let Some(top) = worktree_top(&cwd, &workspace)
        {
            tops.push(top);
        }
        // Without git, the project that the host names is a better top than the store's folder.
        if has_project && workspace.repository.is_none() {
            tops.push(start.clone());
        } else {
            tops.push(workspace.top);
        }
        let spelled_cwd = if spelled_cwd.is_absolute() {
            spelled_cwd.to_owned()
        } else {
            cwd.clone()
        };
        Ok(Self {
            is_named: has_project || !store.is_found(),
            store,
            start,
            spelled_cwd,
            cwd,
            tops,
        })
    }

    /// Allows the locks their whole time again, after a step that has used it up.
    pub fn restart_lock_wait(&mut self) {
        let deadline = Instant::now() + MAX_LOCK_WAIT;
        self.store = self.store.clone().with_deadline(deadline);
    }

    /// Whether writing cannot leave a stray store in some folder that the agent happens to visit.
    pub fn may_write_store(&self) -> bool {
        self.is_named || self.store.repository().is_some() || self.store.root().exists()
    }

    /// The store, spelling commands so that they work in the agent's shell.
    pub fn store_for_agent(&self, env: &Env) -> Result<Store> {
        let lookup = match Store::locate(StoreLocation::Around(&self.cwd), env) {
            Ok(found) if found.local().dir() == self.store.local().dir() => ShellLookup::FindsStore,
            _ => ShellLookup::MissesStore,
        };
        let program = match env.ctxlog_on_path() {
            Some(_) => "ctxlog".to_owned(),
            None => env.program()?,
        };
        let store = self.store.clone();
        Ok(store.with_command_prefix(&program, lookup))
    }

    /// A tool's path, with the agent's folder spelled without symbolic links as the tops are.
    pub fn absolute(&self, path: &str) -> PathBuf {
        let spelled = paths::clean(&self.spelled_cwd.join(path));
        match spelled.strip_prefix(&self.spelled_cwd) {
            Ok(within) => self.cwd.join(within),
            Err(_) => spelled,
        }
    }

    /// The top of the agent's worktree.
    pub fn top(&self) -> &Path {
        &self.tops[0]
    }

    pub fn folders(&self) -> SessionFolders<'_> {
        SessionFolders {
            start: &self.start,
            current: &self.cwd,
        }
    }

    /// A tool's path, relative to the worktree if it lies in it.
    pub fn shorten_path(&self, path: &str) -> String {
        let path = self.absolute(path);
        match RepoPath::locate(&self.tops, &path) {
            Some(relative) => relative.as_typed().to_owned(),
            None => path.to_string_lossy().into_owned(),
        }
    }

    /// An absolute path, relative to the top of whichever of the repository's worktrees has it.
    pub fn in_worktree(&self, path: &Path) -> Option<String> {
        let mut workspace = Workspace::new(&self.store, &self.start);
        workspace.top = self.top().to_owned();
        Some(workspace.worktree_path(path)?.path.into())
    }

    /// A command with the worktree's path taken out of its words.
    pub fn shorten_paths_in(&self, command: &str) -> String {
        let mut top = &self.tops[0];
        // An agent that stands at the top spells it as its host does.
        if *top == self.cwd {
            top = &self.spelled_cwd;
        }
        match top.to_str() {
            // The root folder is left alone, since it begins every absolute path.
            Some(top) if top.len() > 1 => without_top(command, top),
            _ => command.to_owned(),
        }
    }
}

fn project_folder(host: &Host, env: &Env) -> Option<PathBuf> {
    let dir = env.var_os(host.project_var?)?;
    real_folder(dir.as_ref(), env)
}

/// A folder without symbolic links, if it exists.
fn real_folder(dir: &Path, env: &Env) -> Option<PathBuf> {
    // The process's own folder has no links, which saves most hooks the system calls.
    if env.cwd().is_ok_and(|cwd| cwd == dir) {
        return Some(dir.to_owned());
    }
    platform::canonical(dir).ok()
}

/// The top of the worktree around `dir`, if that belongs to the workspace's repository.
fn worktree_top(dir: &Path, workspace: &Workspace) -> Option<PathBuf> {
    let own = workspace.repository.as_ref()?;
    let other = Repository::discover(dir)?;
    (other.common_dir == own.common_dir).then_some(other.top)
}

/// Turns each word `TOP/path` of a command into `path`, and `TOP` alone into `.`.
fn without_top(command: &str, top: &str) -> String {
    let mut shortened = String::new();
    let mut copied = 0;
    for (start, _) in command.match_indices(top) {
        let end = start + top.len();
        let after = &command[end..];
        let is_longer_name = !after.starts_with('/') && after.starts_with(is_in_word);
        if command[..start].ends_with(is_in_word) || is_longer_name {
            continue;
        }
        shortened += &command[copied.min(start)..start];
        match after.strip_prefix('/') {
            Some(within) if within.starts_with(is_in_word) => copied = end + "/".len(),
            _ => {
                shortened.push('.');
                copied = end;
            }
        }
    }
    shortened + &command[copied..]
}

fn is_in_word(character: char) -> bool {
    !character.is_whitespace() && !"\"'=;&|()<>".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_is_taken_out_only_where_a_word_begins_with_it() {
        let cases = [
            ("cat /r/a.rs '/r/b c'", "cat a.rs 'b c'"),
            ("cd /r && ls /r/", "cd . && ls ./"),
            ("make --dir=/r/a", "make --dir=a"),
            ("ls /rest /x/r/a", "ls /rest /x/r/a"),
        ];
        for (command, expected) in cases {
            assert_eq!(without_top(command, "/r"), expected);
        }
    }
}
