//! Checks of the safety copy: whether it can work, and what it has that the store lacks.

use std::path::Path;

use super::checkup::Checkup;
use super::finding::{Finding, Report, report_failure};
use super::recoverable::{Format, format_of};
use crate::error::Result;
use crate::job::JobLoss;
use crate::store::losses::Scope;
use crate::store::safety_copy::{EXPIRY_DAYS, KeptFile, Role, SafetyCopy};
use crate::text::{self, safe};

pub const PART: &str = "copy";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let Some(copy) = checkup.store.safety_copy() else {
        return Ok(());
    };
    // Another program, or release 0.1.0, may have written files that no command has touched since.
    copy.link_unlinked_files();
    let mut files = match copy.all_files() {
        Ok(files) => files,
        Err(error) => return report(cannot_work(copy, &error.to_string())),
    };
    // A job's pins must be looked at before its journal, which is how a merge pairs them.
    files.sort_by_key(|file| file.role() != Role::Pins);
    for file in &files {
        let outcome = check_file(checkup, file, report);
        report_failure(PART, outcome, report)?;
    }

    let root = checkup.store.root();
    if !root.exists() {
        return Ok(());
    }
    if let Err(error) = copy.check_links(root) {
        return report(cannot_work(copy, &error.to_string()));
    }
    let message = format!(
        "{} holds a safety copy, in case a git command removes the store's files",
        copy.dir().display()
    );
    report(Finding::ok(PART, message).with_path(copy.dir()))
}

fn cannot_work(copy: &SafetyCopy, cause: &str) -> Finding {
    let message = format!("`git clean`, `git stash` and checkouts can lose entries here: {cause}");
    Finding::info(PART, message).with_path(copy.dir()).with_hint(
        "the copy needs hard links from the store into the git folder; commit or sync the shards, \
         or set CTXLOG_DIR to a folder outside the worktree",
    )
}

fn check_file(checkup: &Checkup<'_>, file: &KeptFile, report: Report<'_>) -> Result<()> {
    let store = checkup.store;
    let Some(format) = format_of(file.role()) else {
        return check_state(checkup, file);
    };
    let count = store.count_lost(file, format.split, checkup.now)?;
    if count == 0 {
        return Ok(());
    }
    if checkup.recovers {
        return recover(checkup, file, &format, report);
    }
    let message = format!(
        "{} was removed or replaced outside ctxlog, and lacks {}",
        store.label_of(file.path()),
        text::count(count, format.noun)
    );
    let folder = file.former().dir().to_string_lossy();
    let hint = format!(
        "`{}` restores what is missing; if it went on purpose, remove {} or let it expire in \
         {} days",
        store.command("doctor --recover"),
        safe::shell_word(&folder),
        EXPIRY_DAYS
    );
    let finding = Finding::problem(PART, message).with_path(file.path());
    report(finding.with_hint(hint))
}

/// A state file comes back by itself when it is needed, so its absence is no problem.
fn check_state(checkup: &Checkup<'_>, file: &KeptFile) -> Result<()> {
    if file.may_have_lost() {
        file.former().expire(checkup.now)?;
    }
    if checkup.recovers {
        checkup.store.put_back_state(file)?;
    }
    Ok(())
}

fn recover(
    checkup: &Checkup<'_>,
    file: &KeptFile,
    format: &Format,
    report: Report<'_>,
) -> Result<()> {
    let store = checkup.store;
    let mut path = file.path();
    let restored = if matches!(file.role(), Role::Pins | Role::Journal) {
        path = path.parent().unwrap_or(Path::new(""));
        let loss: JobLoss = store.recover_job(path, Scope::Everything)?;
        loss.describe()
    } else {
        let count = store.recover_lines(file, format.split, Scope::Everything)?;
        (count > 0).then(|| text::count(count, format.noun))
    };
    // Another process may have been quicker.
    let Some(restored) = restored else {
        return Ok(());
    };
    let message = format!("restored {restored} to {}", store.label_of(path));
    report(Finding::repaired(PART, message).with_path(path))
}
