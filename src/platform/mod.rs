//! Everything that depends on the operating system, and the crate's only `unsafe` code.
//!
//! `unix` and `windows` offer the same functions, and `unix` says what each is for.
#![expect(
    unsafe_code,
    reason = "std has no wrappers for signals, mmap, process trees and file ids"
)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde::{Deserialize, Serialize};
pub use system::*;

/// Tells a file from another that later took its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId(u64, u64);

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Shared,
    Exclusive,
}

/// Like `fs::canonicalize`, but on Windows without the `\\?\` that git does not take.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// A relative path as git and the store spell it.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

pub fn random() -> u64 {
    getrandom::u64().expect("the system has a source of randomness")
}

/// Starts a program that nobody waits for. It gets none of our pipes, since whoever reads one waits
/// until all its writers have gone.
pub fn start_unattended(command: &mut Command) -> io::Result<Child> {
    in_background(command);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// Starts the program `browser` on a URL, detached.
pub fn open_with(browser: &str, url: &str) -> io::Result<()> {
    // On macOS, the crate `open` would take the program for an application's name.
    if cfg!(target_os = "macos") {
        Command::new(browser)
            .arg(url)
            .stdout(Stdio::null())
            .spawn()?;
        return Ok(());
    }
    open::with_detached(url, browser)
}
