//! What ctxlog reads from git's history.

mod caches;
mod detectors;
mod files;
mod pieces;
mod queries;
mod repositories;
mod secrets;
