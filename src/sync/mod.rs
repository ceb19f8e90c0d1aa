//! `sync`: one journal and worklog across clones, through one ref on a git remote.
//!
//! A *changeset* is a file on the ref that says what one sync did to one shard. Changesets are
//! numbered and never change, and the ref only moves forward, so they form one *log* that all
//! clones see in one order. Worklog items and commit notes need no log: each is a file on the ref
//! that a later version replaces.
//!
//! A *run* is one `ctxlog sync`, and consists of *rounds*. A round fetches the ref, takes in what
//! is new (`receive`), and pushes what the ref lacks as one commit on top of it (`send`). If
//! another clone was quicker, the push is rejected and there is another round (`rounds`).
//!
//! Read `rounds` first, then `changeset` and `replay`, and then `shards`, which has the hard part.
//!
//! Invariants:
//!
//! - No shard is locked while git is on the network.
//! - Before a step that a kill could leave half done, the saved `state` says that it may have
//!   happened, so that the next run looks instead of repeating it.

pub mod auto;
mod changeset;
mod context;
mod copies;
pub mod exclude;
mod identity;
mod lines;
mod notes;
mod outbox;
mod own_store;
mod random_id;
mod receive;
mod ref_contents;
mod ref_layout;
mod replay;
mod report;
mod rounds;
mod send;
mod settings;
mod shards;
mod shared_item;
mod state;
#[cfg(test)]
mod test_support;
mod unsent;
mod worklog;

pub use context::{Consent, Sync};
pub use own_store::{OwnStore, store_for};
pub use report::{Report, Tally};
pub use settings::{Choices, Share};
pub use state::last;
pub use unsent::overdue;
