//! A planned change to one file: shown by --dry-run, or made.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::store::lock::Durability;
use crate::store::replace;
use crate::text::decode;

const BOM: &str = "\u{feff}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Skill,
    Hooks,
    Server,
    WritableRoot,
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Skill => "skill",
            Self::Hooks => "hooks",
            Self::Server => "MCP server",
            Self::WritableRoot => "writable root",
        })
    }
}

/// A folder that the file names.
pub(super) enum Folder {
    Create(PathBuf),
    RemoveIfEmpty(PathBuf),
}

pub struct FileChange {
    pub part: Part,
    pub path: PathBuf,
    /// Folders that the change leaves empty are removed, up to this one.
    kept: PathBuf,
    /// `None` is no file.
    old: Option<String>,
    new: Option<String>,
    folder: Option<Folder>,
}

/// A settings file's text without its byte order mark, if there is such a file.
pub fn read(path: &Path) -> Result<Option<String>> {
    Ok(read_whole(path)?.map(|text| text.trim_start_matches(BOM).to_owned()))
}

fn read_whole(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = fs::read(path).optional("read", path)? else {
        return Ok(None);
    };
    let encoding = decode::wide_encoding(&bytes);
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|_| encoding.is_none())
        .ok_or_else(|| {
            let message = format!(
                "{} is {}, and was left alone",
                path.display(),
                encoding.unwrap_or("not UTF-8")
            );
            Error::new(message).with_hint("save it as UTF-8")
        })?;
    Ok(Some(text))
}

/// Names the file in an error about its text.
pub fn about(path: &Path, error: &Error) -> Error {
    let named = Error::new(format!("{} was left alone: {error}", path.display()));
    named.with_hint(error.hint().unwrap_or("mend it and run this again"))
}

impl FileChange {
    /// `edit` turns what the `earlier` changes leave into the new text. A file that `is_all_ours` is overwritten, whatever it holds.
    pub(super) fn plan(
        part: Part,
        path: PathBuf,
        kept: &Path,
        is_all_ours: bool,
        earlier: &[Self],
        edit: impl FnOnce(Option<&str>) -> Result<Option<String>>,
    ) -> Result<Self> {
        let old = if let Some(earlier) = earlier.iter().rfind(|earlier| earlier.path == path) {
            earlier.new.clone()
        } else if is_all_ours {
            fs::read(&path)
                .optional("read", &path)?
                .map(|bytes| decode::lossy(&bytes).into_owned())
        } else {
            read_whole(&path)?
        };
        let bom = old
            .as_ref()
            .filter(|text| !is_all_ours && text.starts_with(BOM))
            .map_or("", |_| BOM);
        let new = edit(old.as_ref().map(|text| &text[bom.len()..]))
            .map_err(|error| about(&path, &error))?;
        // A cloned repository could make our file's name a link to any file of the user's.
        if is_all_ours && new.is_some() && paths::resolve(&path)?.file_name() != path.file_name() {
            return Err(Error::new(format!(
                "{} is a link to a file of another name",
                path.display()
            ))
            .with_hint("remove the link"));
        }
        let new = new.map(|text| format!("{bom}{text}"));
        Ok(Self {
            part,
            path,
            kept: kept.to_owned(),
            old,
            new,
            folder: None,
        })
    }

    pub(super) fn with(self, folder: Folder) -> Self {
        Self {
            folder: Some(folder),
            ..self
        }
    }

    pub fn is_needed(&self) -> bool {
        self.old != self.new
    }

    pub fn diff(&self) -> String {
        let name = |text: &Option<String>| {
            if text.is_some() {
                self.path.to_string_lossy()
            } else {
                "/dev/null".into()
            }
        };
        let diff = TextDiff::from_lines(
            self.old.as_deref().unwrap_or(""),
            self.new.as_deref().unwrap_or(""),
        );
        diff.unified_diff()
            .context_radius(1)
            .header(&name(&self.old), &name(&self.new))
            .to_string()
    }

    /// A symbolic link stays, and its target keeps its mode.
    pub fn apply(&self) -> Result<()> {
        match &self.folder {
            Some(Folder::Create(dir)) => fs::create_dir_all(dir).context("create", dir)?,
            Some(Folder::RemoveIfEmpty(dir)) => drop(fs::remove_dir(dir)),
            None => {}
        }
        let real = paths::resolve(&self.path)?;
        match &self.new {
            _ if !self.is_needed() => Ok(()),
            Some(text) => replace::write(&real, text.as_bytes(), Durability::Synced).map_err(|error| {
                error.with_hint(
                    "make the file's folder writable, or see the change with --dry-run and make it by hand",
                )
            }),
            None => {
                let file = if self.part == Part::Skill { &self.path } else { &real };
                fs::remove_file(file).optional("remove", file)?;
                self.path
                    .ancestors()
                    .skip(1)
                    .take_while(|dir| !self.kept.starts_with(dir))
                    .all(|dir| fs::remove_dir(dir).is_ok());
                Ok(())
            }
        }
    }
}
