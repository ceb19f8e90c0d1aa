//! The files that Logbook defined for a repository's top: the digest, events and annotations.

pub mod agents_md;
pub mod annotate;
pub mod artifacts;
mod digest;
pub mod doctor;
mod evidence;
