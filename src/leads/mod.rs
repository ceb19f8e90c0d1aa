//! Leads: what the other parts know that an agent should hear before it changes some files.
//!
//! Each of the `sources` finds one kind of lead, and `rank` holds all their scores. There are two
//! selections. `brief` is the page that an agent asks for, and draws on every source. `unasked` is
//! what hooks tell it, which is only the strongest of what can be found without starting git.

mod brief;
mod brief_context;
mod brief_text;
mod focus;
mod lead;
mod rank;
mod request;
mod sources;
pub mod unasked;

pub use brief::{Brief, DEFAULT_BUDGET};
pub use lead::OTHER_COMMITS;
pub use request::BriefRequest;
