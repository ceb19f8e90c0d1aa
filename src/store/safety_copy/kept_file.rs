//! One file's links in the safety copy: making them, moving them aside, and putting them back.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::former::FormerVersions;
use super::{CURRENT_DIR, FORMER_DIR, Role};
use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::platform::{self, FileId};
use crate::store::replace;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;

/// A link is tried again only if another writer, who has a newer file, changed it meanwhile.
const LINK_ATTEMPTS: usize = 16;

#[derive(Clone, Debug)]
pub struct KeptFile {
    /// Where the file lies in the store.
    path: PathBuf,
    /// The same, relative to the top of the worktree.
    relative: PathBuf,
    role: Role,
    copy_dir: PathBuf,
    /// The link to the file as ctxlog last saw it.
    link: PathBuf,
    former: FormerVersions,
}

/// What came of making sure that the copy has a locked file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adoption {
    AlreadyLinked,
    NewlyLinked,
    /// The path names another file by now, so that one has to be locked instead.
    FileReplaced,
}

impl KeptFile {
    pub(super) fn new(path: &Path, relative: &Path, role: Role, copy_dir: &Path) -> Self {
        Self {
            path: path.to_owned(),
            relative: relative.to_owned(),
            role,
            copy_dir: copy_dir.to_owned(),
            link: copy_dir.join(CURRENT_DIR).join(relative),
            former: FormerVersions::new(copy_dir.join(FORMER_DIR).join(relative)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's path as git knows it.
    pub fn relative_path(&self) -> &Path {
        &self.relative
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn former(&self) -> &FormerVersions {
        &self.former
    }

    pub fn link(&self) -> &Path {
        &self.link
    }

    /// Whether the file that ctxlog last saw at the path has since been removed or replaced.
    pub fn was_replaced(&self) -> bool {
        match FileId::at(&self.link) {
            Ok(linked) => FileId::at(&self.path).ok() != Some(linked),
            Err(_) => false,
        }
    }

    /// Whether the store may lack something that the copy has. This opens no file.
    pub fn may_have_lost(&self) -> bool {
        self.was_replaced() || self.former.dir().exists()
    }

    /// Makes sure that the copy has `file`, which the caller has locked and is about to write.
    ///
    /// `is_ours` says that the caller has just created it, so that no git can be writing it.
    pub fn adopt(&self, file: &Snapshot, is_ours: bool) -> Result<Adoption> {
        if self.is_linked_to(file.id()) {
            return Ok(Adoption::AlreadyLinked);
        }
        for _ in 0..LINK_ATTEMPTS {
            if FileId::at(&self.path).ok() != Some(file.id()) {
                return Ok(Adoption::FileReplaced);
            }
            self.retire_link()?;
            // A link is made by path, and git may have put another file there in between.
            if self.add_link()? && self.is_linked_to(file.id()) {
                self.former.record_start(file, self.role, is_ours)?;
                return Ok(Adoption::NewlyLinked);
            }
        }
        Err(Error::io("link", &self.link, ErrorKind::Interrupted.into()))
    }

    pub fn is_linked_to(&self, file: FileId) -> bool {
        FileId::at(&self.link).is_ok_and(|linked| linked == file)
    }

    /// Links whatever lies at the path. Returns false if it is gone, or if there is a link already.
    pub(super) fn add_link(&self) -> Result<bool> {
        create_copy_dir(&self.copy_dir)?;
        paths::create_parent(&self.link)?;
        link_if_free(&self.path, &self.link)
    }

    /// Moves the link, if there is one, to the former versions.
    pub fn retire_link(&self) -> Result<()> {
        let Some(linked) = FileId::at(&self.link).optional("open", &self.link)? else {
            return Ok(());
        };
        // A rewrite that was killed just before its rename had already linked its new version.
        let is_unfinished = FileId::at(&replace::leftover_of(&self.path)).ok() == Some(linked);
        let is_outdated_state = self.role == Role::State && self.path.exists();
        if is_unfinished || is_outdated_state {
            return paths::remove_all(&self.link);
        }
        self.former.take_in(&self.link)
    }

    /// Points the link at `new`, which is about to replace the file `old` in the store.
    ///
    /// The link goes first. The other way round, a kill would make the removed lines look lost.
    pub fn relink(&self, old: FileId, new: &Path) -> Result<()> {
        if !self.is_linked_to(old) {
            self.retire_link()?;
        }
        self.former.forget_start(&self.link)?;
        // A rename swaps the link in one step, so that there is no moment without one.
        let staged = replace::leftover_of(&self.link);
        paths::remove_all(&staged)?;
        if fs::hard_link(new, &staged).is_ok() && fs::rename(&staged, &self.link).is_ok() {
            return Ok(());
        }
        // No link is better than one that holds on to what is being removed.
        paths::remove_all(&staged)?;
        paths::remove_all(&self.link)
    }

    /// Links a state file that has just been written whole, and lets its earlier versions go.
    pub fn link_anew(&self) -> Result<()> {
        paths::remove_all(&self.link)?;
        self.add_link()?;
        paths::remove_all(self.former.dir())
    }

    /// Removes the link to `file`, which is being removed from the store on purpose.
    pub fn unlink(&self, file: FileId) -> Result<()> {
        if self.is_linked_to(file) {
            self.former.forget_start(&self.link)?;
            paths::remove_all(&self.link)?;
        }
        Ok(())
    }

    /// Whether the copy has the file while the store has nothing at its path.
    pub fn is_only_in_copy(&self) -> bool {
        self.path.symlink_metadata().is_err() && (self.link.exists() || self.former.dir().exists())
    }

    /// When any of the copy's versions was last written to.
    pub fn last_written(&self) -> Result<Option<Timestamp>> {
        let mut files = vec![self.link.clone()];
        files.extend(self.former.list()?.into_iter().map(|version| version.path));
        let times = files
            .iter()
            .filter_map(|file| file.metadata().ok()?.modified().ok());
        Ok(times.max().map(Timestamp::from))
    }

    /// Gives the last version of a state file its path again, unless another file has it.
    pub fn put_back(&self) -> Result<()> {
        let last_version = match self.former.list()?.pop() {
            Some(version) if !self.link.exists() => version.path,
            _ => self.link.clone(),
        };
        paths::create_parent(&self.path)?;
        if link_if_free(&last_version, &self.path)? {
            self.link_anew()?;
        }
        Ok(())
    }
}

/// Returns false if `original` is gone, or if `link` exists.
fn link_if_free(original: &Path, link: &Path) -> Result<bool> {
    match fs::hard_link(original, link) {
        Ok(()) => Ok(true),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {
            Ok(false)
        }
        Err(cause) => Err(Error::io("link", link, cause)),
    }
}

/// The copy holds pins, so it is as private as `.local/`.
pub(super) fn create_copy_dir(dir: &Path) -> Result<()> {
    match platform::create_private_dir(dir) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
            Err(Error::io("create", dir, cause))
        }
        _ => Ok(()),
    }
}
