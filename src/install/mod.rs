//! Putting the skill, the hooks and the MCP server where a host finds them, and taking them away.
//!
//! A host's changes are planned whole before any is made, so one file that cannot be parsed stops
//! them all.

mod change;
mod command;
mod hooks;
mod launcher;
mod permissions;
pub mod plugin;
#[cfg(test)]
mod plugin_files;
mod server;
mod settings_file;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

pub use self::change::{FileChange, Part};
use self::change::{FolderChange, Ownership, Target};
use self::launcher::Launcher;
pub use self::server::snippet;
use crate::env::Env;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repository;
use crate::hosts::common::host::{Permissions, Registration, Sandbox};
pub use crate::hosts::common::server::Tools;
use crate::hosts::{self, Host, SKILL_FILE};
use crate::store::{Store, StoreLocation};

const SKILL: &str = include_str!("../../skills/ctxlog/SKILL.md");
const NOT_ON_PATH_ADVICE: &str = "A project's settings look for ctxlog on PATH, so that they work \
                                  for teammates. ctxlog is not on your PATH, so add its folder.";
const WRITABLE_ROOT_ADVICE: &str = "The writable root is a path of this machine, so think before \
                                    you commit that file.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstallScope {
    User,
    Project,
}

/// What is installed besides the skill.
#[derive(Clone, Copy)]
pub struct Extras {
    pub hooks: bool,
    /// The tools that the MCP server offers, if it is installed.
    pub server: Option<Tools>,
    pub permissions: bool,
    /// Whether to leave out what the user does not need, because they did not ask for it by name.
    pub only_as_needed: bool,
}

impl Extras {
    /// What `setup` installs.
    pub const ALL: Self = Self {
        hooks: true,
        server: Some(Tools::Core),
        permissions: true,
        only_as_needed: true,
    };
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
        let launcher = self.launcher()?;
        let mut changes = Vec::new();
        if extras.hooks {
            changes.push(self.hooks_target().plan(&changes, |old| {
                hooks::add(self.host, &launcher, old).map(Some)
            })?);
        }
        if let Some(sandbox) = self.sandbox_to_open(extras) {
            let root = self.store_dir()?;
            let target = self.sandbox_target(sandbox);
            let change = target.plan(&changes, |old| (sandbox.add_root)(&root, old).map(Some))?;
            // The sandbox cannot create a writable root.
            changes.push(change.with_folder(FolderChange::Create(root)));
        }
        if let Some(tools) = extras.server {
            changes.push(self.server_target()?.plan(&changes, |old| {
                match server::add(self.host, &launcher, tools, old) {
                    // A server of that name is the user's own way of starting ours.
                    Err(error) if extras.only_as_needed && error.kind() == ErrorKind::NameTaken => {
                        Ok(old.map(str::to_owned))
                    }
                    outcome => outcome.map(Some),
                }
            })?);
        }
        if extras.permissions
            && let Some(permissions) = self.permissions()
        {
            let target = self.permissions_target(permissions);
            changes.push(target.plan(&changes, |old| match permissions {
                Permissions::AllowList { rules, .. } => permissions::add(&rules(), old).map(Some),
                Permissions::UserFile { text, .. } => Ok(Some(text())),
            })?);
        }
        let skill = self.skill_target();
        changes.push(skill.plan(&changes, |_| Ok(Some(SKILL.to_owned())))?);
        Ok(changes)
    }

    /// What uninstalling would do to each file, which may be nothing.
    pub fn uninstall(&self) -> Result<Vec<FileChange>> {
        let mut targets = vec![self.hooks_target()];
        targets.extend(self.sandbox().map(|sandbox| self.sandbox_target(sandbox)));
        targets.push(self.server_target()?);
        targets.extend(self.permissions().map(|it| self.permissions_target(it)));
        targets.push(self.skill_target());

        let mut changes = Vec::new();
        while !targets.is_empty() {
            // Of two parts in one file, the later goes first, which gives back the bytes it had.
            let path = targets[0].path.clone();
            let mut in_file: Vec<Target> = targets.extract_if(.., |it| it.path == path).collect();
            in_file.sort_by_cached_key(|target| Reverse(self.offset_of(target)));
            for target in in_file {
                changes.push(self.plan_removal(target, &changes)?);
            }
        }
        Ok(changes)
    }

    /// Where a part stands in its file.
    fn offset_of(&self, target: &Target) -> Option<usize> {
        // A file that cannot be read is reported when its change is planned.
        let text = settings_file::read(&target.path).ok()??;
        match target.part {
            Part::Hooks => text.find("\"hooks\""),
            // In TOML each server has the key again, and ours was added after the user's.
            Part::Server => text.rfind(server::key(self.host)),
            Part::WritableRoot => text.find(self.sandbox()?.key),
            Part::Permissions => text.find(permissions::KEY),
            Part::Skill => None,
        }
    }

    fn plan_removal(&self, target: Target, earlier: &[FileChange]) -> Result<FileChange> {
        let part = target.part;
        let change = target.plan(earlier, |old| match (part, self.permissions()) {
            (Part::Hooks, _) => hooks::remove(self.host, self.env, old),
            (Part::Server, _) => server::remove(self.host, &self.env.program()?, old),
            (Part::WritableRoot, _) => Ok(self.sandbox().and_then(|it| (it.remove_root)(old?))),
            (Part::Permissions, Some(Permissions::AllowList { rules, .. })) => {
                permissions::remove(&rules(), old)
            }
            (Part::Permissions | Part::Skill, _) => Ok(None),
        })?;
        if part == Part::WritableRoot {
            return Ok(change.with_folder(FolderChange::RemoveIfEmpty(self.store_dir()?)));
        }
        Ok(change)
    }

    fn launcher(&self) -> Result<Launcher> {
        Launcher::new(self.env, self.scope)
    }

    /// Whether a program that these settings name is known not to exist. A bare name is looked up
    /// on the host's `PATH`, which need not be ours, so it is not judged.
    pub fn is_gone(&self, program: &str) -> Result<bool> {
        let path = self.launcher()?.expand(program);
        Ok(path.is_absolute() && !path.is_file())
    }

    /// Whether these settings have our permission rules. A file that cannot be read has none.
    pub fn has_permissions(&self) -> bool {
        let Some(permissions) = self.permissions() else {
            return false;
        };
        let Ok(Some(text)) = settings_file::read(&self.permissions_target(permissions).path) else {
            return false;
        };
        match permissions {
            Permissions::AllowList { rules, .. } => permissions::are_present(&rules(), &text),
            Permissions::UserFile { .. } => true,
        }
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
            return Ok(Some(format!(
                "lacks ctxlog's hooks for {}",
                missing.join(", ")
            )));
        }
        // Another ctxlog than this one may have been installed on purpose.
        let mut launcher = self.launcher()?;
        let installed = launcher.expand(&registered.program);
        if installed.is_absolute() {
            launcher.program = installed.to_string_lossy().into_owned();
        }
        if hooks::add(self.host, &launcher, Some(&text))? != text {
            return Ok(Some(
                "lacks some of ctxlog's hooks, or has old ones".to_owned(),
            ));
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
        if let Some(sandbox) = self.sandbox_to_open(extras) {
            advice.push(sandbox.after_install.to_owned());
            advice.push(WRITABLE_ROOT_ADVICE.to_owned());
            if self.user_has_writable_roots(sandbox) {
                advice.push(sandbox.after_hiding_user_roots.to_owned());
            }
        }
        let runs_ctxlog = extras.hooks || extras.server.is_some();
        if runs_ctxlog && self.scope == InstallScope::Project && self.env.ctxlog_on_path().is_none()
        {
            advice.push(NOT_ON_PATH_ADVICE.to_owned());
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

    /// A sandbox can write the main worktree's store anyway, and the root is a path of this machine
    /// in a file that teammates get.
    fn sandbox_to_open(&self, extras: Extras) -> Option<&'static Sandbox> {
        let sandbox = self.sandbox()?;
        if !extras.only_as_needed {
            return Some(sandbox);
        }
        let repository = Repository::discover(self.top.as_ref()?)?;
        repository.is_linked_worktree().then_some(sandbox)
    }

    fn permissions(&self) -> Option<&'static Permissions> {
        let permissions = self.host.permissions.as_ref()?;
        let is_for_user_only = matches!(permissions, Permissions::UserFile { .. });
        (self.scope == InstallScope::User || !is_for_user_only).then_some(permissions)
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

    fn permissions_target(&self, permissions: &Permissions) -> Target {
        match permissions {
            Permissions::AllowList { file, .. } => {
                self.target(Part::Permissions, self.dir.join(file), Ownership::Shared)
            }
            Permissions::UserFile { file, .. } => {
                self.target(Part::Permissions, self.dir.join(file), Ownership::Ours)
            }
        }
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

pub fn project_top(cwd: &Path) -> PathBuf {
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
