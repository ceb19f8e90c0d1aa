//! How a host's settings start ctxlog, so that they still work after an upgrade, in another home
//! folder, and for a teammate.
//!
//! A host may withdraw its approval of a hook whose command changes. So a command that works stays
//! as it is, and the spelling of a new one must not change between releases without need.

use std::path::{Path, PathBuf};

use super::InstallScope;
use super::command::{
    self, Author, CALL_OPERATOR, EXIT_ZERO, LIST_FOLDERS, NO_STDERR, OR_TRUE, OurCommand,
    SEARCH_END, SEARCH_START,
};
use crate::env::Env;
use crate::error::Result;
use crate::hook_state::deliveries::PROJECT_FLAG;
use crate::hosts::common::host::{HookLayout, JsonHooks, Subscription, WindowsShell};
use crate::platform;
use crate::text::safe;

pub const NAME: &str = "ctxlog";
const HOME_WORDS: [&str; 3] = ["~/", "$HOME/", "${HOME}/"];

pub struct Launcher {
    /// This ctxlog, by the path that is likeliest to last.
    pub program: String,
    home: Option<PathBuf>,
    /// Whether a shell finds some ctxlog by its name alone.
    is_on_path: bool,
    /// Whether the settings are a project's, which teammates get too.
    is_shared: bool,
    is_windows: bool,
}

impl Launcher {
    pub fn new(env: &Env, scope: InstallScope) -> Result<Self> {
        Ok(Self {
            program: env.program()?,
            home: env.home().ok().map(Path::to_owned),
            is_on_path: env.ctxlog_on_path().is_some(),
            is_shared: scope == InstallScope::Project,
            is_windows: cfg!(windows),
        })
    }

    /// What a host starts without a shell, as it does an MCP server.
    pub fn direct_program(&self) -> &str {
        // A path of this machine is of no use to a teammate, and may give the user's name away.
        if self.is_searched() && (self.is_on_path || self.is_shared) {
            return NAME;
        }
        &self.program
    }

    /// Whether the program is looked for by its name, because its path would not last.
    fn is_searched(&self) -> bool {
        let has_version = with_any_version(&self.program).is_some();
        command::is_named_ctxlog(&self.program) && (self.is_shared || has_version)
    }

    pub fn hook_command(
        &self,
        host_name: &str,
        hooks: &JsonHooks,
        subscription: &Subscription,
    ) -> String {
        let mut command = format!("{} hook {host_name}", self.start(hooks.windows_shell));
        if hooks.layout == HookLayout::Flat {
            command += " ";
            command += subscription.event;
        }
        if self.is_shared {
            command += " ";
            command += PROJECT_FLAG;
            // A teammate may lack ctxlog, and may have either kind of shell.
            command += NO_STDERR;
            command += EXIT_ZERO;
        } else if subscription.failure_blocks {
            command += if self.is_windows { EXIT_ZERO } else { OR_TRUE };
        }
        command
    }

    /// The command up to its arguments.
    fn start(&self, windows_shell: WindowsShell) -> String {
        if self.is_windows {
            return start_on_windows(self.direct_program(), windows_shell);
        }
        if !self.is_searched() {
            return match self.in_home(&self.program) {
                Some(rest) => format!("\"$HOME\"/{}", safe::shell_word(rest)),
                None => safe::shell_word(&self.program).into_owned(),
            };
        }
        if self.is_shared && self.is_on_path {
            return NAME.to_owned();
        }
        format!("{SEARCH_START}{}{SEARCH_END}{NAME}", self.folders())
    }

    /// The program's folder, and those of its other versions, as text within double quotes.
    fn folders(&self) -> String {
        let mut folder = self.program.rsplit_once('/').unwrap_or_default().0;
        let mut home = "";
        if let Some(rest) = self.in_home(&self.program) {
            folder = rest.rsplit_once('/').unwrap_or_default().0;
            home = "$HOME/";
        }
        let mut folders = format!("{home}{}", in_double_quotes(folder));
        if let Some(pattern) = with_any_version(&format!("{folder}/{NAME}")) {
            let pattern = pattern.strip_suffix(NAME).unwrap_or_default();
            let home = home.replace("$HOME", "\"$HOME\"");
            folders += &format!("{LIST_FOLDERS}{home}{pattern})");
        }
        folders
    }

    fn in_home<'a>(&self, path: &'a str) -> Option<&'a str> {
        // A service's home folder may be the root, which holds everything.
        let home = self.home.as_ref().filter(|home| home.parent().is_some())?;
        Path::new(path).strip_prefix(home).ok()?.to_str()
    }

    /// Whether a hook's command works as it is, and so is left alone.
    pub fn keeps_command(&self, command: &OurCommand) -> bool {
        match command.author {
            Author::UserWithVariables => true,
            // A teammate who needs its folders may have written it.
            Author::OurSearch => self.is_shared && self.is_on_path,
            Author::Unknown => self.keeps_program(&command.program),
        }
    }

    /// Whether a program that some settings name is as good as the one that we would name.
    pub fn keeps_program(&self, program: &str) -> bool {
        let path = self.expand(program);
        // A bare name or a variable is for the host to resolve, which we cannot judge.
        if !path.is_absolute() {
            return true;
        }
        if !Path::new(program).is_absolute() {
            return path.is_file();
        }
        let own_file = platform::canonical(&self.program).ok();
        let is_this_program = own_file.is_some() && platform::canonical(&path).ok() == own_file;
        is_this_program && !self.is_shared && with_any_version(program).is_none()
    }

    /// The path with the home folder in place of a word for it.
    pub fn expand(&self, program: &str) -> PathBuf {
        for word in HOME_WORDS {
            if let Some(rest) = program.strip_prefix(word)
                && let Some(home) = &self.home
            {
                return home.join(rest);
            }
        }
        program.into()
    }
}

/// With forward slashes, most paths need no quotes, and then any of the shells can run them.
fn start_on_windows(program: &str, shell: WindowsShell) -> String {
    let path = program.replace('\\', "/");
    let word = safe::shell_word(&path);
    // PowerShell reads a comma as part of a list.
    let is_plain = word == path && !path.contains(',');
    if is_plain || shell == WindowsShell::GitBash {
        return word.into_owned();
    }
    format!("{CALL_OPERATOR}'{}'", path.replace('\'', "''"))
}

/// A shell's pattern for a path under any version of ctxlog, if the path has one. That is a folder
/// such as `1.2.0` in one that is named for ctxlog, or a folder such as `ctxlog-1.2.0`.
fn with_any_version(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    let mut has_version = false;
    let mut previous = "";
    for part in path.split(['/', '\\']) {
        let own_name = part.trim_start_matches(|letter: char| !letter.is_ascii_digit());
        let is_number = part.trim_start_matches('v') == own_name && own_name.contains('.');
        if is_number && previous.contains(NAME) {
            parts.push("*".to_owned());
            has_version = true;
        } else if part.starts_with(NAME) && own_name.contains('.') && !part.ends_with(".exe") {
            parts.push(format!("{NAME}*"));
            has_version = true;
        } else if part.is_empty() {
            parts.push(String::new());
        } else {
            parts.push(safe::shell_word(part).into_owned());
        }
        previous = part;
    }
    has_version.then(|| parts.join("/"))
}

fn in_double_quotes(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if "$`\"\\".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOOKS: JsonHooks = JsonHooks {
        layout: HookLayout::Grouped,
        events: &[],
        timeout: 1,
        windows_shell: WindowsShell::PowerShell,
    };

    fn launcher(program: &str) -> Launcher {
        Launcher {
            program: program.to_owned(),
            home: None,
            is_on_path: false,
            is_shared: false,
            is_windows: true,
        }
    }

    fn command_of(launcher: &Launcher) -> String {
        let subscription = Subscription::to("event").blocking_on_failure();
        launcher.hook_command("host", &HOOKS, &subscription)
    }

    #[test]
    fn a_path_on_windows_is_quoted_only_if_it_needs_that() {
        for (program, expected) in [
            (r"C:\bin\ctxlog.exe", "C:/bin/ctxlog.exe hook host; exit 0"),
            (
                r"C:\a b\ctxlog.exe",
                "& 'C:/a b/ctxlog.exe' hook host; exit 0",
            ),
        ] {
            let command = command_of(&launcher(program));
            assert_eq!(command, expected);
            assert!(command::recognise(&command, program).is_some());
        }
    }

    #[test]
    fn only_a_version_of_ctxlog_itself_is_one_that_changes() {
        for (path, expected) in [
            ("/i/ctxlog/1.0/bin/ctxlog", Some("/i/ctxlog/*/bin/ctxlog")),
            (
                "/a b/cargo-ctxlog/v1.0/ctxlog",
                Some("/'a b'/cargo-ctxlog/*/ctxlog"),
            ),
            ("/opt/ctxlog-1.0.2/ctxlog", Some("/opt/ctxlog*/ctxlog")),
            ("/python/3.12/bin/ctxlog", None),
            ("/usr/bin/ctxlog", None),
        ] {
            assert_eq!(with_any_version(path).as_deref(), expected, "{path}");
        }
    }

    #[cfg(unix)]
    #[test]
    #[ignore = "needs pwsh"]
    #[expect(clippy::disallowed_methods, reason = "the test has to find pwsh")]
    fn powershell_runs_each_form_and_survives_a_missing_program() {
        use std::process::Command;

        let home = tempfile::tempdir().unwrap();
        let run = |command: &str, folder: &Path| {
            let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
            let mut pwsh = Command::new("pwsh");
            pwsh.args(["-NoProfile", "-Command", command]).env_clear();
            pwsh.env("PATH", path).env("HOME", home.path());
            pwsh.env("POWERSHELL_TELEMETRY_OPTOUT", "1");
            let output = pwsh.output().unwrap();
            assert!(output.status.success(), "{command}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        for name in ["plain", "it's a, $b"] {
            let folder = home.path().join(name);
            std::fs::create_dir(&folder).unwrap();
            let program = folder.join(NAME);
            std::os::unix::fs::symlink("/bin/echo", &program).unwrap();
            let mut launcher = launcher(program.to_str().unwrap());
            let own = command_of(&launcher);
            launcher.is_shared = true;
            launcher.is_on_path = true;
            launcher.is_windows = false;
            let shared = command_of(&launcher);

            assert_eq!(run(&own, home.path()), "hook host\n");
            assert_eq!(run(&shared, &folder), "hook host --project\n");
            std::fs::remove_file(program).unwrap();
            assert_eq!(run(&own, home.path()), "");
            assert_eq!(run(&shared, &folder), "");
        }
    }
}
