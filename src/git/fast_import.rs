//! Making a commit from bytes in memory, with one `git fast-import` and no index or worktree.

use super::remote::FETCHED_REF;
use super::{Identity, Oid, Repository};
use crate::error::{Error, Result};

/// A file to write or remove in a new commit.
pub struct FileUpdate {
    /// It must be a path that git would not quote.
    pub path: String,
    /// `None` removes the file.
    pub contents: Option<Vec<u8>>,
}

impl Repository {
    /// Makes a commit that has `files` on top of what `parent` has, ready to be pushed.
    pub fn commit_files(
        &self,
        parent: Option<&Oid>,
        files: &[FileUpdate],
        identity: &Identity,
        message: &str,
    ) -> Result<Oid> {
        let mut oids = self
            .git("fast-import --quiet --force --done")
            .input(import_script(parent, files, identity, message))
            .oids()?;
        oids.pop()
            .ok_or_else(|| Error::new("git fast-import named no commit"))
    }
}

fn import_script(
    parent: Option<&Oid>,
    files: &[FileUpdate],
    identity: &Identity,
    message: &str,
) -> Vec<u8> {
    let mut script = Vec::new();
    // A commit must be made on some ref. Resetting it first lets the commit have no parent.
    push_line(&mut script, &format!("reset {FETCHED_REF}"));
    push_line(&mut script, &format!("commit {FETCHED_REF}"));
    push_line(&mut script, "mark :1");
    push_line(&mut script, &format!("author {}", identity.author));
    push_line(&mut script, &format!("committer {}", identity.committer));
    push_data(&mut script, message.as_bytes());
    if let Some(parent) = parent {
        push_line(&mut script, &format!("from {parent}"));
    }
    for FileUpdate { path, contents } in files {
        match contents {
            Some(contents) => {
                push_line(&mut script, &format!("M 100644 inline {path}"));
                push_data(&mut script, contents);
            }
            None => push_line(&mut script, &format!("D {path}")),
        }
    }
    // The blank line ends the commit, and `get-mark` prints its id.
    script.extend_from_slice(b"\nget-mark :1\ndone\n");
    script
}

fn push_line(script: &mut Vec<u8>, line: &str) {
    script.extend_from_slice(line.as_bytes());
    script.push(b'\n');
}

fn push_data(script: &mut Vec<u8>, data: &[u8]) {
    push_line(script, &format!("data {}", data.len()));
    script.extend_from_slice(data);
    script.push(b'\n');
}
