//! The process environment, read once at the edge and passed in from there.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::platform;

#[derive(Clone)]
pub struct Env {
    vars: Vec<(OsString, OsString)>,
    cwd: Option<PathBuf>,
    home: Option<PathBuf>,
    invoked: Option<PathBuf>,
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
            invoked: std::env::args_os().next().map(Into::into),
        };
        // Without HOME, `directories` would ask the user database. A caller that cleared the
        // environment does not want the real home folder touched.
        if env.var_os(platform::HOME).is_some() {
            env.home = directories::BaseDirs::new().map(|dirs| dirs.home_dir().to_owned());
        }
        env
    }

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
            Error::new("the current folder no longer exists").with_hint("change to one that does")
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

    pub fn config_dir(&self) -> Result<PathBuf> {
        self.user_dir("XDG_CONFIG_HOME", ".config")
    }

    fn user_dir(&self, variable: &str, in_home: &str) -> Result<PathBuf> {
        match self
            .var_os(variable)
            .map(Path::new)
            .filter(|dir| dir.is_absolute())
        {
            Some(dir) => Ok(dir.join("ctxlog")),
            None => Ok(self.home()?.join(in_home).join("ctxlog")),
        }
    }

    /// The `ctxlog` that a shell would run.
    pub fn ctxlog_on_path(&self) -> Option<PathBuf> {
        let dirs = std::env::split_paths(self.var_os("PATH")?).filter(|dir| dir.is_absolute());
        dirs.map(|dir| dir.join(platform::PROGRAM))
            .find(|file| file.is_file())
    }

    /// This program. A link to it, on PATH or as invoked, is preferred, because a package manager keeps that through upgrades.
    pub fn program(&self) -> Result<String> {
        let running = std::env::current_exe().and_then(platform::canonical);
        let running = running
            .map_err(|cause| Error::new(format!("cannot find the running program: {cause}")))?;
        let invoked = self
            .invoked
            .as_ref()
            .and_then(|path| self.absolute(path).ok())
            .filter(|path| path.ends_with(platform::PROGRAM));
        let invoked = invoked.and_then(|path| {
            Some(
                platform::canonical(path.parent()?)
                    .ok()?
                    .join(platform::PROGRAM),
            )
        });
        let link = self
            .ctxlog_on_path()
            .into_iter()
            .chain(invoked)
            .find(|link| platform::canonical(link).is_ok_and(|file| file == running));
        link.unwrap_or(running)
            .into_os_string()
            .into_string()
            .map_err(|path| {
                Error::new(format!("the path {path:?} is not UTF-8"))
                    .with_hint("move the program to another folder")
            })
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
