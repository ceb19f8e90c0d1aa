//! The shards that a job's sessions have used, whose state its wake-ups therefore show.

use std::cmp::Reverse;
use std::path::Path;
use std::time::SystemTime;

use super::{JOBS_DIR, Job, JobName};
use crate::error::Result;
use crate::shard::{Shard, ShardName};
use crate::store::Store;

/// A wake-up has room for only a few, so only the latest are remembered.
const MAX_USED_SHARDS: usize = 16;

/// The state file that lists them, in the order of their first use.
fn file_of(job: &JobName) -> String {
    format!("{JOBS_DIR}/{job}/shards")
}

impl Store {
    /// Records that a job has used a shard. This only reads if that is known already.
    pub fn add_used_shard(&self, job: &JobName, shard: &ShardName) -> Result<()> {
        let name = shard.as_str().to_owned();
        let file = file_of(job);
        if self.read_state::<Vec<String>>(&file)?.contains(&name) {
            return Ok(());
        }
        let mut used = self.state::<Vec<String>>(&file)?;
        if !used.value.contains(&name) {
            used.value.push(name);
        }
        if used.value.len() > MAX_USED_SHARDS {
            used.value.remove(0);
        }
        used.save()
    }
}

impl<'a> Job<'a> {
    /// Up to `limit` of the shards that it has used and that exist, the last written first.
    pub fn used_shards(&self, limit: usize) -> Vec<Shard<'a>> {
        // The wake-up matters more than these, so a list that cannot be read counts as empty.
        let names: Vec<String> = self
            .store
            .read_state(&file_of(&self.name))
            .unwrap_or_default();
        let mut shards: Vec<Shard<'a>> = names
            .iter()
            .flat_map(|name| self.store.shard(name))
            .collect();
        shards.retain(|shard| shard.path().is_file());
        shards.sort_by_cached_key(|shard| Reverse(modified(shard.path())));
        shards.truncate(limit);
        shards
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
