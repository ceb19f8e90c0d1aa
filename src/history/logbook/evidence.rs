//! Checking that a note's quote is really in a commit, by the bytes of its raw objects.

use clap::ValueEnum;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::{Object, Oid, Repository};
use crate::text::decode;

const MAX_BLOB: u64 = 8 << 20;
const MAX_FILES: usize = 5000;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Message,
    Diff,
}

fn unverifiable(why: &str) -> Error {
    Error::new(format!("the quote cannot be verified: {why}"))
        .with_hint("nothing was saved; quote the message, or leave --span out")
}

fn absent(why: String) -> Error {
    Error::new(format!("the quote is not evidence from that commit: {why}"))
        .with_hint("nothing was saved; copy it exactly from `git show`")
}

pub fn check(
    repository: &Repository,
    commit: &Oid,
    span: Option<&str>,
    side: Option<Side>,
    file: Option<&str>,
) -> Result<()> {
    let span = match (span, side, file) {
        (None, None, None) => return Ok(()),
        (None, ..) => return Err(Error::new("--side and --evidence-file need --span")),
        (_, None, _) => return Err(Error::new("--span needs --side message or --side diff")),
        (_, Some(Side::Message), Some(_)) => {
            return Err(Error::new(
                "a quote from the message takes no --evidence-file",
            ));
        }
        (_, Some(Side::Diff), None) => {
            return Err(Error::new("a quote from the diff needs --evidence-file"));
        }
        (Some(span), ..) => span.as_bytes(),
    };
    let raw = repository.raw_commit(commit)?;
    let (header, message) = raw.split_at(memmem::find(&raw, b"\n\n").unwrap_or(raw.len()));
    let Some(file) = file else {
        return memmem::find(message, span)
            .map(drop)
            .ok_or_else(|| absent("its message lacks it".to_owned()));
    };
    if file.contains(['*', '?', '[', ']', '\\'])
        || file.split('/').any(|part| matches!(part, "" | "." | ".."))
    {
        return Err(Error::new(
            "--evidence-file must be a plain path from the repository's top, with no glob, `.` or `..`",
        ));
    }
    let parents: Vec<Oid> = decode::lossy(header)
        .lines()
        .filter_map(|line| line.strip_prefix("parent ")?.parse().ok())
        .collect();
    if parents.len() > 1 {
        return Err(unverifiable("a merge has no one diff"));
    }
    let files = repository
        .changed_files(parents.first(), commit)
        .map_err(|_| unverifiable("some of the commit's objects are missing"))?;
    if files.len() > MAX_FILES {
        return Err(unverifiable("the commit changes more than 5,000 files"));
    }
    let named = files
        .iter()
        .position(|changed| changed.path == file)
        .ok_or_else(|| absent(format!("it does not change {file}")))?;

    // For each side, the files that hold the quote.
    let sides = files
        .iter()
        .enumerate()
        .flat_map(|(at, changed)| [(at, 0, &changed.old_blob), (at, 1, &changed.new_blob)]);
    let blobs: Vec<(usize, usize, String)> = sides
        .filter(|(at, ..)| !files[*at].is_submodule)
        .filter_map(|(at, side, blob)| Some((at, side, blob.as_ref()?.to_string())))
        .collect();
    let (mut holders, mut bytes, mut flaw) = ([Vec::new(), Vec::new()], 0, None);
    repository.objects(
        &blobs
            .iter()
            .map(|(.., blob)| blob.clone())
            .collect::<Vec<_>>(),
        MAX_BLOB,
        &mut |n, object| match object {
            Object::Found(contents) => {
                let (at, side, _) = blobs[n];
                bytes += if at == named { 0 } else { contents.len() };
                holders[side].extend(memmem::find(contents, span).map(|_| at));
            }
            Object::Missing => flaw = Some("some of the commit's objects are missing"),
            Object::TooLarge => flaw = Some("a changed file is larger than 8 MiB"),
        },
    )?;
    if let Some(flaw) =
        flaw.or((bytes > MAX_BYTES).then_some("the other changed files are larger than 64 MiB"))
    {
        return Err(unverifiable(flaw));
    }
    match holders.each_ref().map(|holders| holders.contains(&named)) {
        [true, true] => Err(absent(format!("{file} has it both before and after"))),
        [false, false] => Err(absent(format!("{file} has it neither before nor after"))),
        [in_old, _] => holders[usize::from(in_old)]
            .first()
            .map_or(Ok(()), |&other| {
                Err(absent(format!(
                    "it only moved between {file} and {}",
                    files[other].path
                )))
            }),
    }
}
