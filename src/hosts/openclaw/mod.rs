//! OpenClaw, of which only transcripts are read.

mod cold_archive;
mod prompt;
pub mod transcript;

pub use transcript::SOURCE;
