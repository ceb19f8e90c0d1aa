//! `sync`: one journal and worklog across clones, through one ref on a git remote.
//!
//! The ref only ever moves forward, so its parcels are one log that all clones see in one order. A round fetches, takes
//! in what is new, and pushes what the log lacks on top of it; if another clone was quicker, there is another round.
//!
//! Invariants: no shard is locked while git is on the network. Before a step that a kill could leave half done, the
//! state says that it may have happened, so that the next run looks instead of repeating it.

mod changeset;
mod identity;
mod notes;
mod outbox;
mod ref_contents;
mod replay;
mod report;
mod settings;
mod shards;
mod state;
mod worklog;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

pub use report::{Report, Tally};
pub use settings::{Choices, Share};

use self::outbox::Outbox;
use self::ref_contents::{self as tree, Contents};
use self::report::Item;
use self::settings::Settings;
use self::shards::file::Updated;
use self::state::{State, Tag};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{FileUpdate, Identity, Oid, Push, Remote, Repository};
use crate::paths;
use crate::platform;
use crate::shard::ShardName;
use crate::store::Store;
use crate::store::lock::Durability;
use crate::text::time::Timestamp;
use crate::worklog::shared::ENDED;

const MAX_ROUNDS: u32 = 100;
/// How often a push is tried while the remote's ref stands still: if it is rejected, and if it gets no answer.
const MAX_REJECTIONS: u32 = 6;
const MAX_FAILURES: u32 = 3;
const MAX_PAUSE: Duration = Duration::from_secs(5);
const RUNS_KEPT: usize = 64;

/// What the user has agreed to.
#[derive(Default)]
pub struct Consent {
    /// Whether git may ask for a password.
    pub may_prompt: bool,
    /// Whether every clear may spread, or else which.
    pub all: bool,
    pub clears: Vec<ShardName>,
    /// Whether to take back the clears that have not spread.
    pub restores: bool,
    /// The ids of what may go although it looks like it holds a secret.
    pub allowed: Vec<String>,
}

pub struct Sync<'a> {
    store: &'a Store,
    env: &'a Env,
    repository: Repository,
    settings: Settings,
    now: Timestamp,
    pub consent: Consent,
    /// Those of the allowed ids that named something.
    let_through: Vec<String>,
    is_dry: bool,
    state: State,
    report: Report,
    identity: OnceCell<Result<Identity>>,
}

/// With their endings.
fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', bytes)
        .map(|at| at + 1)
        .chain([bytes.len()]);
    ends.map(move |end| &bytes[std::mem::replace(&mut start, end)..end])
        .filter(|line| !line.is_empty())
}

fn ending_of(file: &[u8]) -> &'static [u8] {
    if file.ends_with(b"\r\n") {
        b"\r\n"
    } else {
        b"\n"
    }
}

/// The repository's own store, which is the only one that is synced. `chosen` is the store that commands use here.
pub fn store_for(chosen: &Store, env: &Env) -> Result<(Store, Repository)> {
    let repository = Repository::discover(env.cwd()?).ok_or_else(|| {
        Error::new("there is no git repository here")
            .with_hint("sync works in a clone that has a remote")
    })?;
    let own = Store::around(&repository.top, None)?;
    if paths::resolve(chosen.local().store_dir())? != paths::resolve(own.root())? {
        return Err(Error::new(format!(
            "only the repository's own store is synced, and {} is another",
            chosen.root().display()
        ))
        .with_hint("leave out -global and --dir, and unset CTXLOG_DIR"));
    }
    Ok((own, repository))
}

/// The remote and ref of the last sync that finished, and when that was.
pub fn last(store: &Store) -> Result<Option<(String, Timestamp)>> {
    Ok(State::load(store)?.and_then(|state| Some((state.target, state.finished?))))
}

impl<'a> Sync<'a> {
    pub fn new(
        store: &'a Store,
        repository: Repository,
        env: &'a Env,
        now: Timestamp,
        choices: Choices,
    ) -> Result<Self> {
        let settings = Settings::of(&repository, choices)?;
        let (consent, let_through, state, report, identity) = Default::default();
        Ok(Self {
            store,
            env,
            repository,
            settings,
            now,
            consent,
            let_through,
            is_dry: true,
            state,
            report,
            identity,
        })
    }

    /// What would go, as far as the last sync tells. It uses no network and changes nothing.
    pub fn preview(&mut self) -> Result<Report> {
        self.begin(true)?;
        if self.report.is_first && self.state.target != self.settings.target() {
            self.state.start_over(self.store)?;
        }
        let tip = self.state.tip.clone();
        let updates = self.update_shards(tip.as_ref(), &Contents::default())?;
        self.report.received = Tally::default();
        self.send(updates, &mut Outbox::new(0, Tag::default()))?;
        Ok(std::mem::take(&mut self.report))
    }

    /// A failure is in the report, beside what was done and what is left.
    pub fn run(mut self) -> Result<Report> {
        let _alone = self.store.lock_local(state::LOCK)?;
        self.begin(false)?;
        self.state.save(self.store, Durability::Cached)?;
        self.settings.remember_share(&self.repository)?;
        let outcome = self.exchange();
        for id in self
            .consent
            .allowed
            .iter()
            .filter(|id| outcome.is_ok() && !self.let_through.contains(id))
        {
            self.report
                .warn(format!("--allow {id:?} names nothing that is held back"));
        }
        let mut report = std::mem::take(&mut self.report);
        if let Err(error) = outcome {
            report.failures.push(error);
            if let Ok(left) = self.preview() {
                (report.unsent, report.held, report.clears) = (left.unsent, left.held, left.clears);
            }
        }
        Ok(report)
    }

    fn begin(&mut self, is_dry: bool) -> Result<()> {
        self.is_dry = is_dry;
        match State::load(self.store)? {
            Some(state) => self.state = state,
            None => {
                self.state = State::default();
                if self.repository.has_synced() {
                    self.state.start_over(self.store)?;
                }
            }
        }
        let clone = identity::of(&self.repository, is_dry)?;
        if ![clone, Tag::default()].contains(&self.state.clone) {
            self.state.suspect_copies(self.store)?;
        }
        self.state.clone = clone;
        self.report = Report::default();
        (self.report.remote, self.report.reference) = (
            self.settings.remote.clone(),
            self.settings.reference.clone(),
        );
        self.report.is_first = !self.state.has_sent || self.state.target != self.settings.target();
        Ok(())
    }

    fn remote(&self) -> Remote<'_> {
        let Settings {
            remote, reference, ..
        } = &self.settings;
        Remote {
            repository: &self.repository,
            name: remote,
            reference,
            may_prompt: self.consent.may_prompt,
        }
    }

    fn exchange(&mut self) -> Result<()> {
        let (run, mut keys, mut stalls, mut refused) = (Tag::new(), 0, 0, None);
        for round in 1..=MAX_ROUNDS {
            let start = Instant::now();
            let tip = self.remote().fetch()?;
            stalls = if tip == self.state.tip { stalls + 1 } else { 1 };
            match refused.take() {
                Some(Push::Rejected(error)) if stalls > MAX_REJECTIONS => {
                    return Err(self.explain(error));
                }
                Some(Push::Failed(error)) if stalls > MAX_FAILURES => return Err(error),
                _ => {}
            }
            let updates = self.receive(tip)?;
            let mut outbox = Outbox::new(self.state.last, run);
            outbox.last_key.1 = keys;
            match self.send(updates, &mut outbox)? {
                Push::Accepted => return self.settings.remember(&self.repository),
                other => refused = Some(other),
            }
            keys = outbox.last_key.1;
            // The more rounds are lost, the more clones there must be to spread out.
            let longest = (start.elapsed() * round.min(8)).min(MAX_PAUSE);
            std::thread::sleep(longest.mul_f64((platform::random() % 1000) as f64 / 1000.0));
        }
        Err(
            Error::new(format!("other clones were quicker {MAX_ROUNDS} times"))
                .with_hint("sync less often, or give teams refs of their own"),
        )
    }

    fn explain(&self, error: Error) -> Error {
        let words = error.to_string();
        match self.settings.reference.starts_with("refs/heads/") {
            _ if words.contains(".lock'") => error.with_hint("the remote's ref is locked; try again"),
            _ if words.contains("non-fast-forward") || words.contains("fetch first") => {
                error.with_hint("the remote is pushed to at another address than it is fetched from; name one that has a single address with --remote")
            }
            _ if words.contains("read-only") => error.with_hint("ask for the right to push"),
            true => error.with_hint("ask for the right to push to that branch, or choose another with --ref"),
            false => error.with_hint(
                "if this host accepts only branches, run `ctxlog sync --ref refs/heads/ctxlog` in every clone; that branch \
                 then shows in lists of branches, every `git fetch` gets it, and each sync can start CI unless you exclude it",
            ),
        }
    }

    /// Takes in the remote's commit, or the absence of one.
    fn receive(&mut self, tip: Option<Oid>) -> Result<Vec<(ShardName, Updated)>> {
        self.report.failures.clear();
        let mut arrived = self.arrivals(tip.as_ref())?;
        // A ref that is not there yet may be one that the remote will refuse.
        tip.iter()
            .try_for_each(|_| self.settings.remember(&self.repository))?;
        self.state.has_sent &= self.state.target == self.settings.target();
        self.state.target = self.settings.target();
        let written = self.state.written;
        if arrived.last > written {
            self.state.written = arrived.last;
            self.state.save(self.store, Durability::Cached)?;
            self.state.written = written;
        }
        let updates = self.update_shards(tip.as_ref(), &arrived)?;
        self.state.last = self.state.last.max(arrived.last);
        (self.state.tip, self.state.written) = (tip, written.max(arrived.last));
        self.mirror_worklog(std::mem::take(&mut arrived.worklog));
        let outcomes = [self.receive_worklog(), self.receive_notes(arrived.notes)];
        self.report
            .failures
            .extend(outcomes.into_iter().filter_map(Result::err));
        Ok(updates)
    }

    /// What is new on the ref. If it is not the log that we knew, that is all of it.
    fn arrivals(&mut self, tip: Option<&Oid>) -> Result<Contents> {
        let (target, branch) = (
            self.settings.target(),
            self.settings.reference.strip_prefix("refs/heads/"),
        );
        if let Some(branch) = branch.filter(|_| tip.is_none() && self.state.target != target)
            && self.repository.refs().branch(branch)?.is_some()
        {
            return Err(Error::new(format!("{branch} is a branch of yours"))
                .with_hint("choose another ref, such as refs/heads/ctxlog"));
        }
        if tip == self.state.tip.as_ref() {
            return Ok(Contents::default());
        }
        let changes = self
            .state
            .tip
            .as_ref()
            .zip(tip)
            .and_then(|(old, new)| self.repository.tree_changes(Some(old), new).ok());
        let changes = changes.filter(|changes| tree::only_extend(changes, self.state.last));
        if let Some(tip) = tip
            && changes.as_ref().is_none_or(|changes| {
                changes
                    .iter()
                    .any(|change| change.path == tree::FORMAT_FILE)
            })
        {
            tree::check_format(&self.repository, tip, &target)?;
        }
        if changes.is_none() && self.state.tip.is_some() {
            if self.state.target == target {
                self.report.warn(format!(
                    "{target} was deleted or rewritten; what it lacks is sent again"
                ));
            }
            self.leave_log()?;
            self.state.start_over(self.store)?;
            self.state.save(self.store, Durability::Cached)?;
        }
        let all = || {
            tip.map_or(Ok(Vec::new()), |tip| {
                self.repository.tree_changes(None, tip)
            })
        };
        Contents::read(
            &self.repository,
            &changes.map_or_else(all, Ok)?,
            &mut self.report,
        )
    }

    /// Pushes all that may go, as one commit.
    fn send(&mut self, updates: Vec<(ShardName, Updated)>, outbox: &mut Outbox) -> Result<Push> {
        (self.report.held, self.report.clears) = Default::default();
        let receipts: Vec<_> = updates
            .into_iter()
            .map(|(name, updated)| self.post_shard(name, updated, outbox))
            .collect();
        let notes = self
            .post_notes(outbox)
            .map_err(|error| self.report.failures.push(error))
            .unwrap_or_default();
        let postings = self
            .post_worklog(outbox)
            .map_err(|error| self.report.failures.push(error))
            .unwrap_or_default();
        self.report.by_shard = outbox.by_shard.clone();
        if self.is_dry {
            self.report.unsent = outbox.tally;
            return Ok(Push::Accepted);
        }
        if !outbox.files.is_empty() {
            let run = outbox.last_key.0;
            self.state.runs.retain(|other| *other != run);
            self.state.runs.insert(0, run);
            self.state.runs.truncate(RUNS_KEPT);
            self.state.save(self.store, Durability::Synced)?;
            let commit = self.commit(outbox)?;
            match self.remote().push(&commit)? {
                Push::Accepted => {
                    (self.state.tip, self.state.last, self.state.has_sent) =
                        (Some(commit), outbox.last, true)
                }
                other => return Ok(other),
            }
            self.report.sent = outbox.tally;
        }
        receipts
            .iter()
            .for_each(|receipt| self.note_delivery(receipt));
        self.mirror_worklog(postings.changes);
        self.state.earlier_worklog.clear();
        self.state.notes_sent.extend(notes);
        self.state.finished = Some(self.now);
        self.state.save(self.store, Durability::Cached)?;
        receipts
            .iter()
            .try_for_each(|receipt| self.drop_erasures(receipt))?;
        self.store
            .dequeue(ENDED, postings.ended_bytes)
            .map(|()| Push::Accepted)
    }

    fn commit(&mut self, outbox: &mut Outbox) -> Result<Oid> {
        let identity = self
            .identity
            .take()
            .unwrap_or_else(|| self.repository.identity())?;
        if self.state.tip.is_none() {
            outbox.files.push(FileUpdate {
                path: tree::FORMAT_FILE.to_owned(),
                contents: Some(format!("{}\n", tree::FORMAT).into_bytes()),
            });
        }
        self.repository.commit_files(
            self.state.tip.as_ref(),
            &outbox.files,
            &identity,
            &outbox.message(),
        )
    }

    /// How other clones see this one named.
    fn origin(&self) -> String {
        let name = self
            .identity
            .get_or_init(|| self.repository.identity())
            .as_ref()
            .map_or("", Identity::name);
        format!("{name}'s clone {:04x}", self.state.clone.0 & 0xffff)
    }

    /// For something that looks like it holds a secret. Unless the user has allowed it, it is named as held back.
    fn lets_through(&mut self, item: Item) -> bool {
        let allowed = self
            .consent
            .allowed
            .iter()
            .find(|id| id.trim().eq_ignore_ascii_case(&item.id));
        let is_allowed = allowed.is_some();
        self.let_through.extend(allowed.cloned());
        self.report.held.extend((!is_allowed).then_some(item));
        is_allowed
    }
}
