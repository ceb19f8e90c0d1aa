//! Reading refs without starting git, which a hook has no time for.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::Path;

use super::{Oid, Repository, reftable};
use crate::error::{Error, IoContext, Result};

const HEADS: &str = "refs/heads/";
/// What the HEAD file holds where the real one is in a reftable.
const REFTABLE_STUB: &str = "refs/heads/.invalid";
const DEFAULT_DEFAULTS: &[&str] = &["main", "master", "trunk", "develop"];

#[derive(Clone)]
pub(super) enum Value {
    Object(Oid),
    Symbolic(String),
}

/// HEAD, branches and remote-tracking branches. Tags come after them, and are not read.
pub(super) type Table = HashMap<String, Value>;
const PAST_THE_BRANCHES: &str = "refs/s";

pub enum Head {
    /// It need not have a commit yet.
    Branch(String),
    Detached,
}

/// The branch that others are merged into.
pub struct DefaultBranch {
    pub name: String,
    /// Where it stands here and on the remotes.
    pub tips: Vec<Oid>,
}

pub struct Refs<'a> {
    repository: &'a Repository,
    /// Read when the first ref turns out not to be a loose file.
    table: OnceCell<Table>,
}

/// Whether git-check-ref-format(1) allows this below `refs/heads/`. Such a name cannot lead out of that folder.
pub fn is_branch_name(name: &str) -> bool {
    let is_part =
        |part: &str| !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock");
    name.split('/').all(is_part)
        && !name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        && !["..", "@{"].iter().any(|pair| name.contains(pair))
        && !name.ends_with('.')
}

impl Repository {
    pub fn refs(&self) -> Refs<'_> {
        Refs {
            repository: self,
            table: OnceCell::new(),
        }
    }

    /// `None` on a branch with no commit yet.
    pub fn head_commit(&self) -> Result<Option<Oid>> {
        match head_in(&self.git_dir)? {
            Some(Value::Symbolic(name)) => self.refs().object(&name),
            Some(Value::Object(oid)) => Ok(Some(oid)),
            None => Ok(None),
        }
    }

    /// In the middle of a rebase, this is the branch that is being rebased.
    pub fn head(&self) -> Result<Head> {
        let rebased = || {
            let name = |dir| fs::read_to_string(self.git_dir.join(dir).join("head-name")).ok();
            Some(
                name("rebase-merge")
                    .or_else(|| name("rebase-apply"))?
                    .trim_end()
                    .to_owned(),
            )
        };
        let name = match head_in(&self.git_dir)? {
            Some(Value::Symbolic(name)) => Some(name),
            _ => rebased(),
        };
        Ok(name
            .and_then(|name| Some(Head::Branch(name.strip_prefix(HEADS)?.to_owned())))
            .unwrap_or(Head::Detached))
    }
}

fn head_in(git_dir: &Path) -> Result<Option<Value>> {
    match loose(&git_dir.join("HEAD"))? {
        Some(Value::Symbolic(name)) if name == REFTABLE_STUB => {
            Ok(reftable::read(git_dir, "I")?.remove("HEAD"))
        }
        other => Ok(other),
    }
}

impl Refs<'_> {
    pub fn branch(&self, name: &str) -> Result<Option<Oid>> {
        self.object(&format!("{HEADS}{name}"))
    }

    pub fn remote_branch(&self, remote: &str, name: &str) -> Result<Option<Oid>> {
        self.object(&format!("refs/remotes/{remote}/{name}"))
    }

    /// The one that a remote names, else the first usual name that exists, else the main worktree's.
    pub fn default_branch(&self) -> Result<Option<DefaultBranch>> {
        let (mut names, remotes) = (Vec::new(), self.repository.remotes());
        for prefix in remotes
            .iter()
            .map(|remote| format!("refs/remotes/{remote}/"))
        {
            if let Some(Value::Symbolic(target)) = self.value(&format!("{prefix}HEAD"))? {
                names.extend(target.strip_prefix(&prefix).map(str::to_owned));
            }
        }
        names.extend(DEFAULT_DEFAULTS.iter().map(|&name| name.to_owned()));
        if let Some(Value::Symbolic(target)) = head_in(&self.repository.common_dir)? {
            names.extend(target.strip_prefix(HEADS).map(str::to_owned));
        }
        for name in names {
            let mut tips = Vec::from_iter(self.branch(&name)?);
            for remote in &remotes {
                tips.extend(self.remote_branch(remote, &name)?);
            }
            tips.dedup();
            if !tips.is_empty() {
                return Ok(Some(DefaultBranch { name, tips }));
            }
        }
        Ok(None)
    }

    pub(super) fn object(&self, name: &str) -> Result<Option<Oid>> {
        let mut value = self.value(name)?;
        // Git follows as many.
        for _ in 0..5 {
            match value {
                Some(Value::Symbolic(target)) => value = self.value(&target)?,
                Some(Value::Object(oid)) => return Ok(Some(oid)),
                None => break,
            }
        }
        Ok(None)
    }

    fn value(&self, name: &str) -> Result<Option<Value>> {
        let dir = &self.repository.common_dir;
        if !is_branch_name(name) {
            return Ok(None);
        }
        if let Some(value) = loose(&dir.join(name))? {
            return Ok(Some(value));
        }
        if self.table.get().is_none() {
            let table = if dir.join("reftable").is_dir() {
                reftable::read(dir, PAST_THE_BRANCHES)
            } else {
                packed(dir)
            };
            let _ = self.table.set(table?);
        }
        Ok(self.table.get().and_then(|table| table.get(name)).cloned())
    }
}

fn loose(path: &Path) -> Result<Option<Value>> {
    use ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
    let bytes = match fs::read(path) {
        Err(cause)
            if matches!(
                cause.kind(),
                NotFound | NotADirectory | IsADirectory | InvalidFilename
            ) =>
        {
            return Ok(None);
        }
        other => other.context("read", path)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    match text.strip_prefix("ref:") {
        Some(target) => Ok(Some(Value::Symbolic(target.trim().to_owned()))),
        None => text
            .trim()
            .parse()
            .map(|oid| Some(Value::Object(oid)))
            .map_err(|_| damaged(path)),
    }
}

pub(super) fn damaged(path: &Path) -> Error {
    Error::new(format!(
        "{} does not hold refs as git writes them",
        path.display()
    ))
    .with_hint("`git fsck` says more")
}

fn packed(dir: &Path) -> Result<Table> {
    let (path, mut table, mut is_sorted) = (dir.join("packed-refs"), Table::new(), false);
    let Some(file) = File::open(&path).optional("open", &path)? else {
        return Ok(table);
    };
    for line in BufReader::new(file).split(b'\n') {
        let line = line.context("read", &path)?;
        match String::from_utf8_lossy(&line).split_once(' ') {
            Some(("#", traits)) => is_sorted = traits.contains(" sorted"),
            Some((_, name)) if is_sorted && name > PAST_THE_BRANCHES => break,
            Some((oid, name)) => {
                table.extend(oid.parse().map(|oid| (name.to_owned(), Value::Object(oid))))
            }
            None => {}
        }
    }
    Ok(table)
}
