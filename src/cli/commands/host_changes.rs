//! What `install` and `uninstall` share: their flags, and printing their changes.

use clap::Args;

use crate::cli::args;
use crate::cli::ui::Ui;
use crate::error::{Error, Result};
use crate::hosts::{self, Host};
use crate::install::{FileChange, InstallScope};
use crate::ops::Reporter;
use crate::ops::install::{InstallRequest, InstallVisitor};
use crate::text::safe;

#[derive(Args)]
pub struct HostArgs {
    #[arg(value_name = "HOST", help = host_help())]
    host: Option<String>,
    /// Another way to give HOST
    #[arg(long = "type", value_name = "HOST", conflicts_with = "host")]
    host_type: Option<String>,
    /// Change this project's settings instead of your own
    #[arg(long)]
    project: bool,
    /// Show the change as a diff, and make none
    #[arg(long)]
    dry_run: bool,
}

fn host_help() -> String {
    let mut names = hosts::names();
    names.push("all");
    format!("The host: {}", args::alternatives(&names))
}

pub fn scope_of(is_project: bool) -> InstallScope {
    if is_project {
        InstallScope::Project
    } else {
        InstallScope::User
    }
}

impl HostArgs {
    pub fn request(&self) -> InstallRequest<'_> {
        let host = self.host.as_deref().or(self.host_type.as_deref());
        InstallRequest {
            host: host.filter(|name| !name.is_empty()),
            scope: scope_of(self.project),
            dry_run: self.dry_run,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Direction {
    Install,
    Uninstall,
}

pub struct ChangePrinter<'a> {
    pub ui: &'a mut Ui,
    pub direction: Direction,
}

impl InstallVisitor for ChangePrinter<'_> {
    fn skipped(&mut self, hosts: &[&str]) {
        self.ui.status(format_args!(
            "skipped these hosts, as their settings folders do not exist: {}",
            hosts.join(", ")
        ));
    }

    fn planned(&mut self, change: &FileChange) -> Result<()> {
        if !change.is_needed() {
            let path = change.path.display();
            return self.ui.line(format_args!("{path} would not change"));
        }
        // A carriage return would be shown as an escape at the end of every line.
        let diff = change.diff().replace("\r\n", "\n");
        self.ui.line(safe::lines(diff.trim_end()))
    }

    fn applied(&mut self, host: &Host, change: &FileChange) -> Result<()> {
        let part = format!("{} {}", host.name, change.part);
        let path = change.path.display();
        match self.direction {
            Direction::Install => self.ui.line(format_args!("installed {part} to {path}")),
            Direction::Uninstall => self.ui.line(format_args!("removed {part} from {path}")),
        }
    }

    fn nothing_to_remove(&mut self, host: &Host, scope: InstallScope) -> Result<()> {
        let location = match scope {
            InstallScope::Project => "in this project",
            InstallScope::User => "in your settings; --project looks in this project's",
        };
        self.ui.line(format_args!(
            "nothing of ctxlog is installed for {} {location}",
            host.name
        ))
    }
}

impl Reporter for ChangePrinter<'_> {
    fn warn(&mut self, warning: String) {
        self.ui.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.ui.fail(error);
    }
}
