//! `.local/`: the private part of the store, which ignores itself in git and states the format.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::durability::Durability;
use super::replace;
use crate::error::{Error, Result};
use crate::paths;
use crate::platform;
use crate::text::decode;

pub const FORMAT_VERSION: u64 = 1;
pub const LOCAL_DIR: &str = ".local";

const FORMAT_FILE: &str = "format";

#[derive(Clone, Debug)]
pub struct Local {
    store_dir: PathBuf,
    /// Whether the folder is known to exist with its files. Clones share it, and so create it once.
    is_complete: Arc<AtomicBool>,
}

impl Local {
    /// Refuses a store that a newer ctxlog wrote. Creates nothing.
    pub(super) fn open(store_dir: PathBuf) -> Result<Self> {
        let format_file = store_dir.join(LOCAL_DIR).join(FORMAT_FILE);
        let is_complete = states_our_format(&format_file)?;
        Ok(Self {
            store_dir,
            is_complete: Arc::new(AtomicBool::new(is_complete)),
        })
    }

    /// The store folder that holds `.local`.
    pub fn store_dir(&self) -> &Path {
        &self.store_dir
    }

    pub fn dir(&self) -> PathBuf {
        self.store_dir.join(LOCAL_DIR)
    }

    /// The path of something in `.local/`, unless a symbolic link leads it out of the store.
    pub fn path(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        paths::inside(&self.store_dir, &Path::new(LOCAL_DIR).join(relative))
    }

    /// Creates `.local/` if need be. Call this before writing anything in it.
    pub fn create(&self) -> Result<()> {
        if self.is_complete.load(Ordering::Relaxed) {
            return Ok(());
        }
        paths::create_folder(&self.store_dir)?;
        let dir = self.dir();
        if let Err(cause) = platform::create_private_dir(&dir)
            && cause.kind() != ErrorKind::AlreadyExists
        {
            return Err(Error::io("create", &dir, cause));
        }
        replace::write(&self.path(".gitignore")?, b"*\n", Durability::Synced)?;

        // The version goes last, because its presence says that the rest is there.
        let format_file = self.path(FORMAT_FILE)?;
        let version = format!("{FORMAT_VERSION}\n");
        replace::write(&format_file, version.as_bytes(), Durability::Synced)?;
        self.is_complete.store(true, Ordering::Relaxed);
        Ok(())
    }
}

/// Whether the format file has our version. It is false if there is none yet, and any other fails.
fn states_our_format(file: &Path) -> Result<bool> {
    let bytes = match fs::read(file) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(false),
        // Other users of shared shards may not look inside, and have no need to.
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return Ok(false),
        Err(cause) => return Err(Error::io("read", file, cause)),
    };
    let text = decode::text(&bytes);
    let text = text.trim();
    if text.is_empty() {
        return Ok(false);
    }
    match text.parse::<u64>() {
        Ok(FORMAT_VERSION) => Ok(true),
        Ok(version) if version > FORMAT_VERSION => Err(newer_format(file, version)),
        _ => Err(unknown_format(file)),
    }
}

fn newer_format(file: &Path, version: u64) -> Error {
    let message = format!(
        "{} says format version {version}, which is newer than this ctxlog's {FORMAT_VERSION}",
        file.display()
    );
    Error::new(message).with_hint("upgrade ctxlog; the store was not touched")
}

fn unknown_format(file: &Path) -> Error {
    let hint = format!("write {FORMAT_VERSION} in it if this version of ctxlog made the store");
    Error::new(format!("{} does not hold a format version", file.display())).with_hint(hint)
}
