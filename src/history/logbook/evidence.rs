//! Checking that an annotation's quote is really in its commit, by the bytes of the raw objects.

use memchr::memmem;

use crate::error::{Error, Result};
use crate::git::{FileDiff, Object, Oid, Repository};
use crate::history::annotations::{Side, StoredAnnotation};
use crate::text::decode;

/// Beyond these limits a quote is refused, since it cannot be shown not to have merely moved.
const MAX_FILES: usize = 5000;
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_OTHER_FILES_BYTES: usize = 64 << 20;
const MISSING_OBJECTS: &str = "some of the commit's objects are missing";

/// Succeeds if the annotation has no quote, or a true one.
pub(super) fn check(repository: &Repository, annotation: &StoredAnnotation) -> Result<()> {
    let commit = &annotation.sha;
    let file = annotation.evidence_file.as_deref();
    let Some(quote) = annotation.span.as_deref() else {
        if annotation.side.is_none() && file.is_none() {
            return Ok(());
        }
        return Err(Error::invalid("--side and --evidence-file need --span")
            .with_tool_message("`side` and `evidenceFile` need `span`"));
    };
    match (annotation.side, file) {
        (Some(Side::Message), None) => check_message(repository, commit, quote),
        (Some(Side::Diff), Some(file)) => check_diff(repository, commit, quote, file),
        (None, _) => Err(Error::invalid("--span needs --side message or --side diff")
            .with_tool_message("`span` needs `side`: message or diff")),
        (Some(Side::Message), Some(_)) => Err(Error::invalid(
            "a quote from the message takes no --evidence-file",
        )
        .with_tool_message("a quote from the message takes no `evidenceFile`")),
        (Some(Side::Diff), None) => Err(Error::invalid(
            "a quote from the diff needs --evidence-file",
        )
        .with_tool_message("a quote from the diff needs `evidenceFile`")),
    }
}

fn unverifiable(why: &str) -> Error {
    Error::new(format!("the quote cannot be verified: {why}"))
        .with_hint("nothing was saved; quote the message, or leave `span` out")
        .with_flag_hint("nothing was saved; quote the message, or leave --span out")
}

fn not_evidence(why: &str) -> Error {
    Error::invalid(format!("the quote is not evidence from that commit: {why}"))
        .with_hint("nothing was saved; copy it exactly from `git show`")
}

/// A blank line ends the header of a commit's object, and the message follows.
fn header_length(raw_commit: &[u8]) -> usize {
    memmem::find(raw_commit, b"\n\n").unwrap_or(raw_commit.len())
}

fn check_message(repository: &Repository, commit: &Oid, quote: &str) -> Result<()> {
    let raw = repository.raw_commit(commit)?;
    match memmem::find(&raw[header_length(&raw)..], quote.as_bytes()) {
        Some(_) => Ok(()),
        None => Err(not_evidence("the commit's message does not contain it")),
    }
}

/// The commit must add the quote to `path` or remove it from there, and not just move it.
fn check_diff(repository: &Repository, commit: &Oid, quote: &str, path: &str) -> Result<()> {
    check_plain_path(path)?;
    let files = changed_files(repository, commit)?;
    let Some(named) = files.iter().position(|file| file.path == path) else {
        return Err(not_evidence(&format!("it does not change {path}")));
    };
    let holders = Holders::find(repository, &files, named, quote)?;
    let on_other_side = match (
        holders.before.contains(&named),
        holders.after.contains(&named),
    ) {
        (true, true) => {
            return Err(not_evidence(&format!(
                "{path} has it both before and after the commit"
            )));
        }
        (false, false) => {
            return Err(not_evidence(&format!(
                "{path} has it neither before nor after the commit"
            )));
        }
        (true, false) => holders.after,
        (false, true) => holders.before,
    };
    if let Some(&other) = on_other_side.first() {
        let other = &files[other].path;
        return Err(not_evidence(&format!(
            "it only moved between {path} and {other}"
        )));
    }
    Ok(())
}

fn check_plain_path(path: &str) -> Result<()> {
    let has_glob = path.contains(['*', '?', '[', ']', '\\']);
    let has_odd_part = path.split('/').any(|part| matches!(part, "" | "." | ".."));
    if !has_glob && !has_odd_part {
        return Ok(());
    }
    let rule = "must be a plain path from the repository's top, with no glob, `.` or `..`";
    Err(Error::invalid(format!("--evidence-file {rule}"))
        .with_tool_message(format!("`evidenceFile` {rule}")))
}

fn changed_files(repository: &Repository, commit: &Oid) -> Result<Vec<FileDiff>> {
    // The parents come from the object itself, as git hides them where a shallow clone ends.
    let raw = repository.raw_commit(commit)?;
    let parents: Vec<Oid> = decode::lossy(&raw[..header_length(&raw)])
        .lines()
        .filter_map(|line| line.strip_prefix("parent ")?.parse().ok())
        .collect();
    if parents.len() > 1 {
        return Err(unverifiable(
            "the commit is a merge, which has no single diff",
        ));
    }
    let files = repository
        .changed_files(parents.first(), commit)
        .map_err(|cause| unverifiable(MISSING_OBJECTS).with_source(cause))?;
    if files.len() > MAX_FILES {
        return Err(unverifiable("the commit changes more than 5,000 files"));
    }
    Ok(files)
}

/// The indexes of the changed files that hold the quote, before the commit and after it.
#[derive(Default)]
struct Holders {
    before: Vec<usize>,
    after: Vec<usize>,
}

/// A changed file, as it is before the commit or after it.
struct FileVersion<'a> {
    file_index: usize,
    is_after: bool,
    blob: &'a Oid,
}

fn versions(files: &[FileDiff]) -> Vec<FileVersion<'_>> {
    let mut versions = Vec::new();
    for (file_index, file) in files.iter().enumerate() {
        if file.is_submodule {
            continue;
        }
        if let Some(blob) = &file.old_blob {
            versions.push(FileVersion {
                file_index,
                is_after: false,
                blob,
            });
        }
        if let Some(blob) = &file.new_blob {
            versions.push(FileVersion {
                file_index,
                is_after: true,
                blob,
            });
        }
    }
    versions
}

impl Holders {
    fn find(
        repository: &Repository,
        files: &[FileDiff],
        named: usize,
        quote: &str,
    ) -> Result<Self> {
        let versions = versions(files);
        let blobs: Vec<String> = versions
            .iter()
            .map(|version| version.blob.to_string())
            .collect();
        let mut holders = Self::default();
        let mut other_files_bytes = 0;
        let mut problem = None;
        repository.objects(&blobs, MAX_FILE_BYTES, &mut |index, object| match object {
            Object::Found(contents) => {
                let version = &versions[index];
                if version.file_index != named {
                    other_files_bytes += contents.len();
                }
                if memmem::find(contents, quote.as_bytes()).is_some() {
                    holders.add(version);
                }
            }
            Object::Missing => problem = Some(MISSING_OBJECTS),
            Object::TooLarge => problem = Some("a changed file is larger than 8 MiB"),
        })?;
        if let Some(problem) = problem {
            return Err(unverifiable(problem));
        }
        if other_files_bytes > MAX_OTHER_FILES_BYTES {
            return Err(unverifiable(
                "the other changed files are larger than 64 MiB",
            ));
        }
        Ok(holders)
    }

    fn add(&mut self, version: &FileVersion<'_>) {
        if version.is_after {
            self.after.push(version.file_index);
        } else {
            self.before.push(version.file_index);
        }
    }
}
