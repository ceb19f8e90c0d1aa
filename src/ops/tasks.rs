//! Tasks: adding them, claiming and finishing them, and seeing how far they are.

use std::fs;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::Reporter;
use super::shards::{self, POLL_INTERVAL};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::hosts;
use crate::job::SessionId;
use crate::shard::Shard;
use crate::store::losses::Purpose;
use crate::task::{
    Board, Change, Claim, DEFAULT_LEASE, Moment, NewTasks, Op, Status, Tally, Task, TaskId, Tasks,
    Worker,
};
use crate::text::{self, decode};

pub struct AddRequest<'a> {
    pub shard: &'a str,
    pub texts: &'a [String],
    pub needs: &'a [String],
    pub agent: Option<&'a str>,
}

pub struct ClaimRequest<'a> {
    pub shard: &'a str,
    /// Without one, the oldest open task is taken.
    pub id: Option<&'a str>,
    pub agent: Option<&'a str>,
    pub lease: Option<Duration>,
    /// Whether to wait for as long as others' work or leases may free a task.
    pub waits: bool,
}

pub struct ChangeRequest<'a> {
    pub shard: &'a str,
    pub id: &'a str,
    pub change: Change,
    pub agent: Option<&'a str>,
    /// The result, or the reason.
    pub msg: &'a str,
}

/// The caller, who is `agent`, else `CTXLOG_AGENT`, else has no name.
fn worker(context: &Context<'_>, agent: Option<&str>) -> Worker {
    let from_env = context.env.agent().unwrap_or_default();
    let from_env = decode::lossy(from_env.as_encoded_bytes());
    let name = agent.filter(|name| !name.is_empty()).unwrap_or(&from_env);
    let sessions = SessionId::all_in(context.env);
    let mut sessions: Vec<&str> = sessions.iter().map(SessionId::as_str).collect();
    sessions.extend(hosts::subagent_ids(context.env));
    Worker::new(Some(name), &sessions)
}

/// Returns the ids, in the order of the texts.
pub fn add(
    context: &Context<'_>,
    request: &AddRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<Vec<TaskId>> {
    let shard = shards::open(context, request.shard, Purpose::Write, reporter)?;
    let worker = worker(context, request.agent);
    Tasks::new(&shard, &Moment::now).add(&NewTasks {
        texts: request.texts,
        needs: request.needs,
        agent: worker.given_name().unwrap_or_default(),
    })
}

pub fn claim(
    context: &Context<'_>,
    request: &ClaimRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<Claim> {
    let shard = shards::open(context, request.shard, Purpose::Write, reporter)?;
    let tasks = Tasks::new(&shard, &Moment::now);
    let worker = worker(context, request.agent);
    let lease = request.lease.unwrap_or(DEFAULT_LEASE);
    loop {
        let seen = FileState::of(&shard);
        let claim = match tasks.claim(request.id, &worker, lease) {
            // A busy lock is no failure to someone who waits anyway.
            Err(error) if request.waits && error.kind() == ErrorKind::Busy => {
                thread::sleep(POLL_INTERVAL);
                continue;
            }
            outcome => outcome?,
        };
        match claim {
            Claim::Refused {
                next_lapse: Some(next_lapse),
                ..
            } if request.waits => wait_for_change(&shard, seen, Some(next_lapse), None),
            claim => return Ok(claim),
        }
    }
}

/// Finishes, fails, releases or renews a task, and returns the status to show.
pub fn change(
    context: &Context<'_>,
    request: &ChangeRequest<'_>,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let shard = shards::open(context, request.shard, Purpose::Write, reporter)?;
    let worker = worker(context, request.agent);
    let tasks = Tasks::new(&shard, &Moment::now);
    let changed = tasks.apply(request.id, request.change, &worker, request.msg)?;
    let task = format!("{} ({})", changed.task.id, changed.task.label());
    Ok(match changed.op {
        _ if changed.is_repeat => format!("ok: task {task} was {} already", changed.task.status),
        Op::Done => format!("ok: task {task} is done"),
        Op::Fail => format!("ok: task {task} is marked as failed"),
        op => format!("ok: {} task {task}", op.verb()),
    })
}

/// Visits the tasks, the oldest first, and returns the tally of all, whatever `status` is.
pub fn list<R: Reporter>(
    context: &Context<'_>,
    name: &str,
    status: Option<Status>,
    reporter: &mut R,
    mut visit: impl FnMut(&mut R, Task) -> Result<()>,
) -> Result<Tally> {
    let shard = shards::open(context, name, Purpose::Read, reporter)?;
    warn_of_damage(&shard, reporter)?;
    let tally = Board::read(&shard, Moment::now, |board| {
        board.visit(status, usize::MAX, &mut |task| visit(reporter, task))?;
        board.tally()
    })?;
    Ok(tally.unwrap_or_default())
}

/// Waits until all tasks are done, and returns their tally. Any other end is an error.
pub fn wait(
    context: &Context<'_>,
    name: &str,
    timeout: Option<Duration>,
    reporter: &mut impl Reporter,
) -> Result<Tally> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let shard = shards::open(context, name, Purpose::Read, reporter)?;
    warn_of_damage(&shard, reporter)?;
    loop {
        let seen = FileState::of(&shard);
        let tally = Board::read(&shard, Moment::now, |board| board.tally())?.unwrap_or_default();
        if tally.total() == 0 {
            // To exit 0 here would pass a mistyped name off as finished work.
            let add = shard.command("task add", "TEXT");
            return Err(Error::not_found(format!("{} has no tasks", shard.label()))
                .with_flag_hint(format!("`{add}` adds one")));
        }
        if tally.done == tally.total() {
            return Ok(tally);
        }
        if tally.open + tally.claimed == 0 {
            return Err(stuck(&shard, &tally));
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            let timeout = timeout.unwrap_or_default();
            return Err(Error::new(format!(
                "timed out after {timeout:?} with {tally}"
            )));
        }
        wait_for_change(&shard, seen, tally.next_lapse, deadline);
    }
}

/// A damaged line may have been a task's, which the tally would then silently lack.
fn warn_of_damage(shard: &Shard<'_>, reporter: &mut impl Reporter) -> Result<()> {
    let mut damaged_lines = 0;
    shard.summary(&mut |_| {
        damaged_lines += 1;
        Ok(())
    })?;
    if damaged_lines > 0 {
        reporter.warn(format!(
            "{} has {}, so a task or a change to one may be missing; `ctxlog doctor` says where",
            shard.label(),
            text::count(damaged_lines, "damaged line")
        ));
    }
    Ok(())
}

fn stuck(shard: &Shard<'_>, tally: &Tally) -> Error {
    let list = shard.command("task list", "--status failed");
    let release = shard.command("task release", "ID");
    Error::new(format!(
        "the remaining tasks have failed or are blocked: {tally}"
    ))
    .with_flag_hint(format!(
        "`{list}` says why they failed, and `{release}` reopens a failed task"
    ))
}

/// Enough to see that a shard has changed, with no lock taken. It is `None` if there is no file.
#[derive(Clone, Copy, PartialEq)]
struct FileState {
    len: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    fn of(shard: &Shard<'_>) -> Option<Self> {
        let metadata = fs::metadata(shard.path()).ok()?;
        Some(Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}

/// Sleeps until the shard is no longer as it was `seen`, a lease ends, or the time is up.
fn wait_for_change(
    shard: &Shard<'_>,
    seen: Option<FileState>,
    next_lapse: Option<Moment>,
    deadline: Option<Instant>,
) {
    loop {
        thread::sleep(POLL_INTERVAL);
        if FileState::of(shard) != seen
            || next_lapse.is_some_and(|lapse| lapse <= Moment::now())
            || deadline.is_some_and(|deadline| deadline <= Instant::now())
        {
            return;
        }
    }
}
