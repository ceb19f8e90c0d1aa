//! Judging commits: which are reverts, add suppressions or weaken tests.

pub mod message;
pub mod reverts;
pub mod suppressions;
pub mod weakened_tests;
