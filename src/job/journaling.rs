//! Writing to the journal: actions, and the folds that `sleep` adds.

use super::action::{Action, ListChange};
use super::fold::Fold;
use super::folded_list::FoldedList;
use super::journal::JournalState;
use super::waiting::WaitingKind;
use super::{JOURNAL, Job};
use crate::error::{Error, ErrorKind, Result};
use crate::shard::{Shard, ShardFold};
use crate::store::lock::{Durability, WriteLock};
use crate::store::{check_line, check_size};
use crate::text;
use crate::text::time::Timestamp;

/// A list's name is repeated in every fold.
const MAX_LIST_NAME_BYTES: usize = 200;

pub struct Sleep<'a> {
    pub summary: Option<&'a str>,
    pub next: Option<&'a str>,
    /// A shard to fold too.
    pub shard: Option<&'a Shard<'a>>,
    /// The agent that signs the shard's fold entry.
    pub agent: &'a str,
    pub now: Timestamp,
}

/// What `sleep` did.
pub struct Slept {
    /// How many actions the fold closed.
    pub folded: u64,
    pub lists: Vec<FoldedList>,
}

impl Job<'_> {
    /// Adds an action and returns its number.
    pub fn add_action(&self, action: &Action<'_>, durability: Durability) -> Result<u64> {
        check_action(action)?;
        let mut lock = self.lock(JOURNAL)?;
        self.write_waiting_actions(&mut lock)?;
        self.append_action(&mut lock, action, durability)
    }

    /// Those of `removals` whose item is not in its list.
    pub fn absent_items<'c>(
        &self,
        removals: &'c [ListChange<'c>],
    ) -> Result<Vec<&'c ListChange<'c>>> {
        let mut state = JournalState::default();
        if !removals.is_empty()
            && let Some(snapshot) = self.snapshot(JOURNAL)?
        {
            let checkpoint = self.load_checkpoint(&snapshot, 0);
            state = self
                .journal(&snapshot)
                .replay(checkpoint.unwrap_or_default())?;
        }
        let absent = removals
            .iter()
            .filter(|removal| !state.lists.contains(&removal.list, &removal.item));
        Ok(absent.collect())
    }

    /// Adds an action that a hook saw, now or when the lock is free.
    pub fn add_observed_action(&self, action: &Action<'_>) -> Result<()> {
        match self.add_action(action, Durability::Cached) {
            Ok(_) => Ok(()),
            Err(error) if error.kind() == ErrorKind::Busy => {
                self.leave_waiting(WaitingKind::Action, &action.encode())
            }
            Err(error) => Err(error),
        }
    }

    /// Appends a fold, whose counts and lists come from replaying the whole journal.
    pub fn sleep(&self, sleep: &Sleep<'_>) -> Result<Slept> {
        let text_bytes = sleep.summary.map_or(0, str::len) + sleep.next.map_or(0, str::len);
        check_size("summary with the next step", text_bytes)?;
        let mut lock = self.lock(JOURNAL)?;
        self.write_waiting_actions(&mut lock)?;

        let journal = self.journal(lock.contents());
        let state = journal.replay(JournalState::default())?;
        let last_action = journal.end()?.last_action;
        let folded = state.actions_since_fold(last_action);
        let summary = match sleep.summary {
            Some(summary) => summary.to_owned(),
            None => text::count(folded, "action"),
        };
        let fold = Fold {
            after: last_action,
            summary,
            lists: FoldedList::fit_all(&state.lists.all()),
            next: sleep.next.map(str::to_owned),
        };
        self.append_fold(&mut lock, &fold, sleep)?;

        // The fold is kept, so a cache that cannot be written is no failure.
        let _ = self.save_checkpoint(lock.contents(), state);

        Ok(Slept {
            folded,
            lists: fold.lists,
        })
    }

    /// Appends a fold to the journal and to the shard that `sleep` names, or else to neither.
    fn append_fold(&self, lock: &mut WriteLock, fold: &Fold, sleep: &Sleep<'_>) -> Result<()> {
        let line = fold.encode();
        check_line(line.as_bytes())?;
        let length_before = lock.contents().len();
        lock.append_line(line.as_bytes(), Durability::Synced)?;

        let Some(shard) = sleep.shard else {
            return Ok(());
        };
        let shard_fold = ShardFold {
            job: self.name.as_str(),
            agent: sleep.agent,
            summary: &fold.summary,
            next: sleep.next,
            now: sleep.now,
        };
        if let Err(error) = shard.append_fold(&shard_fold) {
            lock.roll_back(length_before);
            return Err(error);
        }
        Ok(())
    }

    fn append_action(
        &self,
        lock: &mut WriteLock,
        action: &Action<'_>,
        durability: Durability,
    ) -> Result<u64> {
        let number = self.journal(lock.contents()).end()?.last_action + 1;
        let line = self.dialect().encode(number, action);
        check_line(line.as_bytes())?;
        lock.append_line(line.as_bytes(), durability)?;
        Ok(number)
    }

    pub(super) fn catch_up_on_actions(&self) -> Result<()> {
        if !self.has_waiting(WaitingKind::Action)? {
            return Ok(());
        }
        let mut lock = self.lock_if_free(JOURNAL)?;
        self.write_waiting_actions(&mut lock)
    }

    fn write_waiting_actions(&self, lock: &mut WriteLock) -> Result<()> {
        for waiting in self.read_waiting::<String>(WaitingKind::Action)? {
            self.append_action(lock, &Action::parse(&waiting.value), Durability::Cached)?;
            waiting.remove(self.store)?;
        }
        Ok(())
    }
}

fn check_action(action: &Action<'_>) -> Result<()> {
    let item_bytes: usize = action.changes.iter().map(|change| change.item.len()).sum();
    check_size("note", action.text.len() + item_bytes)?;
    for change in &action.changes {
        if change.list.len() > MAX_LIST_NAME_BYTES {
            let message =
                format!("a list's name is longer than the limit of {MAX_LIST_NAME_BYTES} bytes");
            return Err(Error::invalid(message)
                .with_hint("nothing was written; the name comes before the first = of LIST=ITEM"));
        }
    }
    Ok(())
}
