//! A planned change to one file, which is either shown as a diff or made.

use std::borrow::Cow;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use super::settings_file::{self, BOM};
use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::store::lock::Durability;
use crate::store::outside;
use crate::text::decode;

/// One of the things that are installed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Skill,
    Hooks,
    Server,
    WritableRoot,
    Permissions,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Skill => "skill",
            Self::Hooks => "hooks",
            Self::Server => "MCP server",
            Self::WritableRoot => "writable root",
            Self::Permissions => "permission rules",
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ownership {
    /// The file is overwritten, whatever it holds.
    Ours,
    /// The file has the user's settings too, of which every byte stays.
    Shared,
}

/// The file that a part goes into.
pub(super) struct Target {
    pub part: Part,
    pub path: PathBuf,
    pub ownership: Ownership,
    /// Folders that the file's removal leaves empty are removed too, up to this one.
    pub kept_folder: PathBuf,
}

/// What happens to a folder that the file names.
pub(super) enum FolderChange {
    Create(PathBuf),
    RemoveIfEmpty(PathBuf),
}

pub struct FileChange {
    pub part: Part,
    pub path: PathBuf,
    kept_folder: PathBuf,
    /// The text before and after. `None` is no file.
    old: Option<String>,
    new: Option<String>,
    folder: Option<FolderChange>,
}

impl Target {
    /// Plans a change in which `edit` turns what the `earlier` changes leave into the new text.
    pub fn plan(
        self,
        earlier: &[FileChange],
        edit: impl FnOnce(Option<&str>) -> Result<Option<String>>,
    ) -> Result<FileChange> {
        let old = self.text_after(earlier)?;
        // The parsers take no byte order mark, so the user's is set aside and put back.
        let has_bom = old.as_ref().is_some_and(|text| text.starts_with(BOM));
        let keeps_bom = has_bom && self.ownership == Ownership::Shared;
        let bom = if keeps_bom { BOM } else { "" };
        let new = edit(old.as_ref().map(|text| &text[bom.len()..]))
            .map_err(|error| settings_file::left_alone(&self.path, error))?;
        if self.ownership == Ownership::Ours && new.is_some() {
            refuse_link_to_other_name(&self.path)?;
        }
        Ok(FileChange {
            part: self.part,
            path: self.path,
            kept_folder: self.kept_folder,
            old,
            new: new.map(|text| format!("{bom}{text}")),
            folder: None,
        })
    }

    fn text_after(&self, earlier: &[FileChange]) -> Result<Option<String>> {
        if let Some(change) = earlier.iter().rfind(|change| change.path == self.path) {
            return Ok(change.new.clone());
        }
        match self.ownership {
            Ownership::Shared => settings_file::read_exact(&self.path),
            // This text is only compared and shown, so no encoding is a reason to stop.
            Ownership::Ours => {
                let bytes = fs::read(&self.path).optional("read", &self.path)?;
                Ok(bytes.map(|bytes| decode::lossy(&bytes).into_owned()))
            }
        }
    }
}

/// A cloned repository could make our file's name a link to any file of the user's.
fn refuse_link_to_other_name(path: &Path) -> Result<()> {
    if paths::resolve(path)?.file_name() == path.file_name() {
        return Ok(());
    }
    let message = format!("{} is a link to a file of another name", path.display());
    Err(Error::new(message).with_hint("remove the link"))
}

impl FileChange {
    pub(super) fn with_folder(mut self, folder: FolderChange) -> Self {
        self.folder = Some(folder);
        self
    }

    pub fn is_needed(&self) -> bool {
        self.old != self.new
    }

    pub fn diff(&self) -> String {
        unified_diff(
            &self.diff_side(self.old.as_deref()),
            &self.diff_side(self.new.as_deref()),
        )
    }

    fn diff_side<'a>(&'a self, text: Option<&'a str>) -> DiffSide<'a> {
        DiffSide {
            name: match text {
                Some(_) => self.path.to_string_lossy(),
                None => "/dev/null".into(),
            },
            text: text.unwrap_or_default(),
        }
    }

    /// Makes the change. A symbolic link stays, and its target keeps its mode.
    pub fn apply(&self) -> Result<()> {
        match &self.folder {
            Some(FolderChange::Create(dir)) => fs::create_dir_all(dir).context("create", dir)?,
            Some(FolderChange::RemoveIfEmpty(dir)) => {
                // This fails for a folder that has something in it, which is as intended.
                let _ = fs::remove_dir(dir);
            }
            None => {}
        }
        self.remove_leftovers();
        let real_path = paths::resolve(&self.path)?;
        if !self.is_needed() {
            return Ok(());
        }
        let Some(text) = &self.new else {
            return self.remove(&real_path);
        };
        outside::write(&real_path, text.as_bytes(), Durability::Synced).map_err(|error| {
            error.with_hint(
                "make the file's folder writable, or see the change with --dry-run and make it \
                 by hand",
            )
        })
    }

    /// Removes the copy of the file that a killed run left beside it.
    pub fn remove_leftovers(&self) {
        if let Ok(real_path) = paths::resolve(&self.path) {
            outside::remove_leftovers_beside(&real_path);
        }
    }

    fn remove(&self, real_path: &Path) -> Result<()> {
        // The skill is removed whatever it holds, so a link there must not take its target along.
        let file = match self.part {
            Part::Skill => &self.path,
            _ => real_path,
        };
        fs::remove_file(file).optional("remove", file)?;
        for dir in self.path.ancestors().skip(1) {
            if self.kept_folder.starts_with(dir) || fs::remove_dir(dir).is_err() {
                break;
            }
        }
        Ok(())
    }
}

struct DiffSide<'a> {
    name: Cow<'a, str>,
    text: &'a str,
}

/// A diff with one line of context.
fn unified_diff(old: &DiffSide<'_>, new: &DiffSide<'_>) -> String {
    let patch = diffy::DiffOptions::new()
        .set_context_len(1)
        .create_patch(old.text, new.text);
    let formatter = diffy::PatchFormatter::new().suppress_blank_empty(false);
    let text = formatter.fmt_patch(&patch).to_string();
    // diffy's own two lines of names would put a path with a backslash in quotes.
    match text.splitn(3, '\n').nth(2) {
        None | Some("") => String::new(),
        Some(hunks) => format!("--- {}\n+++ {}\n{hunks}", old.name, new.name),
    }
}
