//! What ctxlog reads from git's history.

mod caches;
mod checks;
mod detectors;
mod files;
mod lineage;
mod pieces;
mod queries;
mod repositories;
mod secrets;
mod standing;
