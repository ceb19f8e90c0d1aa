//! Reading files of the ref into changesets, worklog items and commit notes.
//!
//! Invariant: every file is untrusted. One that is too large or makes no sense is refused by name
//! and the rest are taken, so that one bad push does not stop every clone's sync for good.

use std::collections::BTreeMap;

use super::changeset::Changeset;
use super::ref_layout::{FORMAT_FILE, FORMAT_VERSION, RefFile};
use super::report::{Report, quote_path};
use super::shared_item::{SharedItem, WorklogUpdate};
use crate::error::{Error, Result};
use crate::git::{Object, Oid, Repository, TreeChange};
use crate::knowledge::CommitNote;
use crate::shard::ShardName;
use crate::text::decode;

/// The largest commit note or worklog item.
pub const MAX_RECORD_BYTES: usize = 2 << 20;
/// All that is read is held in memory. These limits leave room for any changeset that we write.
const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_TOTAL_BYTES: usize = 2 << 30;
/// The format file holds just a number.
const MAX_FORMAT_BYTES: u64 = 100;

/// Refuses a ref that is not ours, or that a newer ctxlog wrote. `target` names it in the error.
pub fn check_format(repository: &Repository, tip: &Oid, target: &str) -> Result<()> {
    let mut version = None;
    let name = format!("{tip}:{FORMAT_FILE}");
    repository.objects(&[name], MAX_FORMAT_BYTES, &mut |_, object| {
        if let Object::Found(bytes) = object {
            version = decode::lossy(bytes).trim().parse::<u64>().ok();
        }
    })?;
    match version {
        Some(FORMAT_VERSION) => Ok(()),
        Some(newer) if newer > FORMAT_VERSION => Err(Error::new(format!(
            "{target} has format version {newer}, which is newer than this ctxlog's \
             {FORMAT_VERSION}"
        ))
        .with_hint("upgrade ctxlog; nothing was changed")),
        _ => Err(Error::new(format!(
            "{target} is not a ref that ctxlog made: it has no version in a file `{FORMAT_FILE}`"
        ))
        .with_flag_hint("nothing was changed; choose another ref with --ref")),
    }
}

/// What some of the ref's files hold.
#[derive(Default)]
pub struct RefContents {
    /// In the log's order.
    pub changesets: Vec<Changeset>,
    /// The highest number among them. Refused ones count too, since their numbers are taken.
    pub last_changeset: u64,
    pub worklog: Vec<WorklogUpdate>,
    pub notes: Vec<CommitNote>,
}

/// A file whose contents git is asked for.
struct WantedFile<'a> {
    path: &'a str,
    meaning: RefFile<'a>,
    blob: &'a Oid,
}

impl RefContents {
    /// Reads the files that were added or changed. What is refused is named in `report`.
    pub fn read(
        repository: &Repository,
        changes: &[TreeChange],
        report: &mut Report,
    ) -> Result<Self> {
        let mut contents = Self::default();
        let mut wanted = Vec::new();
        for change in changes {
            match contents.take_change(change) {
                Ok(Some(file)) => wanted.push(file),
                Ok(None) => {}
                Err(reason) => report.refuse(&change.path, reason),
            }
        }
        contents.read_blobs(repository, &wanted, report)?;
        contents
            .changesets
            .sort_by_key(|changeset| changeset.number);
        Ok(contents)
    }

    /// Reads the files of `tip` that `is_wanted` accepts. Nothing is reported, because whatever is
    /// refused was named when it first arrived.
    pub fn read_again(
        repository: &Repository,
        tip: &Oid,
        is_wanted: impl Fn(RefFile<'_>) -> bool,
    ) -> Result<Self> {
        let mut files = repository.tree_changes(None, tip)?;
        files.retain(|file| RefFile::parse(&file.path).is_some_and(&is_wanted));
        Self::read(repository, &files, &mut Report::default())
    }

    pub fn changesets_by_shard(&self) -> BTreeMap<&ShardName, Vec<&Changeset>> {
        let mut by_shard: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for changeset in &self.changesets {
            by_shard
                .entry(&changeset.shard)
                .or_default()
                .push(changeset);
        }
        by_shard
    }

    /// Takes in what a change's path alone tells, and returns the file if it must be read. The
    /// error says why it is refused.
    fn take_change<'a>(
        &mut self,
        change: &'a TreeChange,
    ) -> Result<Option<WantedFile<'a>>, &'static str> {
        let meaning = RefFile::parse(&change.path);
        if let Some(RefFile::Changeset { number, .. }) = meaning {
            self.last_changeset = self.last_changeset.max(number);
        }
        let Some(blob) = &change.object else {
            if let Some(RefFile::WorklogItem { id }) = meaning {
                self.worklog
                    .push(WorklogUpdate::Remove { id: id.to_owned() });
            }
            return Ok(None);
        };
        match meaning {
            Some(RefFile::Format) => Ok(None),
            _ if !change.is_regular_file => Err("it is a symbolic link or a submodule"),
            None => Err("it is not a file of ctxlog's"),
            Some(meaning) => Ok(Some(WantedFile {
                path: &change.path,
                meaning,
                blob,
            })),
        }
    }

    fn read_blobs(
        &mut self,
        repository: &Repository,
        files: &[WantedFile<'_>],
        report: &mut Report,
    ) -> Result<()> {
        let names: Vec<String> = files.iter().map(|file| file.blob.to_string()).collect();
        let mut total_bytes = 0;
        let mut missing = None;
        repository.objects(&names, MAX_FILE_BYTES, &mut |index, object| {
            let file = &files[index];
            match object {
                Object::Missing => missing = Some(file.path),
                Object::TooLarge => {
                    report.refuse(file.path, "it is larger than the limit of 16 MiB");
                }
                Object::Found(bytes) => {
                    total_bytes += bytes.len();
                    if total_bytes <= MAX_TOTAL_BYTES
                        && let Err(reason) = self.take_blob(file, bytes)
                    {
                        report.refuse(file.path, &reason);
                    }
                }
            }
        })?;

        // These two stop the sync, because other clones may well be able to read those files.
        if total_bytes > MAX_TOTAL_BYTES {
            return Err(Error::new("the ref holds more than the limit of 2 GiB")
                .with_flag_hint("start a new one with --ref"));
        }
        if let Some(path) = missing {
            let message = format!("git lacks the contents of {}", quote_path(path));
            return Err(Error::new(message).with_hint("`git fsck` says more"));
        }
        Ok(())
    }

    /// The error says why the file is refused.
    fn take_blob(&mut self, file: &WantedFile<'_>, bytes: &[u8]) -> Result<(), String> {
        match file.meaning {
            RefFile::Format => {}
            RefFile::Changeset { number, shard_tag } => {
                let changeset = Changeset::parse(file.path, number, shard_tag, bytes)?;
                self.changesets.push(changeset);
            }
            _ if bytes.len() > MAX_RECORD_BYTES => {
                return Err("it is larger than the limit of 2 MiB".to_owned());
            }
            RefFile::WorklogItem { id } => {
                let shared = parse_item(bytes, id).ok_or("it is not an entry of the worklog")?;
                self.worklog.push(WorklogUpdate::Write(Box::new(shared)));
            }
            RefFile::CommitNote { commit } => {
                let note = parse_note(bytes, commit).ok_or("it is not a note on that commit")?;
                self.notes.push(note);
            }
        }
        Ok(())
    }
}

fn parse_item(bytes: &[u8], id: &str) -> Option<SharedItem> {
    let shared: SharedItem = serde_json::from_slice(bytes).ok()?;
    (shared.item.id == id && shared.item.is_well_formed()).then_some(shared)
}

fn parse_note(bytes: &[u8], commit: &str) -> Option<CommitNote> {
    let mut note: CommitNote = serde_json::from_slice(bytes).ok()?;
    // A note with no origin would pass for one of this clone's own.
    if note.sha != commit || note.origin.is_none() {
        return None;
    }
    // Another machine's sessions must not be looked up on this one.
    note.sessions.clear();
    Some(note)
}
