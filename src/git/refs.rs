//! Reading refs without starting git, which a hook has no time for.
//!
//! A ref is a *loose* file of its own, or else is *packed* with the others: in `packed-refs`, or in
//! a stack of reftables.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::packed_refs::{PackedRefs, RefCache};
use super::ref_value::{RefValue, damaged_refs};
use super::reftable::Stack;
use super::{Oid, Repository, config_file};
use crate::error::{Error, IoContext, Result};

pub(super) const BRANCH_PREFIX: &str = "refs/heads/";
const PACKED_REFS: &str = "packed-refs";
const REFTABLE_DIR: &str = "reftable";
/// What the HEAD file holds where the real one is in a reftable.
const REFTABLE_STUB: &str = "refs/heads/.invalid";
const USUAL_DEFAULT_BRANCHES: &[&str] = &["main", "master", "trunk", "develop"];
/// Git follows as many.
const MAX_SYMBOLIC_DEPTH: usize = 5;
/// One read of this size has the line of nearly any loose ref.
const LOOSE_READ_BYTES: usize = 256;

pub enum Head {
    /// The branch need not have a commit yet.
    Branch(String),
    Detached,
}

/// The branch that others are merged into.
pub struct DefaultBranch {
    pub name: String,
    /// Where it stands here and on the remotes.
    pub tips: Vec<Oid>,
}

/// A repository's refs. A look-up costs about the same however many there are, and least if one
/// value serves for all.
pub struct Refs<'a> {
    repository: &'a Repository,
    cache: Option<&'a dyn RefCache>,
    /// Opened when the first ref turns out not to be loose.
    packed: RefCell<Option<Packed<'a>>>,
}

enum Packed<'a> {
    Nothing,
    File(PackedRefs<'a>),
    Reftables(Stack),
}

/// Whether git-check-ref-format(1) allows this below `refs/heads/`. Such a name cannot lead out of
/// that folder.
pub fn is_branch_name(name: &str) -> bool {
    name.split('/').all(is_name_part)
        && !name.contains(is_forbidden_in_name)
        && !name.contains("..")
        && !name.contains("@{")
        && !name.ends_with('.')
}

fn is_name_part(part: &str) -> bool {
    !part.is_empty() && !part.starts_with('.') && !part.ends_with(".lock")
}

fn is_forbidden_in_name(character: char) -> bool {
    character.is_ascii_control() || " ~^:?*[\\".contains(character)
}

impl Repository {
    pub fn refs(&self) -> Refs<'_> {
        Refs {
            repository: self,
            cache: None,
            packed: RefCell::new(None),
        }
    }

    pub(super) fn has_reftables(&self) -> bool {
        self.common_dir.join(REFTABLE_DIR).is_dir()
    }

    /// `None` on a branch with no commit yet.
    pub fn head_commit(&self) -> Result<Option<Oid>> {
        match read_head(&self.git_dir)? {
            Some(RefValue::Symbolic(name)) => self.refs().resolve(&name),
            Some(RefValue::Object(oid)) => Ok(Some(oid)),
            None => Ok(None),
        }
    }

    /// In the middle of a rebase, this is the branch that is being rebased.
    pub fn head(&self) -> Result<Head> {
        let name = match read_head(&self.git_dir)? {
            Some(RefValue::Symbolic(name)) => name,
            _ => self.ref_being_rebased().unwrap_or_default(),
        };
        match name.strip_prefix(BRANCH_PREFIX) {
            Some(branch) => Ok(Head::Branch(branch.to_owned())),
            None => Ok(Head::Detached),
        }
    }

    fn ref_being_rebased(&self) -> Option<String> {
        // Git has two ways to rebase, and each keeps a folder of its own.
        for folder in ["rebase-merge", "rebase-apply"] {
            if let Ok(name) = fs::read_to_string(self.git_dir.join(folder).join("head-name")) {
                return Some(name.trim_end().to_owned());
            }
        }
        None
    }
}

impl<'a> Refs<'a> {
    /// Lets look-ups stay quick even if `packed-refs` is not sorted.
    pub fn with_cache(mut self, cache: &'a dyn RefCache) -> Self {
        self.cache = Some(cache);
        self
    }

    pub fn branch(&self, name: &str) -> Result<Option<Oid>> {
        self.resolve(&format!("{BRANCH_PREFIX}{name}"))
    }

    pub fn remote_branch(&self, remote: &str, name: &str) -> Result<Option<Oid>> {
        self.resolve(&format!("refs/remotes/{remote}/{name}"))
    }

    /// The one that a remote names, else the first usual name that exists, else the branch of the
    /// main worktree.
    pub fn default_branch(&self) -> Result<Option<DefaultBranch>> {
        let remotes = config_file::remotes(&self.repository.common_dir);
        for name in self.default_branch_candidates(&remotes)? {
            let tips = self.tips_of(&name, &remotes)?;
            if !tips.is_empty() {
                return Ok(Some(DefaultBranch { name, tips }));
            }
        }
        Ok(None)
    }

    /// Where the default branch stands, if that can be found out.
    pub fn default_tips(&self) -> Vec<Oid> {
        match self.default_branch() {
            Ok(Some(branch)) => branch.tips,
            _ => Vec::new(),
        }
    }

    fn default_branch_candidates(&self, remotes: &[String]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for remote in remotes {
            let prefix = format!("refs/remotes/{remote}/");
            if let Some(RefValue::Symbolic(target)) = self.value(&format!("{prefix}HEAD"))?
                && let Some(name) = target.strip_prefix(&prefix)
            {
                names.push(name.to_owned());
            }
        }
        names.extend(USUAL_DEFAULT_BRANCHES.iter().map(|&name| name.to_owned()));
        if let Some(RefValue::Symbolic(target)) = read_head(&self.repository.common_dir)?
            && let Some(name) = target.strip_prefix(BRANCH_PREFIX)
        {
            names.push(name.to_owned());
        }
        Ok(names)
    }

    /// Where a branch stands here and on each remote.
    fn tips_of(&self, branch: &str, remotes: &[String]) -> Result<Vec<Oid>> {
        let mut tips = Vec::new();
        if let Some(tip) = self.branch(branch)? {
            tips.push(tip);
        }
        for remote in remotes {
            if let Some(tip) = self.remote_branch(remote, branch)? {
                tips.push(tip);
            }
        }
        tips.dedup();
        Ok(tips)
    }

    /// The object that a whole name leads to, through any symbolic refs.
    pub(super) fn resolve(&self, name: &str) -> Result<Option<Oid>> {
        let mut value = self.value(name)?;
        for _ in 0..MAX_SYMBOLIC_DEPTH {
            match value {
                Some(RefValue::Symbolic(target)) => value = self.value(&target)?,
                Some(RefValue::Object(oid)) => return Ok(Some(oid)),
                None => break,
            }
        }
        Ok(None)
    }

    fn value(&self, name: &str) -> Result<Option<RefValue>> {
        // The name becomes a path, and may have come from another clone.
        if !is_branch_name(name) {
            return Ok(None);
        }
        if let Some(value) = read_loose(&self.repository.common_dir.join(name))? {
            return Ok(Some(value));
        }
        let mut packed = self.packed.borrow_mut();
        let packed = match &mut *packed {
            Some(packed) => packed,
            unopened => unopened.insert(self.open_packed()?),
        };
        match packed {
            Packed::Nothing => Ok(None),
            Packed::Reftables(stack) => stack.find(name),
            Packed::File(file) => {
                let path = self.repository.common_dir.join(PACKED_REFS);
                let oid = file.find(name).context("read", &path)?;
                Ok(oid.map(RefValue::Object))
            }
        }
    }

    fn open_packed(&self) -> Result<Packed<'a>> {
        let common_dir = &self.repository.common_dir;
        if self.repository.has_reftables() {
            let stack = Stack::open(&common_dir.join(REFTABLE_DIR))?;
            return Ok(Packed::Reftables(stack));
        }
        let path = common_dir.join(PACKED_REFS);
        let file = PackedRefs::open(&path, self.cache).optional("open", &path)?;
        Ok(file.map_or(Packed::Nothing, Packed::File))
    }
}

fn read_head(git_dir: &Path) -> Result<Option<RefValue>> {
    // With `core.preferSymlinkRefs`, HEAD is a link to its branch's file.
    if let Ok(target) = git_dir.join("HEAD").read_link()
        && let Some(name) = target.to_str().filter(|name| name.starts_with("refs/"))
    {
        return Ok(Some(RefValue::Symbolic(name.to_owned())));
    }
    match read_loose(&git_dir.join("HEAD"))? {
        Some(RefValue::Symbolic(name)) if name == REFTABLE_STUB => {
            Stack::open(&git_dir.join(REFTABLE_DIR))?.find("HEAD")
        }
        other => Ok(other),
    }
}

fn read_loose(path: &Path) -> Result<Option<RefValue>> {
    let bytes = match first_line(path) {
        Ok(bytes) => bytes,
        Err(cause) if means_no_such_ref(&cause) => return Ok(None),
        Err(cause) => return Err(Error::io("read", path, cause)),
    };
    let text = String::from_utf8_lossy(&bytes);
    if let Some(target) = text.strip_prefix("ref:") {
        return Ok(Some(RefValue::Symbolic(target.trim().to_owned())));
    }
    match text.trim().parse() {
        Ok(oid) => Ok(Some(RefValue::Object(oid))),
        Err(_) => Err(damaged_refs(path)),
    }
}

/// This takes two system calls fewer than reading the whole file.
fn first_line(path: &Path) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    BufReader::with_capacity(LOOSE_READ_BYTES, File::open(path)?).read_until(b'\n', &mut line)?;
    Ok(line)
}

/// Where the branch `a/b` exists, `a` is a folder and `a/b/c` lies below a file.
fn means_no_such_ref(cause: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
    matches!(
        cause.kind(),
        NotFound | NotADirectory | IsADirectory | InvalidFilename
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branch_names_follow_the_rules_of_git() {
        for name in ["main", "fix/a-1.2", "naïve", "a@b", "a.locked", "a./b"] {
            assert!(is_branch_name(name), "{name:?}");
        }
        let refused = [
            "", "/a", "a/", "a//b", "../a", "a..b", ".a", "a/.b", "a.", "a.lock", "a.lock/b",
            "a b", "a\tb", "a\x7f", "a~1", "a^", "a:b", "a?", "a*", "a[", "a\\b", "a@{1}",
        ];
        for name in refused {
            assert!(!is_branch_name(name), "{name:?}");
        }
    }
}
