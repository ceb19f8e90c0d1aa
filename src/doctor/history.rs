//! git, the index of history, and the digest at the repository's top if there is one.

use super::{Finding, Level, Report};
use crate::env::Env;
use crate::error::Result;
use crate::git::Repository;
use crate::history::logbook::annotations::{self, Annotations};
use crate::history::logbook::artifacts;
use crate::history::logbook::doctor::{self, Verdict};
use crate::history::query::active_reverts;
use crate::store::Store;
use crate::text;

const PART: &str = "history";

pub fn check(store: &Store, env: &Env, report: Report<'_>) -> Result<()> {
    let note = |message: String| Finding::new(Level::Note, PART, message);
    let Some(repository) = Repository::discover(env.cwd()?) else {
        return report(note(
            "this folder is not in a git repository, so there is no history and no sync".to_owned(),
        ));
    };
    repository.check_usable()?;
    let Some(head) = repository.head_commit()? else {
        return report(note("this branch has no commits yet".to_owned()));
    };
    report(match active_reverts::cached(store, &repository, env) {
        Some(cached) => {
            let reverts = text::count(cached.reverts.len() as u64, "standing revert");
            let reach = if cached.head == head {
                "is current"
            } else {
                "is behind HEAD, and catches up at its next use"
            };
            Finding::new(
                Level::Ok,
                PART,
                format!("the index {reach}; it has {reverts}"),
            )
        }
        None => note("there is no index, so hooks tell no reverts".to_owned())
            .with_hint("`ctxlog brief` builds it"),
    })?;
    if !repository.shallow_boundary().is_empty() {
        report(
            note("this clone is shallow, so older history is missing".to_owned())
                .with_hint("`git fetch --unshallow` brings it"),
        )?;
    }
    let malformed = Annotations::load(&repository)?.malformed as u64;
    if !repository.top.join(artifacts::EVENTS).exists()
        || !repository.top.join(artifacts::DIGEST).exists()
    {
        let flaw = (malformed > 0).then(|| {
            format!(
                "{} has {}",
                annotations::FILE,
                text::count(malformed, "malformed row")
            )
        });
        return flaw.map(note).map_or(Ok(()), report);
    }
    // Every commit makes the digest stale and no other part reads it, so only `history doctor` fails on that.
    let mut flaws = doctor::check(&repository, env)?
        .into_iter()
        .filter(|check| check.verdict != Verdict::Pass);
    flaws.try_for_each(|check| report(note(format!("{}: {}", check.name, check.message))))
}
