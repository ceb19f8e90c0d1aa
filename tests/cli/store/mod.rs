//! The store as a whole.

mod caches;
mod doctor;
mod formats;
mod location;
mod outside;
mod release_0_2_0;
mod worktrees;
