//! Writing shards, and reading them in the order of their lines.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Reporter, losses};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::job::SessionId;
use crate::shard::{
    Damage, Entry, EntryFilter, EntryId, EntrySelector, LineRange, Shard, ShardLine, ShardName,
    ShardSummary, UpdatedEntry,
};
use crate::store::Store;
use crate::store::lock::Durability;
use crate::store::losses::Purpose;
use crate::text;

/// How many entries a read gives, unless it says how many or from where.
const DEFAULT_LAST_ENTRIES: u64 = 10;

/// How often to look for new entries. A look costs one `stat`, and nobody notices the delay.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Receives the lines of shards as they are read, since a shard may be larger than memory.
pub trait ShardVisitor: Reporter {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()>;

    /// No more lines of this shard will come for now, whether or not the read succeeded.
    fn end_of_shard(&mut self, _shard: &Shard<'_>) {}
}

pub struct NewEntry<'a> {
    pub shard: &'a str,
    pub agent: &'a str,
    pub msg: &'a str,
    pub tags: Vec<String>,
    pub files: Vec<String>,
    pub durability: Durability,
}

pub struct Appended<'c> {
    pub shard: Shard<'c>,
    pub id: EntryId,
}

pub struct Updated<'c> {
    pub shard: Shard<'c>,
    pub line: u64,
    /// An id is a hash of the line, so an update changes it.
    pub id: EntryId,
}

/// Which entries of a shard to read.
#[derive(Default)]
pub struct ReadRequest {
    pub range: LineRange,
    pub filter: EntryFilter,
}

pub struct WaitRequest {
    /// How many entries must pass the filter. Those that are there already count.
    pub count: u64,
    pub after: u64,
    pub filter: EntryFilter,
    pub timeout: Duration,
}

/// The shard that the user named, with a warning if it has lost entries or lies in a worktree.
pub fn open<'c>(
    context: &'c Context<'_>,
    name: &str,
    purpose: Purpose,
    reporter: &mut impl Reporter,
) -> Result<Shard<'c>> {
    let store = context.store()?;
    let shard = store.shard(name)?;
    if reporter.wants_warnings() {
        warn_of_strays(store, &shard.strays(), reporter);
        losses::warn_of_shard(context, &shard, purpose, reporter)?;
    }
    // Only a later wake-up would miss this, so it is no reason to fail.
    let _ = record_use(context, &shard, purpose);
    Ok(shard)
}

/// Lets the wake-ups of the host's session show the shard, if hooks serve that session.
fn record_use(context: &Context<'_>, shard: &Shard<'_>, purpose: Purpose) -> Result<()> {
    let store = context.store()?;
    for id in SessionId::all_in(context.env) {
        if store.is_hooked(&id) && (purpose == Purpose::Write || shard.path().exists()) {
            let job = match context.env.job().and_then(OsStr::to_str) {
                Some(name) => name.parse()?,
                None => store.session_job_name(&id),
            };
            store.add_used_shard(&job, shard.name())?;
        }
    }
    Ok(())
}

fn warn_of_strays(store: &Store, strays: &[PathBuf], reporter: &mut impl Reporter) {
    for stray in strays {
        reporter.warn(format!(
            "{} is not used: all worktrees share the store in {}; move its lines there",
            stray.display(),
            store.root().display()
        ));
    }
}

/// What to say of a line that is no entry.
pub fn damage_warning(shard: &Shard<'_>, line: u64, damage: &Damage) -> String {
    format!("skipped line {line} of {}: {damage}", shard.label())
}

pub fn append<'c>(
    context: &'c Context<'_>,
    new: NewEntry<'_>,
    reporter: &mut impl Reporter,
) -> Result<Appended<'c>> {
    let shard = open(context, new.shard, Purpose::Write, reporter)?;
    let entry = Entry {
        ts: context.now,
        agent: new.agent.into(),
        msg: new.msg.into(),
        tags: new.tags,
        files: new.files,
        other: Vec::new(),
    };
    let id = shard.append(&entry, new.durability)?;
    Ok(Appended { shard, id })
}

/// Replaces the message of one entry.
pub fn update<'c>(
    context: &'c Context<'_>,
    name: &str,
    target: EntrySelector,
    msg: &str,
    reporter: &mut impl Reporter,
) -> Result<Updated<'c>> {
    let shard = open(context, name, Purpose::Write, reporter)?;
    let UpdatedEntry { line, id } = shard.update(target, msg, context.now)?;
    Ok(Updated { shard, line, id })
}

/// Removes one line, and returns the status to show.
pub fn delete(
    context: &Context<'_>,
    name: &str,
    target: EntrySelector,
    reporter: &mut impl Reporter,
) -> Result<String> {
    let shard = open(context, name, Purpose::Write, reporter)?;
    let line = shard.delete(target)?;
    Ok(format!("ok: deleted line {line} from {}", shard.label()))
}

/// Removes a whole shard, and returns the status to show.
pub fn clear(context: &Context<'_>, name: &str, reporter: &mut impl Reporter) -> Result<String> {
    // What the shard has lost goes too, so that is not worth a warning.
    let store = context.store()?;
    let shard = store.shard(name)?;
    warn_of_strays(store, &shard.strays(), reporter);
    shard.clear()?;
    Ok(format!("ok: cleared {}", shard.label()))
}

/// The lines that a read covers. Whoever reads on from a line wants all that follows it.
pub fn range_to_read(after: Option<u64>, last: Option<u64>) -> LineRange {
    match after {
        Some(after) => LineRange { after, last },
        None => LineRange {
            after: 0,
            last: Some(last.unwrap_or(DEFAULT_LAST_ENTRIES)),
        },
    }
}

pub fn read(
    context: &Context<'_>,
    name: &str,
    request: &ReadRequest,
    visitor: &mut impl ShardVisitor,
) -> Result<()> {
    let shard = open(context, name, Purpose::Read, visitor)?;
    if visitor.wants_warnings() {
        warn_of_strays(context.store()?, &shard.stranded_namesakes(), visitor);
    }
    read_shard(&shard, request, visitor)
}

/// Reads every shard, in the order of their names.
pub fn read_all(
    context: &Context<'_>,
    request: &ReadRequest,
    visitor: &mut impl ShardVisitor,
) -> Result<()> {
    let store = context.store()?;
    let names = all_names(context, visitor)?;
    visit_shards(store, &names, visitor, |shard, visitor| {
        read_shard(shard, request, visitor)
    })
}

fn read_shard(
    shard: &Shard<'_>,
    request: &ReadRequest,
    visitor: &mut impl ShardVisitor,
) -> Result<()> {
    let outcome = shard.read(request.range, &request.filter, &mut |line| {
        visitor.visit(shard, line)
    });
    visitor.end_of_shard(shard);
    outcome
}

/// Reads a shard, and goes on with the entries that are added to it until `pause` breaks.
///
/// `pause` is called whenever there is nothing new, and does the waiting.
pub fn follow<V: ShardVisitor>(
    context: &Context<'_>,
    name: &str,
    request: &ReadRequest,
    visitor: &mut V,
    pause: fn(&mut V) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let shard = open(context, name, Purpose::Read, visitor)?;
    // Both callbacks need the visitor, and they never run at the same time.
    let visitor = RefCell::new(visitor);
    let outcome = shard.follow(
        request.range,
        &request.filter,
        &mut |line| visitor.borrow_mut().visit(&shard, line),
        &mut || {
            let mut visitor = visitor.borrow_mut();
            visitor.end_of_shard(&shard);
            pause(&mut visitor)
        },
    );
    visitor.into_inner().end_of_shard(&shard);
    outcome
}

/// Waits until enough entries pass the filter, and visits them. Running out of time is an error.
pub fn wait(
    context: &Context<'_>,
    name: &str,
    request: &WaitRequest,
    visitor: &mut impl ShardVisitor,
) -> Result<()> {
    let start = Instant::now();
    let shard = open(context, name, Purpose::Read, visitor)?;
    let outcome = shard.wait(
        request.count,
        request.after,
        &request.filter,
        &mut |line| visitor.visit(&shard, line),
        &mut || Ok(pause_within(request.timeout, start)),
    );
    visitor.end_of_shard(&shard);
    let found = outcome?;
    if found < request.count {
        return Err(Error::new(format!(
            "timed out after {:?} with {found} of {} in {}",
            request.timeout,
            text::count(request.count, "matching entry"),
            shard.label()
        )));
    }
    Ok(())
}

fn pause_within(timeout: Duration, start: Instant) -> ControlFlow<()> {
    let left = timeout.saturating_sub(start.elapsed());
    if left.is_zero() {
        return ControlFlow::Break(());
    }
    std::thread::sleep(left.min(POLL_INTERVAL));
    ControlFlow::Continue(())
}

/// Counts the entries of every shard. The visitor is given only the damaged lines.
pub fn list<V: ShardVisitor>(
    context: &Context<'_>,
    visitor: &mut V,
    mut take_row: impl FnMut(&mut V, ShardSummary) -> Result<()>,
) -> Result<()> {
    let store = context.store()?;
    let names = all_names(context, visitor)?;
    visit_shards(store, &names, visitor, |shard, visitor| {
        let outcome = shard.summary(&mut |line| visitor.visit(shard, line));
        visitor.end_of_shard(shard);
        // Another process may have cleared the shard since it was listed.
        let Some(summary) = outcome? else {
            return Ok(());
        };
        take_row(visitor, summary)
    })
}

fn all_names(context: &Context<'_>, reporter: &mut impl Reporter) -> Result<Vec<ShardName>> {
    let store = context.store()?;
    warn_of_strays(store, &store.stray_shards(), reporter);
    losses::warn_of_all_shards(context, reporter)?;
    store.shard_names()
}

/// Goes through shards. One that fails is reported, so that it cannot hide the others.
pub(super) fn visit_shards<R: Reporter>(
    store: &Store,
    names: &[ShardName],
    reporter: &mut R,
    mut visit: impl FnMut(&Shard<'_>, &mut R) -> Result<()>,
) -> Result<()> {
    for name in names {
        // A name's display form has escapes, and would name another file.
        let outcome = store
            .shard(name.as_str())
            .and_then(|shard| visit(&shard, reporter));
        reporter.carry_on(outcome)?;
    }
    Ok(())
}
