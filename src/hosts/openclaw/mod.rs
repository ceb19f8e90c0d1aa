//! OpenClaw, of which only transcripts are read.

mod prompt;
pub mod transcript;

pub use transcript::SOURCE;
