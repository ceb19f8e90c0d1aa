//! What ctxlog reads from git's history.

mod caches;
mod checks;
mod detectors;
mod files;
mod pieces;
mod queries;
mod repositories;
mod secrets;
