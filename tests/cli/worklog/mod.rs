//! Activities and notables.

mod branches;
mod commands;
mod hooks;
mod newer_versions;
