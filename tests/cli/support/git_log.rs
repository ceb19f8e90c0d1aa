//! Watching which gits ctxlog starts.

use crate::support::sandbox::Sandbox;

/// A PATH on which `git` is a script that runs `before`, and then the real one.
pub fn path_with_git(sandbox: &Sandbox, before: &str) -> String {
    let real = sandbox.script("command -v git");
    sandbox.write_program(
        "../bin/git",
        &format!("{before}\nexec {} \"$@\"", real.trim()),
    );
    let rest = sandbox.script("printf %s \"$PATH\"");
    format!("{}:{rest}", sandbox.root.join("bin").display())
}

/// A PATH on which each git adds a line to `../git.log`.
pub fn path_with_logging_git(sandbox: &Sandbox) -> String {
    sandbox.write("../git.log", "");
    let log = sandbox.path("../git.log");
    let before = format!("echo \"$*\" >> {}", log.display());
    path_with_git(sandbox, &before)
}

pub fn gits_started(sandbox: &Sandbox) -> usize {
    sandbox.read("../git.log").lines().count()
}
