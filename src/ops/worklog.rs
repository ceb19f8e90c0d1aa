//! The worklog: announcing activities, leaving notables, and checking paths against both.

use std::time::{Duration, Instant};

use super::{Reporter, losses};
use crate::context::Context;
use crate::error::Result;
use crate::store::losses::Purpose;
use crate::worklog::{
    ActivityUpdate, Caller, ItemKind, Level, NewNotable, Overlap, Status, UpdatedActivity, Worklog,
    WorklogItem,
};

/// A file with more damaged lines than these needs `doctor`, which lists them all.
const MAX_DAMAGE_WARNINGS: usize = 5;

/// Listing settles what other commands and hooks had no time for, so it waits longer for git.
const LIST_GIT_TIME: Duration = Duration::from_secs(20);

/// Who is asking. What is not given is worked out from the environment and the worktree.
#[derive(Clone, Copy, Default)]
pub struct Identity<'a> {
    pub agent: Option<&'a str>,
    pub branch: Option<&'a str>,
}

/// What to say about the activity on a branch. What is `None` stays as it is.
pub struct ActivityRequest<'a> {
    pub identity: Identity<'a>,
    pub title: Option<String>,
    /// Files, folders and globs, as they were typed.
    pub paths: &'a [String],
    pub risk: Option<Level>,
    pub status: Option<Status>,
    pub ttl: Option<Duration>,
}

pub struct NotableRequest<'a> {
    pub agent: Option<&'a str>,
    pub text: String,
    /// Files, folders and globs, as they were typed.
    pub paths: &'a [String],
    pub area: Option<String>,
    pub importance: Level,
    pub ttl: Option<Duration>,
}

pub struct ListRequest {
    /// `None` lists activities and notables together.
    pub kind: Option<ItemKind>,
    /// Whether to list the archived ones in place of the live ones.
    pub archived: bool,
}

pub(super) fn open<'c>(context: &'c Context<'_>) -> Result<Worklog<'c>> {
    let store = context.store()?;
    Ok(Worklog::open(store, context.env.cwd()?, context.now))
}

/// The worklog, with a warning if it has lost records.
fn open_for<'c>(
    context: &'c Context<'_>,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<Worklog<'c>> {
    let worklog = open(context)?;
    losses::warn_of_worklog(context, &worklog, purpose, reporter)?;
    Ok(worklog)
}

impl Identity<'_> {
    fn caller(self, worklog: &Worklog<'_>, context: &Context<'_>) -> Result<Caller> {
        worklog.caller(self.agent, self.branch, context.env)
    }
}

impl ActivityRequest<'_> {
    fn into_update(self, worklog: &Worklog<'_>) -> Result<ActivityUpdate> {
        Ok(ActivityUpdate {
            title: self.title,
            paths: worklog.workspace.targets(self.paths)?,
            risk: self.risk,
            status: self.status,
            ttl: self.ttl,
        })
    }
}

pub fn start_activity(
    context: &Context<'_>,
    request: ActivityRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<UpdatedActivity> {
    let worklog = open_for(context, Purpose::Write, reporter)?;
    let caller = request.identity.caller(&worklog, context)?;
    worklog.start(&caller, request.into_update(&worklog)?)
}

pub fn update_activity(
    context: &Context<'_>,
    request: ActivityRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<UpdatedActivity> {
    let worklog = open_for(context, Purpose::Write, reporter)?;
    let caller = request.identity.caller(&worklog, context)?;
    worklog.update(&caller, request.into_update(&worklog)?)
}

pub fn end_activity(
    context: &Context<'_>,
    identity: Identity<'_>,
    status: Status,
    reporter: &mut impl Reporter,
) -> Result<UpdatedActivity> {
    let worklog = open_for(context, Purpose::Write, reporter)?;
    let caller = identity.caller(&worklog, context)?;
    worklog.end(&caller, status)
}

/// Others' live work on these paths, and the notables that apply to them.
pub fn check(
    context: &Context<'_>,
    identity: Identity<'_>,
    paths: &[String],
    reporter: &mut impl Reporter,
) -> Result<Vec<Overlap>> {
    let worklog = open_for(context, Purpose::Read, reporter)?;
    let targets = worklog.workspace.targets(paths)?;
    let caller = identity.caller(&worklog, context)?;
    let checked = worklog.check(&targets, &caller)?;
    warn_of_damage(&worklog, &checked.damaged, reporter)?;
    Ok(checked.overlaps)
}

pub fn list(
    context: &Context<'_>,
    request: &ListRequest,
    reporter: &mut impl Reporter,
) -> Result<Vec<WorklogItem>> {
    let worklog = open_for(context, Purpose::Read, reporter)?;
    let loaded = worklog.load_until(Instant::now() + LIST_GIT_TIME)?;
    warn_of_damage(&worklog, &loaded.damaged, reporter)?;
    let mut items = loaded.items;
    if request.archived {
        items = worklog.archived(items)?;
    } else {
        items.retain(WorklogItem::is_live);
    }
    if let Some(kind) = request.kind {
        items.retain(|item| item.kind == kind);
    }
    Ok(items)
}

pub fn add_notable(
    context: &Context<'_>,
    request: NotableRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<WorklogItem> {
    let worklog = open_for(context, Purpose::Write, reporter)?;
    let notable = NewNotable {
        text: request.text,
        paths: worklog.workspace.targets(request.paths)?,
        area: request.area.unwrap_or_default(),
        importance: request.importance,
        ttl: request.ttl,
    };
    let caller = worklog.caller(request.agent, None, context.env)?;
    worklog.add_notable(&caller, notable)
}

/// Archives a notable that no longer holds.
pub fn resolve_notable(
    context: &Context<'_>,
    id: &str,
    reporter: &mut impl Reporter,
) -> Result<()> {
    open_for(context, Purpose::Read, reporter)?.resolve(id)
}

fn warn_of_damage(
    worklog: &Worklog<'_>,
    damaged_lines: &[usize],
    reporter: &mut impl Reporter,
) -> Result<()> {
    for line in damaged_lines.iter().take(MAX_DAMAGE_WARNINGS) {
        reporter.warn(format!(
            "{}: line {line} is damaged, and was skipped",
            worklog.live_path()?.display()
        ));
    }
    Ok(())
}
