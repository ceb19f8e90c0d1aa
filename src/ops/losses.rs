//! Warning of what was removed or overwritten behind ctxlog's back.

use std::path::Path;

use super::Reporter;
use crate::context::Context;
use crate::error::Result;
use crate::git::Repository;
use crate::job::Job;
use crate::shard::{Shard, entry_pieces};
use crate::store::losses::Purpose;
use crate::store::{STORE_DIR, Store};
use crate::text::time::Timestamp;
use crate::text::{self, safe};
use crate::worklog::{Worklog, record_pieces};

/// A `git clean` takes all shards at once, and a warning for each would bury the output.
const MAX_SHARD_WARNINGS: usize = 5;

/// `lost` says how much, such as `3 entries`.
fn warning(store: &Store, what: &str, lost: &str) -> String {
    let recover = store.command("doctor --recover");
    let mut warning = format!(
        "{what} was removed or replaced outside ctxlog, and lacks {lost}; `{recover}` restores \
         what is missing"
    );
    // A file that has been restored would stand in the way of `git stash pop`.
    if store.repository().is_some_and(Repository::has_stash) {
        warning += " (if `git stash` took it, pop that first)";
    }
    warning
}

pub fn warn_of_shard(
    context: &Context<'_>,
    shard: &Shard<'_>,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<()> {
    for warning in warnings_of_shard(context, shard, purpose)? {
        reporter.warn(warning);
    }
    Ok(())
}

pub fn warnings_of_shard(
    context: &Context<'_>,
    shard: &Shard<'_>,
    purpose: Purpose,
) -> Result<Vec<String>> {
    let store = context.store()?;
    let mut paths = vec![shard.path().to_owned()];
    // A subfolder's store is no longer found once it is gone, and the next one up takes over.
    let passed_over = store.folders_passed_over();
    if !passed_over.is_empty() && !shard.path().exists() {
        for dir in passed_over {
            paths.push(dir.join(STORE_DIR).join(shard.name().file()));
        }
    }
    let mut warnings = Vec::new();
    for path in paths {
        if let Some(warning) = shard_warning(store, &path, purpose, context.now) {
            warnings.push(warning);
        }
    }
    Ok(warnings)
}

fn shard_warning(store: &Store, path: &Path, purpose: Purpose, now: Timestamp) -> Option<String> {
    let count = store.loss_to_tell(path, entry_pieces, purpose, now);
    if count == 0 {
        return None;
    }
    let label = store.label_of(path);
    let lost = text::count(count, "entry");
    Some(warning(store, &safe::one_line(&label), &lost))
}

/// For a command that reads every shard, and would otherwise not notice those that are gone.
pub fn warnings_of_shards(store: &Store, now: Timestamp) -> Vec<String> {
    let mut warnings = Vec::new();
    let Some(copy) = store.safety_copy() else {
        return warnings;
    };
    // A copy that we may not read is another user's.
    for shard in copy.shards().unwrap_or_default() {
        if warnings.len() == MAX_SHARD_WARNINGS {
            let doctor = store.command("doctor");
            warnings.push(format!(
                "`{doctor}` lists any other shards that lack entries"
            ));
            break;
        }
        if let Some(warning) = shard_warning(store, shard.path(), Purpose::Read, now) {
            warnings.push(warning);
        }
    }
    warnings
}

pub fn warn_of_all_shards(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<()> {
    for warning in warnings_of_shards(context.store()?, context.now) {
        reporter.warn(warning);
    }
    Ok(())
}

pub fn warn_of_job(
    context: &Context<'_>,
    job: &Job<'_>,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) {
    if let Some(lost) = job.loss_to_tell(purpose, context.now).describe() {
        let what = format!("job {}", job.name());
        reporter.warn(warning(job.store(), &what, &lost));
    }
}

/// For a list of jobs, which lacks those that are gone.
pub fn warn_of_lost_jobs(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<()> {
    let store = context.store()?;
    let count = store.lost_jobs()?.len() as u64;
    if count > 0 {
        let lost = text::count(count, "job");
        reporter.warn(warning(store, "the folder of jobs", &lost));
    }
    Ok(())
}

pub fn warn_of_worklog(
    context: &Context<'_>,
    worklog: &Worklog<'_>,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<()> {
    let store = context.store()?;
    let count = store.loss_to_tell(&worklog.live_path()?, record_pieces, purpose, context.now);
    if count > 0 {
        let lost = format!(
            "{} of activities and notables",
            text::count(count, "record")
        );
        reporter.warn(warning(store, "the worklog", &lost));
    }
    Ok(())
}
