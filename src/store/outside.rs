//! Replacing files outside the store, such as a host's settings or AGENTS.md.
//!
//! A writer that is killed leaves its unfinished copy among the user's files, where nothing of ours
//! tidies. So such a copy has a name that only we give, and the next writer in the folder removes
//! it. There is no lock to tell a dead writer from a live one, so a live one starts over.

use std::error::Error as _;
use std::fs::{self, DirEntry};
use std::io::{self, Write};
use std::path::Path;

use memchr::memmem;

use super::durability::Durability;
use super::replace::{self, Replacement};
use crate::error::{Error, Result};
use crate::paths;

const COPY_PREFIX: &str = ".ctxlog-";

/// Each other writer removes a copy at most once, so this many can write in one folder at a time.
const MAX_ATTEMPTS: usize = 100;

/// Release 0.1.0 named a copy with this many random letters and digits, and nothing else.
const OLD_NAME_CHARS: usize = 6;

/// Creates or replaces a whole file. An existing file keeps its mode.
pub fn write(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    write_with(path, durability, &mut |file| file.write_all(bytes))
}

/// The same for contents that `fill` writes. It may be called again, with an empty file.
pub fn write_with(path: &Path, durability: Durability, fill: Fill<'_>) -> Result<()> {
    paths::create_parent(path)?;
    remove_leftovers_beside(path);
    for _ in 1..MAX_ATTEMPTS {
        match write_once(path, durability, fill) {
            Err(error) if has_lost_its_copy(&error) => {}
            outcome => return outcome,
        }
    }
    write_once(path, durability, fill)
}

type Fill<'a> = &'a mut dyn FnMut(&mut fs::File) -> io::Result<()>;

fn write_once(path: &Path, durability: Durability, fill: Fill<'_>) -> Result<()> {
    let mut replacement = Replacement::of_unlocked(path, COPY_PREFIX)?;
    replacement.write_with(fill)?;
    replacement.commit(durability)
}

fn has_lost_its_copy(error: &Error) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref());
    cause.is_some_and(|cause: &io::Error| cause.kind() == io::ErrorKind::NotFound)
}

/// Removes the unfinished copies in the folder of `path`, as far as that can be done.
pub fn remove_leftovers_beside(path: &Path) {
    let Some(dir) = path.parent() else {
        return;
    };
    for entry in paths::entries(dir).unwrap_or_default() {
        if is_leftover(&entry) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_leftover(entry: &DirEntry) -> bool {
    let file_name = entry.file_name();
    let Some(stem) = replace::leftover_target(Path::new(&file_name), "") else {
        return false;
    };
    if file_name.to_string_lossy().starts_with(COPY_PREFIX) {
        return true;
    }
    // A file of the user's could have an old copy's name, so its text has to name us too.
    stem.as_os_str().len() == OLD_NAME_CHARS
        && entry.file_type().is_ok_and(|kind| kind.is_file())
        && fs::read(entry.path()).is_ok_and(|bytes| memmem::find(&bytes, b"ctxlog").is_some())
}
