//! Carrying a job across a clear, which gives the session a new id and no link to the old one.
//!
//! What stays the same is the terminal, so hooks record which session is in each.

use serde::{Deserialize, Serialize, Serializer};

use super::bounded;
use super::state::{HookState, SleepState};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::host::TerminalIdSource;
use crate::hosts::{self, Host};
use crate::job::{Job, SessionId};
use crate::platform;
use crate::store::Store;
use crate::text::safe;

const TERMINALS_FILE: &str = "hooks/windows";
/// No event says that a terminal has closed, so the oldest is forgotten.
const MAX_TERMINALS: usize = 100;
const CALLS_FILE: &str = "hooks/calls";
/// A call reaches the server right after its hook, so few are ever under way at once.
const MAX_CALLS: usize = 32;

/// The session that a terminal or a call belongs to. It is stored as an array.
#[derive(Deserialize)]
struct SessionOf {
    /// The terminal's name, or the call's id.
    key: String,
    session: String,
}

impl SessionOf {
    fn new(key: &str, session: &SessionId) -> Self {
        Self {
            key: key.to_owned(),
            session: session.as_str().to_owned(),
        }
    }
}

impl Serialize for SessionOf {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.key, &self.session).serialize(serializer)
    }
}

/// The name of the terminal that this hook serves, if the host lets us tell.
pub fn name(host: &Host, env: &Env) -> Option<String> {
    let process = match host.terminal_id {
        TerminalIdSource::Unknown => return None,
        TerminalIdSource::ProcessIdVar(var) => env.var(var)?.to_owned(),
        TerminalIdSource::ProcessIdVarAndStartTime(var) => {
            platform::process_name(env.var(var)?.parse().ok()?)
        }
        TerminalIdSource::ParentProcess => platform::process_name(platform::starter()),
    };
    Some(format!("{} {process}", host.name))
}

/// Records that `session` is in `terminal` now, and returns any other that was there before.
pub fn enter(store: &Store, terminal: &str, session: &SessionId) -> Result<Option<SessionId>> {
    let mut file = store.state::<Vec<SessionOf>>(TERMINALS_FILE)?;
    let terminals = &mut file.value;
    let previous = terminals
        .iter()
        .rfind(|known| known.key == terminal)
        .map(|known| SessionId::new(&known.session));
    terminals.retain(|known| known.key != terminal);
    bounded::push(terminals, SessionOf::new(terminal, session), MAX_TERMINALS);
    file.save()?;
    Ok(previous.filter(|previous| previous != session))
}

/// Records whose call is about to reach our MCP server.
pub fn announce_call(store: &Store, call_id: &str, session: &SessionId) -> Result<()> {
    let mut file = store.state::<Vec<SessionOf>>(CALLS_FILE)?;
    bounded::push(&mut file.value, SessionOf::new(call_id, session), MAX_CALLS);
    file.save()
}

/// The session that calls this MCP server, which outlives a clear and so cannot trust its own
/// variables.
///
/// It is the one whose hook announced the call, or else the one in the server's terminal.
pub fn caller(store: &Store, call_id: Option<&str>, env: &Env) -> Option<String> {
    if let Some(call_id) = call_id {
        let calls: Vec<SessionOf> = store.read_state(CALLS_FILE).unwrap_or_default();
        if let Some(call) = calls.into_iter().rfind(|call| call.key == call_id) {
            return Some(call.session);
        }
    }
    let terminals: Vec<SessionOf> = store.read_state(TERMINALS_FILE).unwrap_or_default();
    for name in hosts::all().filter_map(|host| name_for_server(host, env)) {
        if let Some(terminal) = terminals.iter().find(|known| known.key == name) {
            return Some(terminal.session.clone());
        }
    }
    None
}

/// The name that this server's terminal has if `host` started the server.
fn name_for_server(host: &Host, env: &Env) -> Option<String> {
    let TerminalIdSource::ProcessIdVar(_) = host.terminal_id else {
        return name(host, env);
    };
    // A server cannot rely on that variable, but the host's process is the one that started it.
    // The session's variable shows that it is this host.
    env.var(host.session_var?)?;
    Some(format!("{} {}", host.name, platform::starter()))
}

/// Lets the next clear continue `job` where that can be done, and returns what the user should
/// know about clearing.
pub fn after_sleep(store: &Store, job: &Job<'_>, env: &Env) -> Option<String> {
    let mut candidates = SessionId::all_in(env);
    let mut is_in_host = !candidates.is_empty();
    // Some hosts give their shells no session id, and then the job has to show which session it is.
    if candidates.is_empty() {
        candidates.push(store.latest_session_on(job.name())?);
    }
    let session = candidates
        .iter()
        .find(|id| store.session_job_name(id) == *job.name());
    if let Some(id) = session
        && let Ok(state) = store.read_state::<HookState>(&id.state_file())
    {
        if state.terminal.is_some() && mark_as_slept(store, id).is_ok() {
            let clear = state.host.map_or("/clear", |id| id.host().clear_command);
            return Some(format!(
                "Tell the user: {clear} is safe now, and continues job {} in this window.",
                job.name()
            ));
        }
        is_in_host |= state.host.is_some();
    }
    if !is_in_host {
        return None;
    }
    let name = safe::shell_word(job.name().as_str());
    let resume = store.command(&format!("jobs resume {name}"));
    Some(format!(
        "A new session starts blank. To continue there, run `{resume}`."
    ))
}

fn mark_as_slept(store: &Store, session: &SessionId) -> Result<()> {
    let mut file = store.state::<HookState>(&session.state_file())?;
    file.value.sleep = SleepState::Slept;
    file.save()
}
