//! Activities and notables.

mod branches;
mod commands;
mod growth;
mod hooks;
mod inherited;
mod newer_versions;
