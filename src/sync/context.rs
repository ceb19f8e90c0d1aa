//! What every step of a sync works with: the clone, the user's consent, the state and the report.
//!
//! Invariant: what looks like it holds a secret goes only if [`Sync::allow_or_hold`] says so.

use std::cell::OnceCell;

use super::random_id::RandomId;
use super::report::{Report, ReportItem};
use super::settings::{Choices, Settings};
use super::state::State;
use crate::env::Env;
use crate::error::Result;
use crate::git::{Identity, Prompts, Remote, Repository};
use crate::shard::ShardName;
use crate::store::Store;
use crate::text::time::Timestamp;

/// What the user has agreed to.
#[derive(Default)]
pub struct Consent {
    /// Whether git may ask for a password.
    pub prompts: Prompts,
    /// Whether every clear may spread to other clones.
    pub all: bool,
    /// The shards whose clears may spread in any case.
    pub clears: Vec<ShardName>,
    /// Whether to take back the clears that have not spread.
    pub restores: bool,
    /// The ids of what may go although it looks like it holds a secret.
    pub allowed: Vec<String>,
}

impl Consent {
    /// Whether there is a user to ask, who has not agreed to everything already.
    pub fn is_to_be_asked(&self) -> bool {
        self.prompts == Prompts::Allowed && !self.all
    }

    pub(super) fn may_clear(&self, shard: &ShardName) -> bool {
        self.all || self.clears.contains(shard)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Uses no network and writes nothing. It locks a shard only briefly, as any reader does.
    DryRun,
    Real,
}

/// One use of `ctxlog sync`, which may be previewed and then run.
pub struct Sync<'a> {
    pub consent: Consent,
    pub(super) store: &'a Store,
    pub(super) env: &'a Env,
    pub(super) repository: Repository,
    pub(super) settings: Settings,
    pub(super) now: Timestamp,
    pub(super) mode: Mode,
    pub(super) state: State,
    pub(super) report: Report,
    /// Those of the allowed ids that turned out to name something.
    used_allowances: Vec<String>,
    /// Asked of git on first use, because a sync that sends nothing needs none.
    identity: OnceCell<Result<Identity>>,
}

impl<'a> Sync<'a> {
    pub fn new(
        store: &'a Store,
        repository: Repository,
        env: &'a Env,
        now: Timestamp,
        choices: Choices,
    ) -> Result<Self> {
        let settings = Settings::load(&repository, choices)?;
        Ok(Self {
            consent: Consent::default(),
            store,
            env,
            repository,
            settings,
            now,
            mode: Mode::DryRun,
            state: State::default(),
            report: Report::default(),
            used_allowances: Vec::new(),
            identity: OnceCell::new(),
        })
    }

    pub(super) fn remote(&self) -> Remote<'_> {
        Remote {
            repository: &self.repository,
            name: &self.settings.remote,
            reference: &self.settings.reference,
            prompts: self.consent.prompts,
        }
    }

    /// Whether the state is about the remote and ref that this sync uses.
    pub(super) fn has_same_target(&self) -> bool {
        self.state.target == self.settings.target()
    }

    /// Who makes the next commit. It is not kept, because it includes the time.
    pub(super) fn take_identity(&mut self) -> Result<Identity> {
        match self.identity.take() {
            Some(identity) => identity,
            None => self.repository.identity(),
        }
    }

    /// How other clones see this one named.
    pub(super) fn origin(&self) -> String {
        let identity = self.identity.get_or_init(|| self.repository.identity());
        // If git knows no name, making the commit will fail and say so.
        let name = identity.as_ref().map_or("", Identity::name);
        let RandomId(id) = self.state.clone_id;
        format!("{name}'s clone {:04x}", id & 0xffff)
    }

    /// For something that looks like it holds a secret: whether the user has allowed it to go. If
    /// not, the report names it as held back.
    pub(super) fn allow_or_hold(&mut self, item: ReportItem) -> bool {
        for id in &self.consent.allowed {
            if id.trim().eq_ignore_ascii_case(&item.id) {
                self.used_allowances.push(id.clone());
                return true;
            }
        }
        self.report.held.push(item);
        false
    }

    pub(super) fn warn_of_unused_allowances(&mut self) {
        for id in &self.consent.allowed {
            if !self.used_allowances.contains(id) {
                let warning = format!("--allow {id:?} names nothing that is held back");
                self.report.warn(warning);
            }
        }
    }
}
