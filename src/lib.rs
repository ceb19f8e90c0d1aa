//! A memory of a repository for coding agents.
//!
//! ctxlog is mainly a command-line program. This library offers its journal: [`Store`] opens the
//! same files with the same locks, so a program that links it can work beside any number of
//! `ctxlog` processes. [`History`] searches what a repository has already tried.
//!
//! ```
//! # let folder = tempfile::tempdir().unwrap();
//! let store = ctxlog::Store::open(folder.path())?;
//! store.append("auth", "w1", "moved the token check")?;
//! assert_eq!(store.read("auth", 10)?[0].msg, "moved the token check");
//! # Ok::<(), ctxlog::Error>(())
//! ```

mod api;
mod cli;
mod config;
mod context;
mod doctor;
mod env;
mod error;
mod git;
mod history;
mod hook;
mod hook_state;
mod hosts;
mod install;
mod job;
mod knowledge;
mod leads;
mod mcp;
mod ops;
mod parallel;
mod paths;
mod platform;
mod recall;
mod rule;
mod shard;
mod store;
mod sync;
mod task;
mod text;
mod transcript;
mod viewer;
mod wake;
mod worklog;
mod workspace;

pub use api::{Entry, Finding, History, Store};
pub use error::Error;

/// The binary's entry point. It is not part of the library's interface.
#[doc(hidden)]
pub use cli::main;
