//! Activities and notables.

mod branches;
mod commands;
mod growth;
mod hooks;
mod newer_versions;
