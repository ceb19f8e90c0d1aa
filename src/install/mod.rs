//! Putting the skill, the hooks and the MCP server where a host finds them, and taking them away.
//!
//! A host's changes are planned whole before any is made, so one file that cannot be parsed stops
//! them all.

mod change;
mod command;
mod hooks;
mod server;
mod settings_file;

use std::path::{Path, PathBuf};

pub use self::change::{FileChange, Part};
use self::change::{FolderChange, Ownership, Target};
pub use self::server::snippet;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::hosts::common::host::{Registration, Sandbox};
use crate::hosts::{self, Host, SKILL_FILE};
use crate::store::{Store, StoreLocation};

const SKILL: &str = include_str!("../../skills/ctxlog/SKILL.md");
const FULL_PATH_ADVICE: &str = "These settings name this machine's ctxlog by its full path, so \
                                think before you commit them.";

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

/// Our hooks or our server, as a host's settings have them.
pub struct Registered {
    pub file: PathBuf,
    /// The program that they start.
    pub program: String,
}

/// One host's settings folder.
pub struct Installation<'a> {
    pub host: &'static Host,
    pub scope: InstallScope,
    dir: PathBuf,
    /// The project's top, if the scope is a project.
    top: Option<PathBuf>,
    env: &'a Env,
}

/// The hosts that `-type` names.
pub fn hosts(name: Option<&str>) -> Result<Vec<&'static Host>> {
    let supported = format!("Supported: [{} all]", hosts::names().join(" "));
    let Some(name) = name else {
        return Err(Error::invalid(format!("-type is required\n{supported}")));
    };
    if name == "all" {
        return Ok(hosts::all().collect());
    }
    match hosts::named(name) {
        Some(host) => Ok(vec![host]),
        None => Err(Error::invalid(format!(
            "unknown agent type {name:?}\n{supported}"
        ))),
    }
}

impl<'a> Installation<'a> {
    pub fn new(host: &'static Host, scope: InstallScope, env: &'a Env) -> Result<Self> {
        let top = match scope {
            InstallScope::User => None,
            InstallScope::Project => Some(project_top(env.cwd()?)),
        };
        let dir = match &top {
            Some(top) => top.join(host.project_dir),
            None => host.config_dir(env)?,
        };
        Ok(Self {
            host,
            scope,
            dir,
            top,
            env,
        })
    }

    /// Refuses a host that has never run, and so has no folder for the user.
    pub fn require_host(&self) -> Result<()> {
        if self.scope == InstallScope::Project || self.dir.is_dir() {
            return Ok(());
        }
        Err(Error::not_found(format!(
            "{} not found.\nPlease install {} first, then re-run this command.",
            self.dir.display(),
            self.host.name
        )))
    }

    /// What installing would change. The skill comes last, as it is the least likely to fail.
    pub fn install(&self, extras: Extras) -> Result<Vec<FileChange>> {
        self.require_host()?;
        let mut changes = Vec::new();
        if extras.hooks {
            changes.push(self.hooks_target().plan(&changes, |old| {
                hooks::add(self.host, &self.env.program()?, old).map(Some)
            })?);
        }
        if let Some(sandbox) = self.sandbox() {
            let root = self.store_dir()?;
            let target = self.sandbox_target(sandbox);
            let change = target.plan(&changes, |old| (sandbox.add_root)(&root, old).map(Some))?;
            // The sandbox cannot create a writable root.
            changes.push(change.with_folder(FolderChange::Create(root)));
        }
        if extras.server {
            changes.push(self.server_target()?.plan(&changes, |old| {
                server::add(self.host, &self.env.program()?, old).map(Some)
            })?);
        }
        let skill = self.skill_target();
        changes.push(skill.plan(&changes, |_| Ok(Some(SKILL.to_owned())))?);
        Ok(changes)
    }

    /// What uninstalling would do to each file, which may be nothing.
    pub fn uninstall(&self) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        // Of two parts in one file, the later goes first, which gives back the bytes that it had.
        let server_goes_first = self.server_was_added_last()?;
        if server_goes_first {
            changes.push(self.plan_server_removal(&changes)?);
        }
        changes.push(
            self.hooks_target()
                .plan(&changes, |old| hooks::remove(self.host, self.env, old))?,
        );
        if let Some(sandbox) = self.sandbox() {
            let target = self.sandbox_target(sandbox);
            let change = target.plan(&changes, |old| Ok(old.and_then(sandbox.remove_root)))?;
            changes.push(change.with_folder(FolderChange::RemoveIfEmpty(self.store_dir()?)));
        }
        if !server_goes_first {
            changes.push(self.plan_server_removal(&changes)?);
        }
        changes.push(self.skill_target().plan(&changes, |_| Ok(None))?);
        Ok(changes)
    }

    /// Whether the file of servers has them after the key of any other part.
    fn server_was_added_last(&self) -> Result<bool> {
        // A file that cannot be read is reported when its change is planned.
        let Ok(Some(text)) = settings_file::read(&self.server_target()?.path) else {
            return Ok(false);
        };
        let servers_offset = text.find(server::key(self.host));
        let mut other_offset = text.find("\"hooks\"");
        if let Some(sandbox) = &self.host.sandbox {
            other_offset = other_offset.or(text.find(sandbox.key));
        }
        Ok(servers_offset > other_offset)
    }

    fn plan_server_removal(&self, earlier: &[FileChange]) -> Result<FileChange> {
        self.server_target()?.plan(earlier, |old| {
            server::remove(self.host, &self.env.program()?, old)
        })
    }

    /// Our hooks, if they are registered.
    pub fn registered(&self) -> Result<Option<Registered>> {
        find_registered(self.hooks_target().path, |text| {
            hooks::registered_program(self.host, self.env, text)
        })
    }

    /// Our MCP server, if it is registered.
    pub fn registered_server(&self) -> Result<Option<Registered>> {
        let file = self.server_target()?.path;
        let own_program = self.env.program()?;
        find_registered(file, |text| {
            server::registered_program(self.host, &own_program, text)
        })
    }

    /// Why hooks that are registered would not all run.
    pub fn flaw_in_hooks(&self, registered: &Registered) -> Result<Option<String>> {
        let text = settings_file::read(&registered.file)?.unwrap_or_default();
        let without_spaces: String = text.split_whitespace().collect();
        if without_spaces.contains(r#""disableAllHooks":true"#) {
            return Ok(Some("sets disableAllHooks".to_owned()));
        }
        let missing = hooks::missing_events(self.host, &registered.program, &text)?;
        if !missing.is_empty() {
            return Ok(Some(format!("lacks our hooks for {}", missing.join(", "))));
        }
        if hooks::add(self.host, &registered.program, Some(&text))? != text {
            return Ok(Some("lacks some of our hooks, or has old ones".to_owned()));
        }
        Ok(None)
    }

    /// What the user has to know or do after installing.
    pub fn advice(&self, extras: Extras) -> Vec<String> {
        let mut advice = Vec::new();
        if extras.hooks
            && let Some(approval) = &self.host.hooks.approval
        {
            advice.push(approval.after_install.to_owned());
        }
        if let Some(sandbox) = self.sandbox() {
            advice.push(sandbox.after_install.to_owned());
            if self.user_has_writable_roots(sandbox) {
                advice.push(sandbox.after_hiding_user_roots.to_owned());
            }
        }
        if (extras.hooks || extras.server) && self.scope == InstallScope::Project {
            advice.push(FULL_PATH_ADVICE.to_owned());
        }
        advice
    }

    /// A store belongs to one project, so only that project's settings make it writable.
    fn sandbox(&self) -> Option<&'static Sandbox> {
        match self.scope {
            InstallScope::Project => self.host.sandbox.as_ref(),
            InstallScope::User => None,
        }
    }

    fn user_has_writable_roots(&self, sandbox: &Sandbox) -> bool {
        let Ok(user_dir) = self.host.config_dir(self.env) else {
            return false;
        };
        match settings_file::read(&user_dir.join(sandbox.file)) {
            Ok(Some(text)) => (sandbox.has_roots)(&text),
            Ok(None) | Err(_) => false,
        }
    }

    fn store_dir(&self) -> Result<PathBuf> {
        let store = Store::locate(StoreLocation::Around(self.env.cwd()?), self.env)?;
        Ok(store.local().store_dir().to_owned())
    }

    fn skill_target(&self) -> Target {
        self.target(Part::Skill, self.dir.join(SKILL_FILE), Ownership::Ours)
    }

    fn hooks_target(&self) -> Target {
        let ownership = match self.host.hooks.registration {
            Registration::Json(_) => Ownership::Shared,
            Registration::Script { .. } => Ownership::Ours,
        };
        self.target(Part::Hooks, self.dir.join(self.host.hooks.file), ownership)
    }

    fn sandbox_target(&self, sandbox: &Sandbox) -> Target {
        let path = self.dir.join(sandbox.file);
        self.target(Part::WritableRoot, path, Ownership::Shared)
    }

    fn server_target(&self) -> Result<Target> {
        let path = match &self.top {
            Some(top) => top.join(self.host.mcp.project_file),
            None => self.host.user_mcp_file(self.env)?,
        };
        let path = server::file_of(self.host).choose_file(path);
        Ok(self.target(Part::Server, path, Ownership::Shared))
    }

    fn target(&self, part: Part, path: PathBuf, ownership: Ownership) -> Target {
        Target {
            part,
            path,
            ownership,
            kept_folder: self.top.as_ref().unwrap_or(&self.dir).clone(),
        }
    }
}

fn project_top(cwd: &Path) -> PathBuf {
    match Repository::discover(cwd) {
        Some(repository) => repository.top,
        None => cwd.to_owned(),
    }
}

fn find_registered(
    file: PathBuf,
    program_in: impl FnOnce(&str) -> Result<Option<String>>,
) -> Result<Option<Registered>> {
    let Some(text) = settings_file::read(&file)? else {
        return Ok(None);
    };
    let program = program_in(&text).map_err(|error| settings_file::left_alone(&file, error))?;
    Ok(program.map(|program| Registered { file, program }))
}
