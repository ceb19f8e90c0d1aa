//! Knowing that a shard has only been appended to, without reading it.
//!
//! A *lineage* is a random number that a shard keeps for as long as only ctxlog appends to it. Its
//! record holds the number and a hash of the file's identity, length and times. Each append checks
//! the record before it writes, and renews it afterwards. Any other change breaks the record, and
//! the next reader starts a new lineage, for which no index has been saved.
//!
//! A file's clock may tick only every few milliseconds, so an edit right after an append could
//! leave the same time. The recorded time is therefore first set back a little, to a value that no
//! write will give the file.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::error::Result;
use crate::platform;
use crate::shard::Shard;
use crate::store::lock::{Durability, WriteLock};
use crate::store::replace;
use crate::store::snapshot::Snapshot;
use crate::text::{self, json};

/// A shorter shard is read faster than an index is opened, and its appends keep no record.
const MIN_INDEXED_BYTES: u64 = 32 << 10;

/// The least that all file systems with fine times can tell apart.
const SET_BACK: Duration = Duration::from_micros(1);

/// No file system's clock is coarser, so a later write cannot leave a time as old as this.
const COARSEST_TICK: Duration = Duration::from_secs(3);

type Record = [[u8; 8]; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lineage(pub u64);

impl Lineage {
    fn record(self, file: &Snapshot) -> io::Result<Record> {
        let metadata = file.present_metadata()?;
        let state = (
            self.0,
            file.id(),
            metadata.len(),
            metadata.modified()?,
            platform::change_time(&metadata),
        );
        let hash = text::fast_hash(json::to_vec(&state));
        Ok([self.0.to_le_bytes(), hash.to_le_bytes()])
    }

    /// The lineage in `record_file`, if that still describes `file`.
    fn read(mut record_file: &File, file: &Snapshot) -> Option<Self> {
        let mut record = Record::default();
        record_file.read_exact(record.as_flattened_mut()).ok()?;
        let lineage = Self(u64::from_le_bytes(record[0]));
        (lineage.record(file).ok()? == record).then_some(lineage)
    }

    fn renew(self, mut record_file: &File, file: &Snapshot) -> io::Result<()> {
        make_time_unique(file)?;
        record_file.rewind()?;
        record_file.write_all(self.record(file)?.as_flattened())
    }
}

/// Makes sure that the next write to the file changes its time. Only its owner can do that.
fn make_time_unique(file: &Snapshot) -> io::Result<()> {
    let modified = file.present_metadata()?.modified()?;
    if modified.elapsed().is_ok_and(|age| age > COARSEST_TICK) {
        return Ok(());
    }
    file.set_modified(modified.checked_sub(SET_BACK).unwrap_or(modified))
}

impl Shard<'_> {
    /// The lineage of `file`, which is begun if need be. The caller holds either kind of lock.
    ///
    /// It is `None` for a small shard, and where the record cannot be written.
    pub fn lineage(&self, file: &Snapshot) -> Option<Lineage> {
        if file.len() < MIN_INDEXED_BYTES {
            return None;
        }
        let path = self.index_path("lineage").ok()?;
        if let Ok(record_file) = platform::plain_file_options().read(true).open(&path)
            && let Some(lineage) = Lineage::read(&record_file, file)
        {
            return Some(lineage);
        }
        self.store.local().create().ok()?;
        make_time_unique(file).ok()?;
        let lineage = Lineage(platform::random());
        let record = lineage.record(file).ok()?;
        replace::write(&path, record.as_flattened(), Durability::Cached).ok()?;
        Some(lineage)
    }

    /// Has `append` add to the locked shard, and keeps the lineage that the shard had.
    pub fn keeping_lineage(
        &self,
        lock: &mut WriteLock,
        append: impl FnOnce(&mut WriteLock) -> Result<()>,
    ) -> Result<()> {
        let record_file = self.open_record(lock.contents());
        let lineage = record_file
            .as_ref()
            .and_then(|record_file| Lineage::read(record_file, lock.contents()));
        append(lock)?;
        if let Some(record_file) = &record_file
            && let Some(lineage) = lineage
        {
            // A record that is not renewed no longer fits, which only costs a reader some time.
            let _ = lineage.renew(record_file, lock.contents());
        }
        Ok(())
    }

    fn open_record(&self, file: &Snapshot) -> Option<File> {
        if file.len() < MIN_INDEXED_BYTES {
            return None;
        }
        let path = self.index_path("lineage").ok()?;
        let mut options = platform::plain_file_options();
        options.read(true).write(true).open(path).ok()
    }

    pub(super) fn index_path(&self, extension: &str) -> Result<PathBuf> {
        let local = self.store.local();
        local.path(format!("{}/{extension}", self.index_dir()))
    }

    /// The folder of the shard's indexes, below `.local/`.
    pub(in crate::shard) fn index_dir(&self) -> String {
        format!("cache/shards/{}", self.local_key())
    }
}
