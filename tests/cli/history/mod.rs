//! What ctxlog reads from git's history.

mod caches;
mod detectors;
mod files;
mod queries;
mod repositories;
mod secrets;
