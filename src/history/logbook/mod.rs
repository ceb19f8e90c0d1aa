//! The files that Logbook defined for a repository's top: the digest, events and annotations.

pub mod agents_md;
pub mod annotate;
pub mod artifacts;
mod digest;
pub mod doctor;
mod evidence;

/// What a front end needs to read and add annotations.
pub mod annotations {
    pub use super::annotate::NewAnnotation;
    pub use crate::history::annotations::{Annotations, FILE, Side};
}
