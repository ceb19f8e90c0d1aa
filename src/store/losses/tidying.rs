//! Keeping a file's former versions few, once a comparison has shown what each of them adds.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::comparison::{Comparison, OpenVersion};
use super::stretches::Stretches;
use crate::error::Result;
use crate::store::durability::Durability;
use crate::store::safety_copy::{FormerVersion, KeptFile, Role, VersionKind};
use crate::text::time;

/// While a loss stands, each checkout adds a version that is nearly the whole shard. This many are
/// made into one, so that neither the copy nor the next comparison grows with their number.
const VERSIONS_TO_JOIN: usize = 4;

/// A joined version expires with the newest of its parts, so those must lie this close together.
const MAX_JOINED_SPAN: Duration = time::days(1);

impl Comparison<'_> {
    /// Records the verdict, and drops or joins the versions as far as that loses nothing.
    pub fn tidy(&self) -> Result<()> {
        if self.lost_count() == 0 {
            return self.leftovers().drop_spent();
        }
        // No version is dropped, since one that adds no piece may still tell the order of others.
        if let Some(newest) = self.former.last() {
            self.kept.former().record_verdict(&newest.version, true)?;
        }
        if self.kept.role() == Role::Shard {
            self.join_latest_versions()?;
        }
        Ok(())
    }

    /// Rewrites the newest version to hold the lines of those just before it too.
    fn join_latest_versions(&self) -> Result<()> {
        let Some(newest) = self.former.last() else {
            return Ok(());
        };
        let latest = self.former.iter().rev();
        let count = latest.take_while(|open| can_join(open, newest)).count();
        let Some(lock) = &newest.lock else {
            return Ok(());
        };
        if count < VERSIONS_TO_JOIN {
            return Ok(());
        }

        let joined = self.former.len() - count..self.former.len();
        let mut items: FxHashSet<usize> = FxHashSet::default();
        for version in joined.clone() {
            items.extend(self.items_of(version));
        }
        let mut stretches = Stretches::default();
        for &item in &self.alignment.order {
            if items.contains(&item)
                && let Some(file) = self.contents(self.place(item).version)
            {
                stretches.add(file, self.piece(item).span.clone());
            }
        }
        let mut replacement = lock.start_replacement()?;
        stretches.write(&mut replacement)?;
        newest.version.forget_start()?;
        replacement.commit(Durability::Synced)?;
        for open in &self.former[joined.start..joined.end - 1] {
            open.version.remove()?;
        }
        Ok(())
    }

    /// What becomes of the versions once the store has all that was lost.
    pub(super) fn leftovers(&self) -> Leftovers {
        // A version stays while only git has some of its pieces, since a branch can be deleted.
        let only_in_git: FxHashSet<u64> = self
            .absent_items()
            .filter(|&item| !self.is_lost[item])
            .map(|item| self.piece(item).hash)
            .collect();
        let mut leftovers = Leftovers {
            kept: self.kept.clone(),
            spent: Vec::new(),
            newest_needed: None,
        };
        for (version, open) in self.former.iter().enumerate() {
            let mut items = self.items_of(version).iter();
            let is_needed = items.any(|&item| only_in_git.contains(&self.piece(item).hash));
            if is_needed || open.lock.is_none() {
                leftovers.newest_needed = Some(open.version.clone());
            } else {
                leftovers.spent.push(open.version.clone());
            }
        }
        leftovers
    }
}

fn can_join(open: &OpenVersion, newest: &OpenVersion) -> bool {
    let span = newest.version.retired.duration_since(open.version.retired);
    open.lock.is_some()
        && open.version.kind != VersionKind::NotYetRetired
        && span.is_ok_and(|span| span < MAX_JOINED_SPAN)
}

/// The former versions of a file that has lost nothing, or has got it back.
pub struct Leftovers {
    kept: KeptFile,
    /// Those whose pieces are all in the store.
    spent: Vec<FormerVersion>,
    newest_needed: Option<FormerVersion>,
}

impl Leftovers {
    pub fn drop_spent(self) -> Result<()> {
        for version in &self.spent {
            version.remove()?;
        }
        match &self.newest_needed {
            Some(newest) => self.kept.former().record_verdict(newest, false),
            None => self.kept.former().remove_if_unused(),
        }
    }
}
