//! What a prompt or a session's start does for the worklog, since a tool call's hook may not ask
//! git which branches were merged.
//!
//! A small worklog is brought up to date on the spot. For a large one that would cost several times
//! the rest of the hook, so the hook only reads the notables, and says when another process should
//! do the rest.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Worklog;
use super::item::{ItemKind, WorklogItem};
use super::partial_load::load_near_paths;
use crate::error::Result;
use crate::git::Oid;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;

/// How long a hook may be held up by asking git which branches were merged.
const GIT_TIME: Duration = Duration::from_millis(300);

/// A worklog is small while it is within both limits. Loading it then takes about a millisecond.
const MAX_SMALL_ACTIVITIES: usize = 8;
const MAX_SMALL_BYTES: u64 = 128 << 10;

/// Branches are also renamed, reset and deleted while the default branch stands still. Looking for
/// that takes reading each one's ref, so it is asked for only this often.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(60);

const LAST_REQUEST: &str = "upkeep";

pub struct Upkeep {
    pub notables: Vec<WorklogItem>,
    /// Whether the caller should have another process load the whole worklog.
    pub is_left_to_do: bool,
}

/// The last time that a hook was told to have the worklog loaded. Losing it only repeats that.
#[derive(Default, Serialize, Deserialize)]
struct Request {
    time: Timestamp,
    default_tips: Vec<Oid>,
}

impl Worklog<'_> {
    /// The live notables, and as much housekeeping as a hook has time for.
    pub fn keep_up(&self) -> Result<Upkeep> {
        let large = match self.live_snapshot()? {
            Some(file) => self.notables_if_large(&file)?,
            None => None,
        };
        let mut is_up_to_date = false;
        let mut notables = match large {
            Some(notables) => notables,
            None => {
                let deadline = Instant::now() + GIT_TIME;
                let loaded = self.load_until(deadline)?;
                is_up_to_date = Instant::now() < deadline;
                loaded.items
            }
        };
        notables.retain(|item| item.kind == ItemKind::Notable && item.is_live());
        Ok(Upkeep {
            notables,
            is_left_to_do: !is_up_to_date && self.claim_upkeep(),
        })
    }

    /// At least the notables, unless the worklog is small.
    fn notables_if_large(&self, file: &Snapshot) -> Result<Option<Vec<WorklogItem>>> {
        let is_long = file.len() > MAX_SMALL_BYTES;
        match load_near_paths(file, &[], None, self.now)? {
            Some(partial) if is_long || partial.live_activities > MAX_SMALL_ACTIVITIES => {
                Ok(Some(partial.items))
            }
            None if is_long => Ok(Some(self.replay_file(file)?.items)),
            _ => Ok(None),
        }
    }

    /// Whether upkeep is due. Of many hooks at one time, only one is told so.
    fn claim_upkeep(&self) -> bool {
        let default_tips = self.refs().map(|refs| refs.default_tips());
        let default_tips = default_tips.unwrap_or_default();
        let store = self.store.clone().with_lock_timeout(Duration::ZERO);
        let path = self.cache_file(LAST_REQUEST);
        let Ok(mut last) = store.state::<Request>(&path.to_string_lossy()) else {
            return false;
        };
        let recent = self.now.minus(UPKEEP_INTERVAL)..=self.now.plus(UPKEEP_INTERVAL);
        if recent.contains(&last.value.time) && last.value.default_tips == default_tips {
            return false;
        }
        last.value = Request {
            time: self.now,
            default_tips,
        };
        last.save().is_ok()
    }
}
