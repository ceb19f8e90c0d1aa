//! Questions that the index answers.

pub mod active_reverts;
pub mod audit;
pub mod commit_row;
pub mod filter;
pub mod histogram;
pub mod hotspots;
pub mod page;
pub mod search;
