//! The commands that hooks start for the sake of what those bring up to date. Each ends by itself.

use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::history::query::active_reverts;
use crate::platform;
use crate::recall::fixes;

/// One start of a session has history read for this many seconds. The next goes on from there.
const CATCH_UP: &str = "--catch-up=10";
/// Usually a few commits are new, and waiting for those makes the session's first leads current.
const MAX_WAIT_FOR_HISTORY: Duration = Duration::from_millis(900);

/// If the turn that has ended met an error, this has recall's index learn how it was got past.
pub fn index_fixes(context: &Context<'_>, folder: &Path) -> Result<()> {
    if !fixes::take_error_mark(context.store()?) {
        return Ok(());
    }
    let arguments = ["recall", "--kind=session", "--limit=0", "error"];
    start(context, folder, &arguments)?;
    Ok(())
}

/// Has history's index built or brought up to date, if it needs that.
pub fn index_history(context: &Context<'_>) -> Result<()> {
    let store = context.store()?;
    let Some(repository) = store.repository() else {
        return Ok(());
    };
    if !active_reverts::is_behind(store, repository, context.env) {
        return Ok(());
    }
    let mut child = start(context, &repository.top, &["history", "--quiet", CATCH_UP])?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait()));
    let _ = receiver.recv_timeout(MAX_WAIT_FOR_HISTORY);
    Ok(())
}

pub(super) fn start(context: &Context<'_>, folder: &Path, arguments: &[&str]) -> Result<Child> {
    let store = context.store()?;
    let mut command = Command::new(context.env.program()?);
    command.args(arguments).current_dir(folder);
    // The variable may hold a path that is relative to another folder.
    if !store.is_found() {
        command.env("CTXLOG_DIR", store.root());
    }
    platform::start_unattended(&mut command)
        .map_err(|cause| Error::caused_by("cannot start ctxlog", cause))
}
