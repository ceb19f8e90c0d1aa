//! Hermes, of which only transcripts are read.

mod database;
mod message;
pub mod transcript;

pub use transcript::SOURCE;
