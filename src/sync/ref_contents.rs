//! The files on the ref. All of them are untrusted, and none of their paths ever becomes a path here.

use super::changeset::Parcel;
use super::report::Report;
use super::worklog::Posted;
use crate::error::{Error, Result};
use crate::git::{Object, Oid, Repository, TreeChange};
use crate::knowledge::CommitNote;
use crate::shard::ShardName;
use crate::text::{decode, safe};

pub const FORMAT_FILE: &str = "format";
pub const FORMAT: u64 = 1;
const MAX_BYTES: u64 = 16 << 20;
/// For a note or an entry of the worklog.
pub const MAX_RECORD_BYTES: usize = 2 << 20;
const MAX_BYTES_IN_ALL: usize = 2 << 30;

enum Place<'a> {
    Format,
    /// Its number, and its shard's tag.
    Parcel(u64, &'a str),
    Worklog(&'a str),
    Note(&'a str),
}

/// No folder has more than a hundred parcels, so a commit rewrites only small trees.
pub fn parcel_path(number: u64, tag: &str) -> String {
    format!(
        "log/{:03}/{:02}/{:02}-{tag}.txt",
        number / 10_000,
        number / 100 % 100,
        number % 100
    )
}

pub fn worklog_path(id: &str) -> String {
    format!("worklog/{id}.json")
}

pub fn note_path(sha: &str) -> String {
    format!("notes/{sha:.2}/{sha}.json")
}

fn place(path: &str) -> Option<Place<'_>> {
    match path.split('/').collect::<Vec<_>>()[..] {
        [FORMAT_FILE] => Some(Place::Format),
        ["log", high, middle, file] => {
            let (low, tag) = file.strip_suffix(".txt")?.split_once('-')?;
            let number = format!("{high}{middle}{low}").parse::<u32>().ok()?.into();
            (number > 0 && parcel_path(number, tag) == path).then_some(Place::Parcel(number, tag))
        }
        ["worklog", file] => file.strip_suffix(".json").map(Place::Worklog),
        ["notes", _, file] => file
            .strip_suffix(".json")
            .filter(|sha| sha.parse::<Oid>().is_ok())
            .map(Place::Note),
        _ => None,
    }
}

/// What some of the ref's files hold.
#[derive(Default)]
pub struct Contents {
    /// In the log's order.
    pub parcels: Vec<Parcel>,
    /// The highest number in the log, refused parcels included.
    pub last: u64,
    /// `None` for an entry that was taken off.
    pub worklog: Vec<(String, Option<Posted>)>,
    pub notes: Vec<CommitNote>,
}

/// Whether the changes only add to a log whose last parcel was `last`.
pub fn only_extend(changes: &[TreeChange], last: u64) -> bool {
    changes.iter().all(|change| match place(&change.path) {
        Some(Place::Parcel(number, _)) => !change.existed_before && number > last,
        _ => true,
    })
}

pub fn is_parcel_of(change: &TreeChange, shards: &std::collections::HashSet<String>) -> bool {
    matches!(place(&change.path), Some(Place::Parcel(_, tag)) if shards.contains(tag))
}

pub fn is_note(change: &TreeChange) -> bool {
    matches!(place(&change.path), Some(Place::Note(_)))
}

/// Refuses a ref that is not ours, or that a newer ctxlog wrote.
pub fn check_format(repository: &Repository, tip: &Oid, target: &str) -> Result<()> {
    let mut version = None;
    repository.objects(&[format!("{tip}:{FORMAT_FILE}")], 100, &mut |_, object| {
        if let Object::Found(bytes) = object {
            version = decode::lossy(bytes).trim().parse::<u64>().ok();
        }
    })?;
    match version {
        Some(FORMAT) => Ok(()),
        Some(newer @ FORMAT..) => Err(Error::new(format!(
            "{target} has format version {newer}, which is newer than this ctxlog's {FORMAT}"
        ))
        .with_hint("upgrade ctxlog; nothing was changed")),
        _ => Err(Error::new(format!(
            "{target} is not a ref that ctxlog made: it has no version in a file `{FORMAT_FILE}`"
        ))
        .with_hint("nothing was changed; choose another ref with --ref")),
    }
}

impl Contents {
    /// Reads the files that were added or changed. What is refused is named in `report`.
    pub fn read(
        repository: &Repository,
        changes: &[TreeChange],
        report: &mut Report,
    ) -> Result<Self> {
        let (mut contents, mut wanted, mut total) = (Self::default(), Vec::new(), 0);
        for change in changes {
            let place = place(&change.path);
            if let Some(Place::Parcel(number, _)) = place {
                contents.last = contents.last.max(number);
            }
            match (place, &change.object) {
                (Some(Place::Worklog(id)), None) => contents.worklog.push((id.to_owned(), None)),
                (_, None) | (Some(Place::Format), _) => {}
                _ if !change.is_regular_file => {
                    report.refuse(&change.path, "it is a symbolic link or a submodule")
                }
                (None, _) => report.refuse(&change.path, "it is not a file of ctxlog's"),
                (Some(place), Some(object)) => {
                    wanted.push((&change.path, place, object.to_string()))
                }
            }
        }
        let names: Vec<String> = wanted.iter().map(|(.., object)| object.clone()).collect();
        let mut missing = None;
        repository.objects(&names, MAX_BYTES, &mut |at, object| {
            let (path, place, _) = &wanted[at];
            match object {
                Object::Missing => missing = Some(*path),
                Object::TooLarge => report.refuse(path, "it is larger than the limit of 16 MiB"),
                Object::Found(bytes) => {
                    total += bytes.len();
                    if total <= MAX_BYTES_IN_ALL {
                        contents
                            .take(path, place, bytes)
                            .unwrap_or_else(|why| report.refuse(path, &why));
                    }
                }
            }
        })?;
        if total > MAX_BYTES_IN_ALL {
            return Err(Error::new("the ref holds more than the limit of 2 GiB")
                .with_hint("start a new one with --ref"));
        }
        if let Some(path) = missing {
            return Err(Error::new(format!(
                "git lacks the contents of {}",
                safe::quoted(path, 200)
            ))
            .with_hint("`git fsck` says more"));
        }
        contents.parcels.sort_by_key(|parcel| parcel.number);
        Ok(contents)
    }

    fn take(&mut self, path: &str, place: &Place<'_>, bytes: &[u8]) -> Result<(), String> {
        match *place {
            Place::Format => {}
            Place::Parcel(number, tag) => {
                self.parcels.push(Parcel::parse(path, number, tag, bytes)?)
            }
            _ if bytes.len() > MAX_RECORD_BYTES => {
                return Err("it is larger than the limit of 2 MiB".to_owned());
            }
            Place::Worklog(id) => {
                let posted = serde_json::from_slice::<Posted>(bytes).ok();
                let posted =
                    posted.filter(|posted| posted.entry.id == id && posted.entry.is_well_formed());
                self.worklog.push((
                    id.to_owned(),
                    Some(posted.ok_or("it is not an entry of the worklog")?),
                ));
            }
            Place::Note(sha) => {
                let note = serde_json::from_slice::<CommitNote>(bytes)
                    .ok()
                    .filter(|note| note.sha == sha && note.origin.is_some());
                self.notes.push(CommitNote {
                    sessions: Vec::new(),
                    ..note.ok_or("it is not a note on that commit")?
                });
            }
        }
        Ok(())
    }

    pub fn parcels_by_shard(&self) -> std::collections::BTreeMap<&ShardName, Vec<&Parcel>> {
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        self.parcels
            .iter()
            .for_each(|parcel| groups.entry(&parcel.shard).or_default().push(parcel));
        groups
    }
}
