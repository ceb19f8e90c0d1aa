//! Warning of what was removed or overwritten behind ctxlog's back.

use std::path::Path;

use super::Reporter;
use crate::context::Context;
use crate::error::Result;
use crate::job::Job;
use crate::shard::{Shard, entry_pieces};
use crate::store::losses::Purpose;
use crate::store::{STORE_DIR, Store};
use crate::text::{self, safe};
use crate::worklog::{Worklog, record_pieces};

/// A `git clean` takes all shards at once, and a warning for each would bury the output.
const MAX_SHARD_WARNINGS: u64 = 5;

/// `lost` says how much, such as `3 entries`.
fn warning(store: &Store, what: &str, lost: &str) -> String {
    format!(
        "{what} was removed or replaced outside ctxlog, and lacks {lost}; `{}` restores what is \
         missing",
        store.command("doctor --recover")
    )
}

pub fn warn_of_shard(
    context: &Context<'_>,
    shard: &Shard<'_>,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<()> {
    let store = context.store()?;
    let count = store.loss_to_tell(shard.path(), entry_pieces, purpose, context.now);
    if count > 0 {
        reporter.warn(warning(store, shard.label(), &text::count(count, "entry")));
    }
    // A subfolder's store is no longer found once it is gone, and the next one up takes over.
    let passed_over = store.folders_passed_over();
    if !passed_over.is_empty() && !shard.path().exists() {
        for dir in passed_over {
            let path = dir.join(STORE_DIR).join(shard.name().file());
            warn_of_shard_file(context, &path, purpose, reporter)?;
        }
    }
    Ok(())
}

/// Returns whether there was a loss.
fn warn_of_shard_file(
    context: &Context<'_>,
    path: &Path,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<bool> {
    let store = context.store()?;
    let count = store.loss_to_tell(path, entry_pieces, purpose, context.now);
    if count > 0 {
        let label = store.label_of(path);
        let lost = text::count(count, "entry");
        reporter.warn(warning(store, &safe::one_line(&label), &lost));
    }
    Ok(count > 0)
}

/// For a command that reads every shard, and would otherwise not notice those that are gone.
pub fn warn_of_all_shards(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<()> {
    let store = context.store()?;
    let Some(copy) = store.safety_copy() else {
        return Ok(());
    };
    let mut warnings = 0;
    // A copy that we may not read is another user's.
    for shard in copy.shards().unwrap_or_default() {
        if warnings == MAX_SHARD_WARNINGS {
            let doctor = store.command("doctor");
            reporter.warn(format!(
                "`{doctor}` lists any other shards that lack entries"
            ));
            break;
        }
        if warn_of_shard_file(context, shard.path(), Purpose::Read, reporter)? {
            warnings += 1;
        }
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
