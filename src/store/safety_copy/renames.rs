//! A shard that was renamed has lost nothing, so its links under the old name are dropped.

use std::collections::HashMap;
use std::path::Path;

use super::{KeptFile, Role, SafetyCopy};
use crate::error::Result;
use crate::platform::{self, FileId};

impl KeptFile {
    /// Whether this shard, or one of its versions, has a name that the copy cannot account for.
    pub fn may_be_renamed(&self) -> bool {
        if self.role() != Role::Shard {
            return false;
        }
        let own_names = if self.was_replaced() { 1 } else { 2 };
        let versions = self.former().list().unwrap_or_default();
        name_count(self.link()) > own_names
            || versions.iter().any(|version| name_count(&version.path) > 1)
    }
}

fn name_count(path: &Path) -> u64 {
    path.metadata()
        .map_or(0, |metadata| platform::name_count(&metadata))
}

impl SafetyCopy {
    pub fn follow_renames(&self) -> Result<()> {
        self.link_unlinked_files();
        let shards = self.shards()?;
        // Only a file that is safe under its new name may lose its links under the old one.
        let mut owners = HashMap::new();
        for shard in shards.iter().filter(|shard| !shard.was_replaced()) {
            if let Ok(id) = FileId::at(shard.link()) {
                owners.insert(id, shard.path());
            }
        }
        for shard in shards.iter().filter(|shard| shard.may_have_lost()) {
            if shard.is_only_in_copy() {
                shard.retire_link()?;
            }
            for version in shard.former().list()? {
                if let Ok(id) = FileId::at(&version.path)
                    && owners.get(&id).is_some_and(|owner| *owner != shard.path())
                {
                    version.remove()?;
                }
            }
            shard.former().remove_if_unused()?;
        }
        Ok(())
    }
}
