//! The index: the records of a window's commits, and what follows from all of them together.
//!
//! Invariant: an index is the same whether it was built afresh or from an older one. Only records are reused, and
//! the rest is worked out again. A file that fails its checksum is ignored.

pub mod cache;
pub mod commit_range;
mod scan;

use std::collections::HashMap;
use std::ops::Deref;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::commit_range::{CommitRange, Listed};
use super::ScanOptions;
use super::detect::reverts::{self, Chain};
use super::facts::tracked_files::Lineages;
use super::facts::{Change, Details, Record, Summary};
use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::parallel;
use crate::platform;
use crate::store::cache::{seal, unseal};
use crate::store::lock::Durability;
use crate::store::replace;

/// Raise the number whenever a record or a verdict would come out differently.
pub const VERSION: &str = "history 1";

/// A commit's place in the index, from 0 for the oldest. Parents come before their children.
pub type Pos = u32;

/// What an index is of.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub head: Oid,
    pub window: CommitRange,
    /// A hash of where a shallow clone ends, or 0.
    pub shallow: u64,
}

#[derive(Serialize, Deserialize)]
pub struct View {
    pub key: Key,
    /// Whether there are older commits than the window takes.
    pub capped: bool,
    /// Where each record ends.
    ends: Vec<u64>,
    pub lineages: Lineages,
    pub chains: Vec<Chain>,
}

pub struct Index {
    bytes: Box<dyn Deref<Target = [u8]> + Send + Sync>,
    pub view: View,
    /// Whether it was built, and not loaded.
    pub is_new: bool,
}

/// Records that lie end to end.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    bytes: &'a [u8],
    ends: &'a [u64],
}

impl<'a> Records<'a> {
    pub fn positions(self) -> std::ops::Range<Pos> {
        0..self.ends.len() as Pos
    }

    fn raw(self, pos: Pos) -> &'a [u8] {
        let start = pos
            .checked_sub(1)
            .map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start as usize..self.ends[pos as usize] as usize]
    }

    pub fn summary(self, pos: Pos) -> Summary<'a> {
        Record(self.raw(pos)).summary()
    }

    pub fn changes(self, pos: Pos) -> Vec<Change<'a>> {
        Record(self.raw(pos)).changes()
    }

    pub fn get(self, pos: Pos) -> (Summary<'a>, Details<'a>) {
        (self.summary(pos), Record(self.raw(pos)).details())
    }
}

impl Index {
    pub fn records(&self) -> Records<'_> {
        Records {
            bytes: &self.bytes,
            ends: &self.view.ends,
        }
    }

    pub fn load(path: &Path) -> Option<Self> {
        let bytes = platform::map_file(path).ok()?;
        let (body, start) = unseal(&bytes, VERSION)?.split_last_chunk()?;
        let view = postcard::from_bytes(body.get(u64::from_le_bytes(*start) as usize..)?).ok()?;
        Some(Self {
            bytes: Box::new(bytes),
            view,
            is_new: false,
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        replace::write(path, &self.bytes, Durability::Cached)
    }

    /// Scans only the commits that `old` lacks.
    pub fn build(
        repository: &Repository,
        key: Key,
        old: Option<&Self>,
        options: &ScanOptions<'_>,
    ) -> Result<Self> {
        let (records, files) = parallel::both(
            || collect(repository, &key, old, options),
            || repository.files_at(&key.head),
        );
        let ((mut bytes, ends, capped), files) = (records?, files?);
        let records = Records {
            bytes: &bytes,
            ends: &ends,
        };
        let lineages = Lineages::trace(records, &files);
        let chains = reverts::chains(
            repository,
            records,
            &lineages,
            &files,
            old.map_or(&[], |old| &old.view.chains),
        )?;
        let (view, start) = (
            View {
                key,
                capped,
                ends,
                lineages,
                chains,
            },
            bytes.len() as u64,
        );
        bytes = postcard::to_extend(&view, bytes).expect("a view serializes");
        bytes.extend(start.to_le_bytes());
        Ok(Self {
            bytes: Box::new(seal(bytes, VERSION)),
            view,
            is_new: true,
        })
    }
}

/// The window's records, where each ends, and whether it is capped.
fn collect(
    repository: &Repository,
    key: &Key,
    old: Option<&Index>,
    options: &ScanOptions<'_>,
) -> Result<(Vec<u8>, Vec<u64>, bool)> {
    let base = old.filter(|old| {
        (&old.view.key.window, old.view.key.shallow) == (&key.window, key.shallow)
            && !key.window.has_dates()
    });
    let on_top = base.and_then(|old| {
        Some((
            old,
            commit_range::added_since(repository, &key.head, &old.view.key.head)?,
        ))
    });
    let (base, lines) = match on_top {
        Some((base, lines)) => (Some(base), lines),
        None => (None, key.window.list(repository, &key.head)?),
    };
    let mut known: HashMap<&str, (&str, &[u8])> = HashMap::new();
    if let Some(records) = old.filter(|_| base.is_none()).map(Index::records) {
        known.extend(
            records
                .positions()
                .map(|pos| (records.summary(pos), pos))
                .map(|(summary, pos)| (summary.oid, (summary.parents, records.raw(pos)))),
        );
    }
    // A commit has other parents once a shallow clone is deepened.
    let listed = lines
        .lines()
        .map(Listed::parse)
        .map(|Listed { oid, parents }| {
            (
                oid,
                parents.contains(' '),
                known
                    .get(oid)
                    .filter(|(then, _)| *then == parents)
                    .map(|(_, record)| *record),
            )
        });
    let below = base.map(Index::records).into_iter().flat_map(|records| {
        records
            .positions()
            .rev()
            .map(move |pos| ("", records.summary(pos).is_merge(), Some(records.raw(pos))))
    });
    let mut count = 0;
    let in_window = listed.chain(below).take_while(|(_, is_merge, _)| {
        count += usize::from(!is_merge);
        count <= key.window.max
    });
    let mut commits: Vec<_> = in_window.collect();
    let missing: Vec<&str> = commits
        .iter()
        .filter(|(.., record)| record.is_none())
        .map(|(oid, ..)| *oid)
        .collect();
    if missing.len() > options.most_scanned {
        return Err(Error::new("there are too many new commits"));
    }
    let mut scanned = scan::scan(repository, &missing, options)?;

    let size = commits
        .iter()
        .flat_map(|(.., record)| *record)
        .map(<[u8]>::len)
        .chain(scanned.iter().map(Vec::len))
        .sum::<usize>();
    let (mut bytes, mut ends) = (
        Vec::with_capacity(size + size / 4),
        Vec::with_capacity(commits.len()),
    );
    while let Some((.., record)) = commits.pop() {
        match record {
            Some(record) => bytes.extend_from_slice(record),
            None => bytes.extend(scanned.pop().unwrap_or_default()),
        }
        ends.push(bytes.len() as u64);
    }
    Ok((
        bytes,
        ends,
        count > key.window.max || base.is_some_and(|base| base.view.capped),
    ))
}
