//! Reading refs without starting git, which a hook has no time for.
//!
//! A ref is a *loose* file of its own, or else is *packed* with the others: in `packed-refs`, or in
//! a stack of reftables.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use super::ref_value::{RefMap, RefValue, damaged_refs};
use super::{Oid, Repository, config_file, reftable};
use crate::error::{Error, IoContext, Result};

const BRANCH_PREFIX: &str = "refs/heads/";
const REFTABLE_DIR: &str = "reftable";
/// What the HEAD file holds where the real one is in a reftable.
const REFTABLE_STUB: &str = "refs/heads/.invalid";
const USUAL_DEFAULT_BRANCHES: &[&str] = &["main", "master", "trunk", "develop"];
/// Git follows as many.
const MAX_SYMBOLIC_DEPTH: usize = 5;

/// Packed refs are sorted, and reading stops at these names. The second comes after `refs/remotes`
/// and before the tags, of which there may be many thousands.
const NAME_AFTER_HEAD: &str = "I";
const NAME_AFTER_BRANCHES: &str = "refs/s";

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

/// A repository's branches and remote-tracking branches.
pub struct Refs<'a> {
    repository: &'a Repository,
    /// Read when the first ref turns out not to be loose.
    packed: OnceCell<RefMap>,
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
            packed: OnceCell::new(),
        }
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

impl Refs<'_> {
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
        Ok(self.packed()?.get(name).cloned())
    }

    fn packed(&self) -> Result<&RefMap> {
        if let Some(refs) = self.packed.get() {
            return Ok(refs);
        }
        let common_dir = &self.repository.common_dir;
        let reftable_dir = common_dir.join(REFTABLE_DIR);
        let refs = if reftable_dir.is_dir() {
            reftable::read(&reftable_dir, NAME_AFTER_BRANCHES)?
        } else {
            read_packed_refs(&common_dir.join("packed-refs"))?
        };
        Ok(self.packed.get_or_init(|| refs))
    }
}

fn read_head(git_dir: &Path) -> Result<Option<RefValue>> {
    match read_loose(&git_dir.join("HEAD"))? {
        Some(RefValue::Symbolic(name)) if name == REFTABLE_STUB => {
            let mut refs = reftable::read(&git_dir.join(REFTABLE_DIR), NAME_AFTER_HEAD)?;
            Ok(refs.remove("HEAD"))
        }
        other => Ok(other),
    }
}

fn read_loose(path: &Path) -> Result<Option<RefValue>> {
    let bytes = match fs::read(path) {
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

/// Where the branch `a/b` exists, `a` is a folder and `a/b/c` lies below a file.
fn means_no_such_ref(cause: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
    matches!(
        cause.kind(),
        NotFound | NotADirectory | IsADirectory | InvalidFilename
    )
}

fn read_packed_refs(path: &Path) -> Result<RefMap> {
    match File::open(path).optional("open", path)? {
        Some(file) => parse_packed_refs(BufReader::new(file)).context("read", path),
        None => Ok(RefMap::new()),
    }
}

fn parse_packed_refs(file: impl BufRead) -> io::Result<RefMap> {
    let mut refs = RefMap::new();
    let mut is_sorted = false;
    for line in file.split(b'\n') {
        let line = line?;
        match String::from_utf8_lossy(&line).split_once(' ') {
            Some(("#", traits)) => is_sorted = traits.contains(" sorted"),
            Some((_, name)) if is_sorted && name > NAME_AFTER_BRANCHES => break,
            Some((oid, name)) => {
                if let Ok(oid) = oid.parse() {
                    refs.insert(name.to_owned(), RefValue::Object(oid));
                }
            }
            // The line `^ID` gives the commit of the tag above it.
            None => {}
        }
    }
    Ok(refs)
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

    #[test]
    fn packed_refs_are_read_past_the_tags_only_if_unsorted() {
        let id = "a".repeat(40);
        let body = format!("{id} refs/heads/a\n{id} refs/tags/v1\n^{id}\n{id} refs/heads/b\n");
        let cases: [(&str, &[&str]); 2] = [
            ("# pack-refs with: peeled sorted \n", &["refs/heads/a"]),
            (
                "# pack-refs with: peeled \n",
                &["refs/heads/a", "refs/heads/b", "refs/tags/v1"],
            ),
        ];
        for (header, expected) in cases {
            let refs = parse_packed_refs(format!("{header}{body}").as_bytes()).unwrap();
            let mut names: Vec<String> = refs.into_keys().collect();
            names.sort();
            assert_eq!(names, expected, "{header}");
        }
    }
}
