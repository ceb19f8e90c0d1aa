//! The process environment, read once at the edge and passed in from there.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use directories::BaseDirs;

use crate::error::{Error, ErrorKind, Result};
use crate::platform;

#[derive(Clone)]
pub struct Env {
    vars: Vec<(OsString, OsString)>,
    /// It is `None` if the folder has been removed, which only some commands mind.
    cwd: Option<PathBuf>,
    home: Option<PathBuf>,
    /// The first word of our own command line.
    invoked_as: Option<PathBuf>,
    /// The host's session, where that is better known than its variables say.
    pub session: Option<String>,
}

impl Env {
    pub fn capture() -> Self {
        let mut env = Self {
            vars: std::env::vars_os().collect(),
            cwd: std::env::current_dir().ok(),
            home: None,
            session: None,
            invoked_as: std::env::args_os().next().map(PathBuf::from),
        };
        // Without HOME, `directories` would ask the user database. A caller that cleared the
        // environment does not want the real home folder touched.
        if env.var_os(platform::HOME).is_some() {
            env.home = BaseDirs::new().map(|dirs| dirs.home_dir().to_owned());
        }
        env
    }

    /// The same environment, as if we had been started in `cwd`.
    pub fn in_folder(self, cwd: PathBuf) -> Self {
        Self {
            cwd: Some(cwd),
            ..self
        }
    }

    /// A variable's value. An empty one counts as unset.
    pub fn var_os(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self
            .vars
            .iter()
            .find(|(key, _)| platform::is_variable(key, name))?;
        (!value.is_empty()).then_some(value)
    }

    /// A variable's value, unless it is empty or not UTF-8.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.var_os(name)?.to_str()
    }

    /// The name that the user has given to the agent that runs us.
    pub fn agent(&self) -> Option<&OsStr> {
        self.var_os("CTXLOG_AGENT")
    }

    /// The job that the user has chosen for this shell.
    pub fn job(&self) -> Option<&OsStr> {
        self.var_os("CTXLOG_JOB")
    }

    pub fn cwd(&self) -> Result<&Path> {
        self.cwd.as_deref().ok_or_else(|| {
            Error::new("the current folder no longer exists")
                .with_hint("change to a folder that exists")
        })
    }

    pub fn home(&self) -> Result<&Path> {
        self.home.as_deref().ok_or_else(|| {
            Error::new(format!("home: ${} is not defined", platform::HOME))
                .with_kind(ErrorKind::NoHome)
        })
    }

    /// Where ctxlog keeps what belongs to the user and to no repository.
    pub fn state_dir(&self) -> Result<PathBuf> {
        self.user_dir("XDG_STATE_HOME", ".local/state")
    }

    /// Where the user's settings and keys are.
    pub fn config_dir(&self) -> Result<PathBuf> {
        self.user_dir("XDG_CONFIG_HOME", ".config")
    }

    fn user_dir(&self, variable: &str, default_in_home: &str) -> Result<PathBuf> {
        // The XDG specification says to ignore a relative path.
        let base = match self.var_os(variable).map(Path::new) {
            Some(dir) if dir.is_absolute() => dir.to_owned(),
            _ => self.home()?.join(default_in_home),
        };
        Ok(base.join("ctxlog"))
    }

    /// The `ctxlog` that a shell would run, wherever it stands.
    pub fn ctxlog_on_path(&self) -> Option<PathBuf> {
        std::env::split_paths(self.var_os("PATH")?)
            .filter(|dir| dir.is_absolute())
            .map(|dir| dir.join(platform::PROGRAM))
            .find(|file| file.is_file())
    }

    /// The path by which others should run this program.
    ///
    /// A link to it, on PATH or as it was invoked, is preferred to the file itself, because a
    /// package manager keeps that link through upgrades.
    pub fn program(&self) -> Result<String> {
        let running = std::env::current_exe()
            .and_then(platform::canonical)
            .map_err(|cause| Error::caused_by("cannot find the running program", cause))?;
        let link = [self.ctxlog_on_path(), self.invoked_path()]
            .into_iter()
            .flatten()
            .find(|link| platform::canonical(link).is_ok_and(|file| file == running));
        let program = link.unwrap_or(running).into_os_string();
        program.into_string().map_err(|path| {
            Error::new(format!("the path {path:?} is not UTF-8"))
                .with_hint("move the program to another folder")
        })
    }

    /// The path that we were started by, with its folder resolved but not a link at its end.
    fn invoked_path(&self) -> Option<PathBuf> {
        let path = self.absolute(self.invoked_as.as_ref()?).ok()?;
        if !path.ends_with(platform::PROGRAM) {
            return None;
        }
        let folder = platform::canonical(path.parent()?).ok()?;
        Some(folder.join(platform::PROGRAM))
    }

    /// Makes a path that the user gave absolute.
    pub fn absolute(&self, path: &Path) -> Result<PathBuf> {
        if path.is_absolute() {
            Ok(path.to_owned())
        } else {
            Ok(self.cwd()?.join(path))
        }
    }
}

/// The folders in `GIT_CEILING_DIRECTORIES`. They are no part of [`Env`], because every git that we
/// start inherits them from the process, and we have to find the repositories that it does.
#[expect(
    clippy::disallowed_methods,
    reason = "this module is where the environment is read"
)]
pub fn git_ceilings() -> &'static [PathBuf] {
    static CEILINGS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let list = std::env::var_os("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        let absolute = std::env::split_paths(&list).filter(|folder| folder.is_absolute());
        absolute.flat_map(platform::canonical).collect()
    });
    &CEILINGS
}
