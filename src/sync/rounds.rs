//! A whole sync: rounds of fetching, receiving and sending, until a push is accepted.
//!
//! Invariant: one sync at a time runs in a store. Between clones there is no lock but the remote's
//! ref, which accepts only a commit that is made on top of its present one.

use std::mem;
use std::thread;
use std::time::{Duration, Instant};

use super::changeset::EntryKey;
use super::context::{Mode, Sync};
use super::outbox::Outbox;
use super::random_id::RandomId;
use super::receive::receive;
use super::ref_contents::RefContents;
use super::report::{Report, Tally};
use super::send::send;
use super::settings::Settings;
use super::state::{self, State};
use super::{auto, identity, shards};
use crate::error::{Error, Result};
use crate::git::Push;
use crate::platform;
use crate::store::lock::Durability;
use crate::worklog::Worklog;

/// While the ref moves, some clone is getting through, so it is worth trying this often.
const MAX_ROUNDS: u32 = 100;
/// How often a rejected push is tried while the ref stands still. The remote may only have been
/// busy with another push, so one rejection proves little.
const MAX_REJECTIONS: u32 = 6;
/// How often a push that gets no answer is tried while the ref stands still.
const MAX_FAILURES: u32 = 3;
/// The pause after a lost round lasts at most this many rounds, and at most this long.
const MAX_PAUSE_IN_ROUNDS: u32 = 8;
const MAX_PAUSE: Duration = Duration::from_secs(5);
/// How finely the length of a pause is drawn.
const PAUSE_STEPS: u64 = 1000;

impl Sync<'_> {
    /// What would go, as far as the last sync tells. It uses no network and changes nothing.
    pub fn preview(&mut self) -> Result<Report> {
        begin(self, Mode::DryRun)?;
        if !self.has_same_target() {
            self.state.forget_log(self.store)?;
        }
        let tip = self.state.tip.clone();
        let updates = shards::update_all(self, tip.as_ref(), &RefContents::default())?;
        // Lost lines that a real sync would restore have not been received by this one.
        self.report.received = Tally::default();
        send(self, updates, &mut Outbox::new(0, EntryKey::NONE))?;
        Ok(mem::take(&mut self.report))
    }

    /// Syncs. A failure is in the report, beside what was done and what is left.
    pub fn run(mut self) -> Result<Report> {
        let _lock = self.store.lock_local(state::LOCK)?;
        begin(&mut self, Mode::Real)?;
        // Once there is a state, edits of shards leave tombstones for sync to find.
        self.state.save(self.store, Durability::Cached)?;
        self.settings.save_share(&self.repository)?;
        // A lost worklog comes back from the ref anyway, but without the endings that were unsent.
        // If the safety copy fails, `doctor` says so, and that is all that this sync can do.
        let _ = Worklog::open(self.store, &self.repository.top, self.now).restore_if_removed();

        if let Err(error) = run_rounds(&mut self) {
            return Ok(report_failure(&mut self, error));
        }
        self.warn_of_unused_allowances();
        if self.report.failures.is_empty() {
            auto::forget_failure(self.store)?;
        }
        Ok(self.report)
    }
}

/// Loads the state afresh, and starts a new report.
fn begin(sync: &mut Sync<'_>, mode: Mode) -> Result<()> {
    sync.mode = mode;
    match State::load(sync.store)? {
        Some(state) => sync.state = state,
        None => {
            sync.state = State::default();
            // The state was lost, so the shards may have the log's entries already.
            if sync.repository.has_synced() {
                sync.state.forget_log(sync.store)?;
            }
        }
    }

    let clone_id = identity::clone_id(&sync.repository, mode)?;
    // Another clone's state came here with a copy of its store, and that clone has the same lines.
    if sync.state.clone_id != RandomId::NONE && sync.state.clone_id != clone_id {
        sync.state.suspect_copies(sync.store)?;
    }
    sync.state.clone_id = clone_id;

    sync.report = Report {
        remote: sync.settings.remote.clone(),
        reference: sync.settings.reference.clone(),
        is_first: !sync.state.has_sent || !sync.has_same_target(),
        ..Report::default()
    };
    Ok(())
}

fn run_rounds(sync: &mut Sync<'_>) -> Result<()> {
    // Keys go on from round to round, because a push that seemed to fail may have arrived.
    let mut last_key = EntryKey {
        run: RandomId::generate(),
        number: 0,
    };
    let mut last_push = None;
    let mut rounds_at_this_tip = 0;
    for round in 1..=MAX_ROUNDS {
        let started = Instant::now();
        let tip = sync.remote().fetch()?;
        if tip != sync.state.tip {
            rounds_at_this_tip = 0;
        }
        rounds_at_this_tip += 1;
        match last_push {
            Some(Push::Rejected(error)) if rounds_at_this_tip > MAX_REJECTIONS => {
                return Err(explain_rejection(error, &sync.settings));
            }
            Some(Push::Failed(error)) if rounds_at_this_tip > MAX_FAILURES => return Err(error),
            _ => {}
        }

        let updates = receive(sync, tip)?;
        let mut outbox = Outbox::new(sync.state.last_changeset, last_key);
        let push = send(sync, updates, &mut outbox)?;
        if matches!(push, Push::Accepted) {
            return sync.settings.save(&sync.repository);
        }
        last_push = Some(push);
        last_key = outbox.last_key;
        thread::sleep(random_pause(round, started.elapsed()));
    }
    Err(Error::new(format!(
        "gave up after {MAX_ROUNDS} tries, because another clone pushed first each time"
    ))
    .with_hint("sync less often, or give each team a ref of its own"))
}

/// The more rounds are lost, the more clones there must be, and the further they are spread out.
fn random_pause(rounds_lost: u32, round_time: Duration) -> Duration {
    let longest = (round_time * rounds_lost.min(MAX_PAUSE_IN_ROUNDS)).min(MAX_PAUSE);
    let fraction = (platform::random() % PAUSE_STEPS) as f64 / PAUSE_STEPS as f64;
    longest.mul_f64(fraction)
}

/// Adds the likely way out to a rejection that no other clone's push explains.
fn explain_rejection(error: Error, settings: &Settings) -> Error {
    let message = error.to_string();
    if message.contains(".lock'") {
        error.with_hint("the remote's ref is locked; try again")
    } else if message.contains("non-fast-forward") || message.contains("fetch first") {
        error.with_flag_hint(
            "the remote has different addresses for pushing and fetching; name a remote \
             that has a single address with --remote",
        )
    } else if message.contains("read-only") {
        error.with_hint("ask for the right to push")
    } else if settings.branch().is_some() {
        error.with_flag_hint(
            "ask for the right to push to that branch, or choose another with --ref",
        )
    } else {
        error.with_flag_hint(
            "if this host accepts only branches, run `ctxlog sync --ref refs/heads/ctxlog` in \
             every clone; that branch then shows in lists of branches, every `git fetch` gets \
             it, and each sync can start CI unless you exclude it",
        )
    }
}

/// The report of a run that failed. A preview finds out what is left to send.
fn report_failure(sync: &mut Sync<'_>, error: Error) -> Report {
    let mut report = mem::take(&mut sync.report);
    report.failures.push(error);
    if let Ok(left) = sync.preview() {
        report.unsent = left.unsent;
        report.held = left.held;
        report.clears = left.clears;
    }
    report
}
