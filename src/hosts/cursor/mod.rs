//! Cursor.

pub mod hook;
pub mod transcript;
