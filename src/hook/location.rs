//! Where a hook works: which store, and which worktree its paths are relative to.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::hosts::Host;
use crate::job::SessionId;
use crate::paths;
use crate::platform;
use crate::store::{STORE_DIR, Store, StoreLocation};

/// How long a hook waits for all its locks together. With its own work, that stays within a second.
const PATIENCE: Duration = Duration::from_millis(800);

pub struct HookLocation {
    pub store: Store,
    /// The folder where the session started.
    pub start: PathBuf,
    /// Whether the host or the user has said where the store belongs.
    is_named: bool,
    /// The agent's folder as the host spells it, and without symbolic links.
    spelled_cwd: PathBuf,
    cwd: PathBuf,
    /// The tops that paths are relative to: the agent's worktree, then the one where the session started.
    tops: Vec<PathBuf>,
}

impl HookLocation {
    /// The store is that of the folder where the session started, however far the agent has moved since.
    pub fn of(host: Option<&Host>, spelled_cwd: &Path, env: &Env) -> Result<Self> {
        let real = |dir: &Path| {
            if env.cwd().is_ok_and(|cwd| cwd == dir) {
                Some(dir.to_owned())
            } else {
                platform::canonical(dir).ok()
            }
        };
        let project = host
            .and_then(|host| env.var_os(host.project_var?))
            .and_then(|dir| real(dir.as_ref()));
        let cwd = match real(spelled_cwd).or(project.clone()) {
            Some(cwd) => cwd,
            None => env.cwd()?.to_owned(),
        };
        let is_named = project.is_some() || env.var_os("CTXLOG_DIR").is_some();
        let start = project.unwrap_or(cwd.clone());
        let store = Store::locate(StoreLocation::Around(&start), env)?
            .with_deadline(Instant::now() + PATIENCE);

        let repository = store
            .repository()
            .cloned()
            .or_else(|| Repository::discover(&start));
        let moved_to = Some(&cwd)
            .filter(|cwd| **cwd != start)
            .and_then(|cwd| Repository::discover(cwd));
        let sibling = moved_to.filter(|other| {
            repository
                .as_ref()
                .is_some_and(|own| own.common_dir == other.common_dir)
        });
        let store_parent = store
            .root()
            .parent()
            .filter(|parent| !is_named && start.starts_with(parent));
        let top = repository
            .map(|own| own.top)
            .or(store_parent.map(Path::to_owned))
            .unwrap_or(start.clone());
        let tops = sibling
            .map(|other| other.top)
            .into_iter()
            .chain([top])
            .collect();
        let spelled_cwd = if spelled_cwd.is_absolute() {
            spelled_cwd.to_owned()
        } else {
            cwd.clone()
        };
        Ok(Self {
            store,
            start,
            is_named,
            spelled_cwd,
            cwd,
            tops,
        })
    }

    /// Whether writing to the store cannot leave a stray one in some folder that the agent happens to visit.
    pub fn may_write_store(&self) -> bool {
        self.is_named || self.store.repository().is_some() || self.store.root().exists()
    }

    /// The store, spelling commands so that they work in the agent's shell.
    pub fn store_for_agent(&self, env: &Env) -> Result<Store> {
        let found_there = Store::locate(StoreLocation::Around(&self.cwd), env);
        let is_elsewhere =
            !found_there.is_ok_and(|other| other.local().dir() == self.store.local().dir());
        let program = if env.ctxlog_on_path().is_some() {
            "ctxlog".to_owned()
        } else {
            env.program()?
        };
        Ok(self
            .store
            .clone()
            .with_command_prefix(&program, is_elsewhere))
    }

    /// A store around the session's folder that knows the session, though this one does not.
    pub fn former_store(&self, id: &SessionId) -> Option<Store> {
        let knows = |store: &Store| {
            store
                .local()
                .path(id.state_file())
                .is_ok_and(|file| file.is_file())
        };
        if !self.store.is_found() || knows(&self.store) {
            return None;
        }
        self.start
            .ancestors()
            .filter_map(|dir| Store::at(dir.join(STORE_DIR)).ok())
            .find(knows)
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        let spelled = paths::clean(&self.spelled_cwd.join(path));
        spelled
            .strip_prefix(&self.spelled_cwd)
            .map_or(spelled.clone(), |within| self.cwd.join(within))
    }

    /// A file below `top`, spelled so that a command in the agent's shell finds it.
    pub fn for_command(&self, top: &Path, file: &str) -> String {
        let path = top.join(file);
        platform::slashed(path.strip_prefix(&self.cwd).unwrap_or(&path))
    }

    /// A tool's path, relative to the worktree if it lies in it.
    pub fn shorten(&self, path: &str) -> String {
        let path = self.absolute(path);
        let relative = |path: &Path| {
            self.tops
                .iter()
                .find_map(|top| Some(path.strip_prefix(top).ok()?.to_owned()))
        };
        let short = relative(&path)
            .or_else(|| relative(&paths::resolve(&path).ok()?))
            .unwrap_or(path);
        if short.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            short.to_string_lossy().into_owned()
        }
    }

    /// A command with the worktree's path taken out of its words.
    pub fn shorten_within(&self, command: &str) -> String {
        let top = if self.cwd == self.tops[0] {
            &self.spelled_cwd
        } else {
            &self.tops[0]
        };
        let Some(top) = top.to_str().filter(|top| top.len() > 1) else {
            return command.to_owned();
        };
        let is_in_word = |c: char| !c.is_whitespace() && !"\"'=;&|()<>".contains(c);
        let (mut short, mut copied) = (String::new(), 0);
        for (at, _) in command
            .match_indices(top)
            .filter(|&(at, _)| !command[..at].ends_with(is_in_word))
        {
            let after = &command[at + top.len()..];
            let (dot, skipped) = match after.strip_prefix('/') {
                Some(within) if within.starts_with(is_in_word) => ("", 1),
                None if after.starts_with(is_in_word) => continue,
                _ => (".", 0),
            };
            short.extend([&command[copied.min(at)..at], dot]);
            copied = at + top.len() + skipped;
        }
        short + &command[copied..]
    }
}
