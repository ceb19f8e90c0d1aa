//! The store as a whole.

mod caches;
mod doctor;
mod formats;
mod location;
mod outside;
mod worktrees;
