//! Carrying a job across a clear, which gives the session a new id and no link to the old one.

use super::{Rest, Session};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::call::Call;
use crate::hosts::{HOSTS, Host, Window};
use crate::job::{Job, SessionId};
use crate::platform;
use crate::store::Store;
use crate::text::safe;

const FILE: &str = "hooks/windows";
const MAX_WINDOWS: usize = 100;
const CALLS_FILE: &str = "hooks/calls";
const MAX_CALLS: usize = 32;

/// The name of the window that this hook serves, if the host lets us tell.
pub fn name(host: &Host, env: &Env) -> Option<String> {
    let process = match host.window {
        Window::Unknown => return None,
        Window::Var(name) => env.var(name)?.to_owned(),
        Window::ProcessVar(name) => platform::process_name(env.var(name)?.parse().ok()?),
        Window::Parent => platform::process_name(platform::starter()),
    };
    Some(format!("{} {process}", host.name))
}

/// Records that `session` is the one in `window` now, and returns the one that was there before.
pub fn enter(store: &Store, window: &str, session: &SessionId) -> Result<Option<SessionId>> {
    let mut file = store.state::<Vec<(String, String)>>(FILE)?;
    let before = file.value.extract_if(.., |(name, _)| name == window).last();
    file.value
        .drain(..file.value.len().saturating_sub(MAX_WINDOWS - 1));
    file.value
        .push((window.to_owned(), session.as_str().to_owned()));
    file.save()?;
    Ok(before
        .map(|(_, id)| SessionId::new(&id))
        .filter(|id| id != session))
}

/// Records whose call is about to reach our MCP server.
pub fn announce_call(store: &Store, call: &Call, session: &SessionId) -> Result<()> {
    let mut file = store.state::<Vec<(String, String)>>(CALLS_FILE)?;
    file.value
        .drain(..file.value.len().saturating_sub(MAX_CALLS - 1));
    file.value
        .extend(call.id.clone().map(|id| (id, session.as_str().to_owned())));
    file.save()
}

/// The session that calls this MCP server, which outlives a clear and so cannot trust its own variables.
///
/// It is the one whose hook announced the call, or else the one in the window that started the server.
pub fn caller(store: &Store, call_id: Option<&str>, env: &Env) -> Option<String> {
    let read = |file| {
        store
            .read_state::<Vec<(String, String)>>(file)
            .unwrap_or_default()
    };
    let announced =
        call_id.and_then(|id| read(CALLS_FILE).into_iter().rfind(|(known, _)| known == id));
    let in_window = || {
        let windows = read(FILE);
        let names = HOSTS.iter().filter_map(|host| match host.window {
            Window::Var(_) => env
                .var(host.session_var?)
                .map(|_| format!("{} {}", host.name, platform::starter())),
            _ => name(host, env),
        });
        names
            .into_iter()
            .find_map(|name| windows.iter().find(|(known, _)| *known == name).cloned())
    };
    announced.or_else(in_window).map(|(_, session)| session)
}

/// Lets the next clear continue `job` where that can be done, and returns what to tell the user about clearing.
pub fn after_sleep(store: &Store, job: &Job<'_>, env: &Env) -> Option<String> {
    let in_env = SessionId::all_in(env);
    let candidates = if in_env.is_empty() {
        store.hooked_sessions().ok()?
    } else {
        in_env.clone()
    };
    let id = candidates
        .into_iter()
        .find(|id| store.session_job_name(id) == *job.name());
    let session = id
        .as_ref()
        .and_then(|id| store.read_state::<Session>(&id.state_file()).ok());
    let host = session
        .as_ref()
        .and_then(|session| session.host)
        .map(|host| host.host());
    let clear = host.map_or("/clear", |host| host.clear_command);
    let fall_asleep = |id: &SessionId| {
        let mut file = store.state::<Session>(&id.state_file())?;
        file.value.rest = Rest::Asleep;
        file.save()
    };
    if session.is_some_and(|session| session.window.is_some())
        && id.is_some_and(|id| fall_asleep(&id).is_ok())
    {
        return Some(format!(
            "Tell the user: {clear} is safe now, and continues job {} in this window.",
            job.name()
        ));
    }
    let resume = store.command(&format!(
        "jobs resume {}",
        safe::shell_word(job.name().as_str())
    ));
    (host.is_some() || !in_env.is_empty())
        .then(|| format!("A new session starts blank. To continue there, run `{resume}`."))
}
