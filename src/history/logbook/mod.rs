//! The files at a repository's top that Logbook defined: the digest, the events and the annotations.

pub mod agents_md;
pub mod annotations;
pub mod artifacts;
pub mod digest;
pub mod doctor;
pub mod evidence;
