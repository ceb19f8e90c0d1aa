//! What a host's folder says about it: where its settings lie, how its hooks speak, and how it
//! runs an MCP server.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::event::Event;
use super::fields::Fields;
use super::last_messages::MessageRecords;
use super::server::ServerCommand;
use crate::env::Env;
use crate::error::Result;

/// Where the skill lies in any host's settings folder.
pub const SKILL_FILE: &str = "skills/ctxlog/SKILL.md";

pub struct Host {
    /// The name in `install -type=NAME`, in `hook NAME` and in state files.
    pub name: &'static str,
    /// The user's settings folder, relative to the home folder.
    pub user_dir: &'static str,
    pub user_dir_var: UserDirVar,
    /// A project's settings folder, relative to its top.
    pub project_dir: &'static str,
    /// The variable in which the host's shell tool finds the session's id.
    pub session_var: Option<&'static str>,
    /// Whether that variable can be relied on. If not, hooks tell the model which job to name.
    pub names_session: bool,
    /// The variable that differs between the shells of one session's subagents.
    pub subagent_var: Option<&'static str>,
    /// The variable in which a hook finds the folder where the session started.
    pub project_var: Option<&'static str>,
    pub terminal_id: TerminalIdSource,
    /// What the user types to start afresh.
    pub clear_command: &'static str,
    pub hooks: Hooks,
    pub mcp: Mcp,
    pub sandbox: Option<Sandbox>,
    /// Present if the host asks before it runs a command, and has rules that spare the user that.
    pub permissions: Option<Permissions>,
}

/// The variable that moves the user's settings folder.
pub enum UserDirVar {
    None,
    /// The variable names the folder itself.
    Dir(&'static str),
    /// The variable stands in for the home folder.
    Home(&'static str),
    /// The variable names the folder that holds it.
    Parent(&'static str),
}

/// How a hook tells which of the host's terminals it serves. A clear changes the session's id,
/// but not the terminal.
#[derive(Clone, Copy)]
pub enum TerminalIdSource {
    Unknown,
    /// This variable has the host's process id. A later process may get the same id, which does
    /// no harm, because the host says when a session begins with a clear.
    ProcessIdVar(&'static str),
    /// This variable has the host's process id, but the host reports a clear like any other
    /// start. The time at which the process began tells it from an earlier one with that id.
    ProcessIdVarAndStartTime(&'static str),
    /// The host's process starts the hook.
    ParentProcess,
}

pub struct Hooks {
    /// Where hooks are registered, relative to either settings folder.
    pub file: &'static str,
    pub registration: Registration,
    /// Present if the host skips hooks until the user has approved them.
    pub approval: Option<Approval>,
    /// Present if other hosts run these hooks too.
    pub other_sender: Option<FindSender>,
    /// Fills in the actions of an event, and corrects the fields that this host spells its own way.
    pub read: fn(payload: &Fields<'_>, event: &mut Event),
    /// The JSON with which a hook gives `text` to the model.
    pub reply: fn(event_name: &str, text: &str) -> Vec<u8>,
    /// Whether a reply to the event before a tool call reaches the model.
    pub replies_before_tool: bool,
    /// Whether the model sees a reply's `<` and `>` as HTML entities.
    pub escapes_angle_brackets: bool,
    pub worker_sessions: WorkerSessions,
    pub messages: MessageRecords,
}

/// The session id under which a subagent's events come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkerSessions {
    /// It is the parent's.
    Shared,
    /// It is the subagent's own, and the event of its start gives it.
    Announced,
    /// It is the subagent's own, and no event links it to the parent's.
    Unannounced,
}

impl Hooks {
    /// How long the host allows an event's hook, if that is less than it allows others.
    pub fn time_limit(&self, event: &str) -> Option<Duration> {
        let Registration::Json(hooks) = &self.registration else {
            return None;
        };
        let subscription = hooks.events.iter().find(|known| known.event == event)?;
        Some(Duration::from_secs(subscription.max_seconds?.into()))
    }
}

/// Returns the host that really sent a payload, if it is not the one whose settings ran the hook.
pub type FindSender = fn(payload: &Fields<'_>, env: &Env) -> Option<&'static Host>;

pub enum Registration {
    Json(JsonHooks),
    /// A script that calls the binary, in a file that is all ours.
    Script {
        /// The script that starts `program`.
        text: fn(program: &str) -> String,
        /// The program that an installed script starts.
        program: fn(text: &str) -> Option<String>,
    },
}

/// Hooks that are listed under the key `hooks` of a JSON file.
pub struct JsonHooks {
    pub layout: HookLayout,
    pub events: &'static [Subscription],
    /// How long the host lets a hook run, in the host's own unit.
    pub timeout: u32,
    pub windows_shell: WindowsShell,
}

/// What runs a hook's command on Windows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WindowsShell {
    GitBash,
    PowerShell,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookLayout {
    /// `{hooks: {EVENT: [{matcher, hooks: [{type, command, timeout}]}]}}`.
    Grouped,
    /// `{hooks: {EVENT: [{type, command, timeout}]}, version: 1}`. The command names the event,
    /// because the payload may not.
    Flat,
}

/// An event for which we register a hook.
pub struct Subscription {
    pub event: &'static str,
    /// The host's pattern for the tools or triggers that fire the hook. Without one, all do.
    pub matcher: Option<&'static str>,
    /// Whether a failure of the hook's command, as when our binary is gone, would block the agent.
    pub failure_blocks: bool,
    /// The seconds that the host allows this event's hook, if that is less than it allows others.
    pub max_seconds: Option<u32>,
}

impl Subscription {
    pub const fn to(event: &'static str) -> Self {
        Self {
            event,
            matcher: None,
            failure_blocks: false,
            max_seconds: None,
        }
    }

    pub const fn matching(mut self, matcher: &'static str) -> Self {
        self.matcher = Some(matcher);
        self
    }

    pub const fn within_seconds(mut self, seconds: u32) -> Self {
        self.max_seconds = Some(seconds);
        self
    }

    pub const fn blocking_on_failure(mut self) -> Self {
        self.failure_blocks = true;
        self
    }
}

/// How the user is asked to approve our hooks.
pub struct Approval {
    pub after_install: &'static str,
    /// What `doctor` suggests while no hook has fired.
    pub never_fired_hint: &'static str,
}

pub struct Mcp {
    pub user_file: UserFile,
    /// Where a project registers its servers, relative to its top.
    pub project_file: &'static str,
    pub format: ServerFormat,
    /// The key of a call's `_meta` under which the host names its session.
    pub session_key: Option<&'static str>,
    /// The key under which it names the call, by the id that its hooks get too.
    pub call_key: Option<&'static str>,
    /// An argument that the host adds to every tool for its own use.
    pub own_argument: Option<&'static str>,
}

/// Where the user's MCP servers are registered.
pub enum UserFile {
    InSettingsFolder(&'static str),
    Elsewhere(fn(env: &Env) -> Result<PathBuf>),
}

pub enum ServerFormat {
    Json(JsonServers),
    /// A format that the host's own folder edits.
    Custom(&'static dyn ServerFile),
}

/// `{mcpServers: {NAME: {command, args, env}}}`.
pub struct JsonServers {
    /// The names and values of the variables that our server needs.
    pub env: &'static [(&'static str, &'static str)],
}

/// Editing the text of a file of MCP servers. `program` is this ctxlog, and `None` is no file.
pub trait ServerFile: Sync {
    /// The key under which servers are listed.
    fn key(&self) -> &'static str;

    /// The file to edit, for a host that also reads others than the usual one.
    fn choose_file(&self, usual: PathBuf) -> PathBuf {
        usual
    }

    /// What the user would add by hand.
    fn snippet(&self, command: ServerCommand<'_>) -> String;

    /// The text with our server. Of one that is there already, only the program's path changes.
    fn add(&self, command: ServerCommand<'_>, old: Option<&str>) -> Result<String>;

    /// The text without the first server of ours, or unchanged if it has none.
    fn remove_first(&self, program: &str, old: &str) -> Result<Option<String>>;

    /// The program that our server starts, if the text has one.
    fn registered_program(&self, program: &str, text: &str) -> Result<Option<String>>;
}

/// How a host is told to run the commands in [`super::allowed`] without asking.
pub enum Permissions {
    /// Rules in the list `permissions.allow` of a JSON file in either settings folder.
    AllowList {
        file: &'static str,
        rules: fn() -> Vec<String>,
    },
    /// A file that is all ours, which the host reads only in the user's settings folder.
    UserFile {
        file: &'static str,
        text: fn() -> String,
    },
}

/// A sandbox that keeps the agent from writing the store, until a project's settings allow it.
pub struct Sandbox {
    /// The file that lists the writable roots, relative to either settings folder.
    pub file: &'static str,
    /// The key under which it lists them.
    pub key: &'static str,
    /// The file's text with one more writable root. `None` is no file.
    pub add_root: fn(root: &Path, old: Option<&str>) -> Result<String>,
    /// The file's text without what `add_root` put there.
    pub remove_root: fn(old: &str) -> Option<String>,
    pub has_roots: fn(text: &str) -> bool,
    pub after_install: &'static str,
    /// What to add if the project's roots take the place of the user's own.
    pub after_hiding_user_roots: &'static str,
}

impl Host {
    /// The user's settings folder.
    pub fn config_dir(&self, env: &Env) -> Result<PathBuf> {
        if let UserDirVar::Dir(name) = self.user_dir_var
            && let Some(dir) = env.var_os(name)
        {
            return env.absolute(dir.as_ref());
        }
        if let UserDirVar::Home(name) = self.user_dir_var
            && let Some(home) = env.var_os(name)
        {
            return Ok(env.absolute(home.as_ref())?.join(self.user_dir));
        }
        if let UserDirVar::Parent(name) = self.user_dir_var
            && let Some(parent) = env.var_os(name)
            && let Some(own_name) = Path::new(self.user_dir).file_name()
        {
            return Ok(env.absolute(parent.as_ref())?.join(own_name));
        }
        Ok(env.home()?.join(self.user_dir))
    }

    /// Whether it has run on this machine, and so has made the user's settings folder.
    pub fn is_present(&self, env: &Env) -> bool {
        self.config_dir(env).is_ok_and(|dir| dir.is_dir())
    }

    pub fn user_mcp_file(&self, env: &Env) -> Result<PathBuf> {
        match self.mcp.user_file {
            UserFile::InSettingsFolder(name) => Ok(self.config_dir(env)?.join(name)),
            UserFile::Elsewhere(find) => find(env),
        }
    }
}
