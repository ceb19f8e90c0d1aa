//! Checks of the settings, the provider, the watched repositories and the commit notes. No model is
//! asked.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::config::{Config, Knowledge};
use crate::error::Result;
use crate::git::Repository;
use crate::knowledge::provider::Model;
use crate::knowledge::{self, FoundNotes, NoteQuery};
use crate::text;

pub const PART: &str = "knowledge";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let settings = match Config::load(checkup.env) {
        Ok(config) => config.knowledge,
        Err(error) => return report(Finding::from_error("settings", &error)),
    };
    if let Err(error) = Model::chosen(&settings, checkup.env) {
        report(Finding::from_error(PART, &error))?;
    }
    check_watched(&settings, report)?;
    check_commit_notes(checkup, &settings, report)
}

fn check_watched(settings: &Knowledge, report: Report<'_>) -> Result<()> {
    for top in &settings.watched {
        if Repository::open(top).is_ok() {
            continue;
        }
        let message = format!(
            "{} is watched, but is no longer a git repository",
            top.display()
        );
        let finding = Finding::info(PART, message).with_path(top);
        report(finding.with_hint("unwatch it in the settings of `ctxlog view`"))?;
    }
    Ok(())
}

fn check_commit_notes(
    checkup: &Checkup<'_>,
    settings: &Knowledge,
    report: Report<'_>,
) -> Result<()> {
    let repository = Repository::discover(checkup.env.cwd()?);
    let FoundNotes { notes, problems } = knowledge::find(
        checkup.store,
        repository.as_ref(),
        settings,
        &NoteQuery::default(),
        checkup.env,
    )?;
    for reason in problems {
        report(Finding::problem(PART, reason).with_hint("fix that file or delete it"))?;
    }
    let count = text::count(notes.len() as u64, "note");
    let message = format!("{count}; the provider is {}", settings.provider);
    report(Finding::ok(PART, message))
}
