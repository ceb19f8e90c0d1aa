//! Hermes, of which only transcripts are read.

pub mod transcript;
