//! Exchanging one ref with a remote, and reading and writing its commits. No worktree, index or branch is involved.

use std::io::{self, Write};

use super::run::failure;
use super::{Git, Oid, Repository};
use crate::error::{Error, Result};
use crate::text::decode;

/// Our copy of the remote's ref, which keeps its objects from being collected.
const COPY: &str = "refs/ctxlog/fetched";
/// A few objects can spell a tree of billions of files.
const MAX_FILES: usize = 2_000_000;

/// A ref on a remote.
pub struct Remote<'a> {
    pub repository: &'a Repository,
    pub name: &'a str,
    pub reference: &'a str,
    /// Whether git and ssh may ask for a password.
    pub may_prompt: bool,
}

pub enum Push {
    Accepted,
    /// The remote answered, and said no.
    Rejected(Error),
    /// There was no answer about the ref, so the push may have arrived or not.
    Failed(Error),
}

pub struct TreeChange {
    pub path: String,
    pub was_there: bool,
    /// `None` if it was removed.
    pub object: Option<Oid>,
    /// Not a symbolic link or a submodule.
    pub is_file: bool,
}

/// A path that needs no quoting, and its contents. `None` removes it.
pub type NewFile = (String, Option<Vec<u8>>);

/// Each as `Name <address> time zone`.
pub struct Identity {
    author: String,
    committer: String,
}

impl Identity {
    pub fn name(&self) -> &str {
        self.author.split(" <").next().unwrap_or_default()
    }
}

impl Remote<'_> {
    fn git(&self, words: &'static str) -> Git {
        let setting = format!("remote.{}.mirror=false", self.name);
        Git::online(&self.repository.top, &setting, words, self.may_prompt)
            .arg("--")
            .arg(self.name)
    }

    /// The ref's commit, or `None` if the remote has no such ref. Only one caller at a time may do this.
    pub fn fetch(&self) -> Result<Option<Oid>> {
        // A git that was killed leaves this behind.
        let _ = std::fs::remove_file(self.repository.common_dir.join(format!("{COPY}.lock")));
        let git = self.git(
            "fetch --quiet --no-tags --no-prune --no-prune-tags --no-filter --no-recurse-submodules \
             --no-write-fetch-head --no-auto-gc --refmap=",
        );
        let output = git.arg(format!("+{}:{COPY}", self.reference)).outcome()?;
        match output.status.success() {
            true => self.repository.refs().object(COPY),
            false if decode::lossy(&output.stderr).contains("ouldn't find remote ref") => Ok(None),
            false => Err(failure("fetch", &output.stderr)),
        }
    }

    /// Never by force. The user's pre-push hook is for code, and may itself run `ctxlog sync`.
    pub fn push(&self, commit: &Oid) -> Result<Push> {
        let git = self.git("push --porcelain --no-verify --no-follow-tags --recurse-submodules=no");
        let output = git.arg(format!("{commit}:{}", self.reference)).outcome()?;
        let (report, complaint) = (decode::lossy(&output.stdout), decode::lossy(&output.stderr));
        let verdict = report
            .lines()
            .find_map(|line| line.strip_prefix("!\t")?.split_once('\t'));
        let words = complaint
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.starts_with("hint:"));
        let words: Vec<&str> = verdict
            .map(|(_, why)| why)
            .into_iter()
            .chain(words)
            .collect();
        let error = failure("push", words.join("\n").as_bytes());
        Ok(match verdict {
            _ if output.status.success() => Push::Accepted,
            None if !complaint.contains(self.reference) => Push::Failed(error),
            _ => Push::Rejected(error),
        })
    }
}

impl Repository {
    pub fn has_synced(&self) -> bool {
        matches!(self.refs().object(COPY), Ok(Some(_)))
    }

    /// The settings whose names match a regular expression, in git's order.
    pub fn settings(&self, pattern: &str) -> Result<Vec<(String, String)>> {
        let output = self.git("config -z --get-regexp").arg(pattern).outcome()?;
        if !matches!(output.status.code(), Some(0 | 1)) {
            return Err(failure("config", &output.stderr));
        }
        let listing = decode::lossy(&output.stdout);
        let pairs = listing
            .split('\0')
            .filter_map(|record| record.split_once('\n'));
        Ok(pairs
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect())
    }

    pub fn set_setting(&self, name: &str, value: &str) -> Result<()> {
        self.git("config --local --replace-all --")
            .args([name, value])
            .bytes()
            .map(drop)
    }

    pub fn identity(&self) -> Result<Identity> {
        let ask = |name| {
            self.git("var").arg(name).text().map_err(|_| {
                Error::new("git does not know who you are").with_hint(
                    "run `git config user.name NAME` and `git config user.email ADDRESS`",
                )
            })
        };
        let (author, committer) =
            crate::parallel::both(|| ask("GIT_AUTHOR_IDENT"), || ask("GIT_COMMITTER_IDENT"));
        Ok(Identity {
            author: author?,
            committer: committer?,
        })
    }

    /// How one commit's files differ from another's. Without `from`, all are new.
    pub fn tree_changes(&self, from: Option<&Oid>, to: &Oid) -> Result<Vec<TreeChange>> {
        let git = match from {
            Some(from) => self
                .git("diff-tree -r -z --no-renames --ignore-submodules=none")
                .arg(from),
            None => self.git("ls-tree -r -z --full-tree"),
        };
        git.arg(to).arg("--").stream(|output| {
            let mut records =
                io::BufRead::split(output, 0).map(|bytes| Ok(decode::lossy(&bytes?).into_owned()));
            let mut changes = Vec::new();
            while let Some::<io::Result<String>>(record) = records.next() {
                let record = record?;
                let (fields, path) = match record.split_once('\t') {
                    Some((fields, path)) => (fields, path.to_owned()),
                    None => (&*record, records.next().transpose()?.unwrap_or_default()),
                };
                let (mode, object, status) = match fields.split(' ').collect::<Vec<_>>()[..] {
                    [mode, _, object] => (mode, object, "A"),
                    [_, mode, _, object, status] => (mode, object, status),
                    _ => return Err(io::ErrorKind::InvalidData.into()),
                };
                let object = object.parse().ok().filter(|_| status != "D");
                changes.push(TreeChange {
                    path,
                    was_there: status != "A",
                    object,
                    is_file: mode.starts_with("100"),
                });
                if changes.len() > MAX_FILES {
                    return Err(io::Error::other(format!(
                        "the commit has more than {MAX_FILES} files"
                    )));
                }
            }
            Ok(changes)
        })
    }

    /// The plain files below a folder in the main worktree's last commit, by their paths within that folder.
    pub fn committed_below(&self, folder: &str) -> Vec<(String, Oid)> {
        let git = self
            .main_top
            .as_ref()
            .map(|top| Git::new(top, "ls-tree -r -z HEAD --").arg(folder));
        // It fails if there is no commit yet.
        let listing = git.and_then(|git| git.text().ok()).unwrap_or_default();
        let file = |record: &str| {
            let (fields, path) = record.strip_prefix("100")?.split_once('\t')?;
            Some((
                path.strip_prefix(folder)?.strip_prefix('/')?.to_owned(),
                fields.rsplit(' ').next()?.parse().ok()?,
            ))
        };
        listing.split('\0').filter_map(file).collect()
    }

    /// Makes a commit that has `files` on top of what `parent` has.
    pub fn commit_files(
        &self,
        parent: Option<&Oid>,
        files: &[NewFile],
        by: &Identity,
        message: &str,
    ) -> Result<Oid> {
        let Identity { author, committer } = by;
        let mut stream = format!(
            "reset {COPY}\ncommit {COPY}\nmark :1\nauthor {author}\ncommitter {committer}\ndata {}\n{message}\n{}",
            message.len(),
            parent.map(|parent| format!("from {parent}\n")).unwrap_or_default()
        )
        .into_bytes();
        for (path, contents) in files {
            let written = match contents {
                Some(bytes) => write!(stream, "M 100644 inline {path}\ndata {}\n", bytes.len())
                    .and(stream.write_all(bytes)),
                None => write!(stream, "D {path}"),
            };
            written
                .and(writeln!(stream))
                .expect("a Vec takes any write");
        }
        stream.extend(b"\nget-mark :1\ndone\n");
        let made = self
            .git("fast-import --quiet --force --done")
            .input(stream)
            .oids()?
            .pop();
        made.ok_or_else(|| Error::new("git fast-import named no commit"))
    }
}
