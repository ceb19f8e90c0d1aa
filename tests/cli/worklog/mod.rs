//! Activities and notables.

mod branches;
mod commands;
mod hooks;
