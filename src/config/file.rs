//! Reading and changing the TOML files in the user's settings folder.

use std::ops::Range;
use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

use crate::env::Env;
use crate::error::{Error, Result};
use crate::paths;
use crate::store::lock::{Durability, WriteLock};
use crate::store::{DEFAULT_LOCK_TIMEOUT, outside};
use crate::text::{self, decode};

/// A file's text, and the path that errors about it name.
pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    /// A missing file reads as an empty one.
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = text::file::read(&path)?.unwrap_or_default();
        Ok(Self { path, text })
    }

    /// The error for a fault at `span`.
    ///
    /// It names the line but never quotes it, as that may hold a key. For the same reason the
    /// parser's own error, which does quote it, is not kept as the source.
    pub fn invalid(&self, span: Option<Range<usize>>, reason: &str) -> Error {
        let mut location = self.path.display().to_string();
        if let Some(span) = span {
            let before = self.text.bytes().take(span.start);
            let line = before.filter(|&byte| byte == b'\n').count() + 1;
            location += &format!(", line {line}");
        }
        Error::new(format!("{location}: {reason}"))
            .with_hint("fix the file, or delete it and run `ctxlog learn setup`")
    }
}

/// A change to a file, made under a lock. The file keeps its comments and line endings.
pub struct TomlEdit {
    pub original: TomlFile,
    pub document: DocumentMut,
    _lock: WriteLock,
}

impl TomlEdit {
    /// Starts to change the file called `name`, which need not exist.
    pub fn start(env: &Env, name: &str) -> Result<Self> {
        let dir = env.config_dir()?;
        // The file may be a link into the user's dotfiles, and must stay one.
        let path = paths::resolve(&dir.join(name))?;
        let lock = WriteLock::create(&dir.join(".lock"), DEFAULT_LOCK_TIMEOUT)?;
        let original = TomlFile::read(path)?;
        let parsed = original.text.parse::<DocumentMut>();
        let document =
            parsed.map_err(|cause| original.invalid(cause.span(), "it is not valid TOML"))?;
        Ok(Self {
            original,
            document,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.original.path
    }

    /// The file as the changes so far would leave it.
    pub fn outcome(&self) -> TomlFile {
        TomlFile {
            path: self.original.path.clone(),
            text: self.document.to_string(),
        }
    }

    pub fn save(self) -> Result<()> {
        // The document may mix both endings by now, so all are first made alike.
        let newline = decode::newline(&self.original.text);
        let text = self.document.to_string().replace("\r\n", "\n");
        let text = text.replace('\n', newline);
        outside::write(self.path(), text.as_bytes(), Durability::Synced)
    }
}
