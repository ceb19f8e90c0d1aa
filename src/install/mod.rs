//! Putting the skill and the hooks where a host finds them, and taking them away again.
//!
//! A host's changes are planned whole before any is made, so one file that cannot be parsed stops them all.

mod change;
mod command;
mod hooks;
mod jsonc;
mod sandbox;
mod server;

use std::path::{Path, PathBuf};

pub use change::{FileChange, Part};
pub use server::snippet;

use self::change::Folder;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::hosts::{HOSTS, Hooks, Host, HostId, SKILL_FILE};
use crate::store::{Store, StoreLocation};

const SKILL: &str = include_str!("../../skills/ctxlog/SKILL.md");
const CODEX_CONFIG: &str = "config.toml";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstallScope {
    User,
    Project,
}

/// What is installed besides the skill.
#[derive(Clone, Copy)]
pub struct Extras {
    pub hooks: bool,
    pub server: bool,
}

/// One host's settings folder.
pub struct Installation<'a> {
    pub host: &'static Host,
    pub scope: InstallScope,
    dir: PathBuf,
    env: &'a Env,
}

/// The hosts that `-type` names.
pub fn hosts(name: Option<&str>) -> Result<&'static [Host]> {
    let names: Vec<&str> = HOSTS.iter().map(|host| host.name).collect();
    let supported = format!("Supported: [{} all]", names.join(" "));
    match name.ok_or_else(|| Error::new(format!("-type is required\n{supported}")))? {
        "all" => Ok(HOSTS),
        name => Host::named(name)
            .map(std::slice::from_ref)
            .ok_or_else(|| Error::new(format!("unknown agent type {name:?}\n{supported}"))),
    }
}

impl<'a> Installation<'a> {
    pub fn new(host: &'static Host, scope: InstallScope, env: &'a Env) -> Result<Self> {
        let dir = match scope {
            InstallScope::User => host.config_dir(env)?,
            InstallScope::Project => {
                let top = Repository::discover(env.cwd()?).map(|repository| repository.top);
                top.as_deref().unwrap_or(env.cwd()?).join(host.project_dir)
            }
        };
        Ok(Self {
            host,
            scope,
            dir,
            env,
        })
    }

    /// A host that has never run has no folder for the user.
    pub fn require_host(&self) -> Result<()> {
        if self.scope == InstallScope::Project || self.dir.is_dir() {
            return Ok(());
        }
        let (dir, name) = (self.dir.display(), self.host.name);
        Err(Error::new(format!(
            "{dir} not found.\nPlease install {name} first, then re-run this command."
        )))
    }

    /// What installing would change. The skill comes last, as it is the least likely to fail.
    pub fn install(&self, extras: Extras) -> Result<Vec<FileChange>> {
        self.require_host()?;
        let (mut changes, host) = (Vec::new(), self.host);
        if extras.hooks {
            changes.push(self.change(Part::Hooks, &changes, |old| {
                hooks::add(host, &self.env.program()?, old).map(Some)
            })?);
        }
        if self.has_sandbox() {
            let root = self.store_dir()?;
            let config = self.change(Part::WritableRoot, &changes, |old| {
                sandbox::add(&root, old).map(Some)
            })?;
            // The sandbox cannot create a writable root.
            changes.push(config.with(Folder::Create(root)));
        }
        if extras.server {
            changes.push(self.change(Part::Server, &changes, |old| {
                server::add(host, &self.env.program()?, old).map(Some)
            })?);
        }
        changes.push(self.change(Part::Skill, &changes, |_| Ok(Some(SKILL.to_owned())))?);
        Ok(changes)
    }

    pub fn uninstall(&self) -> Result<Vec<FileChange>> {
        let mut parts = vec![Part::Hooks, Part::Server, Part::Skill];
        parts.splice(1..1, self.has_sandbox().then_some(Part::WritableRoot));
        // Of two parts in one file, the later goes first, which gives back the bytes that the file had.
        let text = change::read(&self.file(Part::Server)?)
            .ok()
            .flatten()
            .unwrap_or_default();
        let place = |keys: [&str; 2]| keys.iter().find_map(|key| text.find(key));
        if place([server::JSON_KEY, server::TOML_KEY]) > place(["\"hooks\"", sandbox::TABLE]) {
            parts.sort_by_key(|part| *part != Part::Server);
        }
        let mut changes = Vec::new();
        for part in parts {
            let change = self.change(part, &changes, |old| match part {
                Part::Hooks => hooks::remove(self.host, self.env, old),
                Part::Server => server::remove(self.host, &self.env.program()?, old),
                Part::WritableRoot => Ok(sandbox::remove(old)),
                Part::Skill => Ok(None),
            })?;
            changes.push(if part == Part::WritableRoot {
                change.with(Folder::RemoveIfEmpty(self.store_dir()?))
            } else {
                change
            });
        }
        changes.retain(FileChange::is_needed);
        Ok(changes)
    }

    /// The file that registers our MCP server and the program that it starts, if it is registered.
    pub fn registered_server(&self) -> Result<Option<(PathBuf, String)>> {
        let (file, own) = (self.file(Part::Server)?, self.env.program()?);
        let program = change::read(&file)?
            .map(|text| server::program(self.host, &own, &text))
            .transpose();
        Ok(program
            .map_err(|error| change::about(&file, &error))?
            .flatten()
            .map(|program| (file, program)))
    }

    /// The file that registers our hooks and the program that it starts, if they are registered.
    pub fn registered(&self) -> Result<Option<(PathBuf, String)>> {
        let file = self.dir.join(self.host.hooks_file);
        let program = change::read(&file)?
            .map(|text| hooks::program(self.host, self.env, &text))
            .transpose();
        Ok(program
            .map_err(|error| change::about(&file, &error))?
            .flatten()
            .map(|program| (file, program)))
    }

    /// Why hooks that are registered for `program` would not all run.
    pub fn flaw(&self, program: &str) -> Result<Option<&'static str>> {
        let text = change::read(&self.dir.join(self.host.hooks_file))?.unwrap_or_default();
        let packed: String = text.split_whitespace().collect();
        if packed.contains(r#""disableAllHooks":true"#) {
            return Ok(Some("sets disableAllHooks"));
        }
        Ok((hooks::add(self.host, program, Some(&text))? != text)
            .then_some("lacks some of our hooks, or has old ones"))
    }

    /// What the user has to know or do after installing.
    pub fn advice(&self, extras: Extras) -> Vec<String> {
        let with_hooks = extras.hooks;
        let is_codex = self.host.id == HostId::Codex;
        let hides_roots = self.has_sandbox() && self.user_has_writable_roots().unwrap_or(false);
        let advice = [
            (
                with_hooks && is_codex,
                "Codex skips hooks until you approve them: start `codex` and review them when it asks. `codex exec` does not ask.",
            ),
            (
                self.has_sandbox(),
                "Codex reads .codex/ only in a project that you have trusted, and only that of the worktree it runs in.",
            ),
            (
                hides_roots,
                "In this project, its writable_roots take the place of those in your own config.toml; copy over any that you need.",
            ),
            (
                (with_hooks || extras.server) && self.scope == InstallScope::Project,
                "These settings name this machine's ctxlog by its full path, so think before you commit them.",
            ),
        ];
        advice
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| text.to_owned())
            .collect()
    }

    fn store_dir(&self) -> Result<PathBuf> {
        Ok(
            Store::locate(StoreLocation::Around(self.env.cwd()?), self.env)?
                .local()
                .store_dir()
                .to_owned(),
        )
    }

    fn has_sandbox(&self) -> bool {
        self.host.id == HostId::Codex && self.scope == InstallScope::Project
    }

    fn user_has_writable_roots(&self) -> Option<bool> {
        Some(sandbox::has_roots(
            &change::read(&self.host.config_dir(self.env).ok()?.join(CODEX_CONFIG)).ok()??,
        ))
    }

    fn top(&self) -> Option<&Path> {
        self.dir
            .parent()
            .filter(|_| self.scope == InstallScope::Project)
    }

    fn file(&self, part: Part) -> Result<PathBuf> {
        Ok(self.dir.join(match part {
            Part::Skill => SKILL_FILE,
            Part::Hooks => self.host.hooks_file,
            Part::WritableRoot => CODEX_CONFIG,
            Part::Server => return self.host.mcp_file(self.top(), self.env),
        }))
    }

    fn change(
        &self,
        part: Part,
        earlier: &[FileChange],
        edit: impl FnOnce(Option<&str>) -> Result<Option<String>>,
    ) -> Result<FileChange> {
        let is_all_ours = part == Part::Skill
            || (part == Part::Hooks && matches!(self.host.hooks, Hooks::Extension));
        FileChange::plan(
            part,
            self.file(part)?,
            self.top().unwrap_or(&self.dir),
            is_all_ours,
            earlier,
            edit,
        )
    }
}
