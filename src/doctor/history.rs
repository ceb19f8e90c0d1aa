//! Checks of git, of history's index, and of the digest at the repository's top if there is one.

use super::checkup::Checkup;
use super::finding::{Finding, Report};
use crate::error::Result;
use crate::git::{Oid, Repository};
use crate::history::annotations::{self, Annotations};
use crate::history::logbook::artifacts;
use crate::history::logbook::doctor::{self, Verdict};
use crate::history::query::active_reverts;
use crate::text;

pub const PART: &str = "history";

pub fn check(checkup: &Checkup<'_>, report: Report<'_>) -> Result<()> {
    let Some(repository) = Repository::discover(checkup.env.cwd()?) else {
        let message = "this folder is not in a git repository, so there is no history and no sync";
        return report(Finding::info(PART, message));
    };
    repository.check_usable()?;
    let Some(head) = repository.head_commit()? else {
        return report(Finding::info(PART, "this branch has no commits yet"));
    };
    report(describe_index(checkup, &repository, &head))?;
    if !repository.shallow_boundary().is_empty() {
        let shallow = Finding::info(PART, "this clone is shallow, so older history is missing");
        report(shallow.with_hint("`git fetch --unshallow` fetches the missing commits"))?;
    }
    check_logbook_files(checkup, &repository, report)
}

fn describe_index(checkup: &Checkup<'_>, repository: &Repository, head: &Oid) -> Finding {
    let Some(cached) = active_reverts::cached(checkup.store, repository, checkup.env) else {
        return Finding::info(
            PART,
            "there is no index yet, so hooks cannot warn of reverted changes",
        )
        .with_hint("run `ctxlog brief` to build it, or start an agent session");
    };
    let freshness = if cached.is_unfinished {
        "lacks older commits, which the next sessions add"
    } else if cached.head == *head {
        "is current"
    } else {
        "is behind HEAD, and catches up at its next use"
    };
    let reverts = text::count(cached.reverts.len() as u64, "standing revert");
    Finding::ok(PART, format!("the index {freshness}; it has {reverts}"))
}

fn check_logbook_files(
    checkup: &Checkup<'_>,
    repository: &Repository,
    report: Report<'_>,
) -> Result<()> {
    let malformed = Annotations::load(repository)?.malformed;
    let has_digest = repository.top.join(artifacts::EVENTS).exists()
        && repository.top.join(artifacts::DIGEST).exists();
    if has_digest {
        // Every commit makes the digest stale, and no other part reads it. So its flaws are no
        // problem here, and only `history doctor` fails on them.
        for check in doctor::check(repository, checkup.env)? {
            if check.verdict != Verdict::Pass {
                let message = format!("{}: {}", check.name, check.message);
                report(Finding::info(PART, message))?;
            }
        }
    } else if malformed > 0 {
        let rows = text::count(malformed as u64, "malformed row");
        let message = format!("{} has {rows}", annotations::FILE);
        report(Finding::info(PART, message))?;
    }
    Ok(())
}
