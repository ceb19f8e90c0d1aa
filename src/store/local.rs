//! `.local/`: the private part of the store, which ignores itself in git and states the format version.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::lock::Durability;
use super::replace;
use crate::error::{Error, IoContext, Result};
use crate::paths;
use crate::platform;
use crate::text::decode;

pub const FORMAT_VERSION: u64 = 1;
pub const LOCAL_DIR: &str = ".local";

#[derive(Clone, Debug)]
pub struct Local {
    /// The store folder that holds `.local`.
    parent: PathBuf,
    /// Whether it is known to be complete.
    complete: Arc<AtomicBool>,
}

impl Local {
    /// Refuses a store that a newer ctxlog wrote. Creates nothing.
    pub(super) fn open(parent: PathBuf) -> Result<Self> {
        let file = parent.join(LOCAL_DIR).join("format");
        let bytes = match fs::read(&file) {
            Ok(bytes) => bytes,
            // Other users of shared shards may not look inside, and have no need to.
            Err(cause)
                if matches!(
                    cause.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied
                ) =>
            {
                Vec::new()
            }
            Err(cause) => return Err(Error::io("read", &file, cause)),
        };
        let text = decode::text(&bytes);
        match text.trim().parse::<u64>() {
            Ok(FORMAT_VERSION) => Ok(Self { parent, complete: Arc::new(true.into()) }),
            Ok(version) if version > FORMAT_VERSION => Err(Error::new(format!(
                "{} says format version {version}, which is newer than this ctxlog's {FORMAT_VERSION}",
                file.display()
            ))
            .with_hint("upgrade ctxlog; the store was not touched")),
            _ if text.trim().is_empty() => Ok(Self { parent, complete: Arc::default() }),
            _ => Err(Error::new(format!("{} does not hold a format version", file.display()))
                .with_hint(format!("write {FORMAT_VERSION} in it if this version of ctxlog made the store"))),
        }
    }

    /// The store folder that holds `.local`.
    pub fn store_dir(&self) -> &Path {
        &self.parent
    }

    pub fn dir(&self) -> PathBuf {
        self.parent.join(LOCAL_DIR)
    }

    /// The path of something in `.local/`, unless a symbolic link leads it out of the store.
    pub fn path(&self, relative: impl AsRef<Path>) -> Result<PathBuf> {
        paths::inside(&self.parent, &Path::new(LOCAL_DIR).join(relative))
    }

    /// Creates `.local/` if need be. Call this before writing anything in it.
    pub fn create(&self) -> Result<()> {
        if self.complete.load(Ordering::Relaxed) {
            return Ok(());
        }
        fs::create_dir_all(&self.parent).context("create", &self.parent)?;
        match platform::create_private_dir(&self.dir()) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
            other => other.context("create", &self.dir())?,
        }
        // The version goes last: its presence says that the rest is there.
        replace::write(&self.path(".gitignore")?, b"*\n", Durability::Synced)?;
        replace::write(
            &self.path("format")?,
            format!("{FORMAT_VERSION}\n").as_bytes(),
            Durability::Synced,
        )?;
        self.complete.store(true, Ordering::Relaxed);
        Ok(())
    }
}
