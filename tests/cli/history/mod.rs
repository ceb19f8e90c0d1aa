//! What ctxlog reads from git's history.

mod detectors;
mod files;
mod queries;
mod repositories;
