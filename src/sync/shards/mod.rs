//! Syncing shards: bringing each file up to date with the log, and finding what the log lacks.
//!
//! A shard's file is plain lines that anyone may edit, and does not say which of them were sent or
//! received. So there are two ways to update one, between which `receive` chooses:
//!
//! - Usually both sides have only appended, which a hash of the file's start proves. The new
//!   entries are then appended too (`append`).
//! - Anything else takes a `merge` with the shard's whole log. That pairs the file's lines with the
//!   remote entries (`pairing`), and finds a position for each entry that is missing (`placement`).
//!
//! Either way yields what is `outgoing`, which `send` turns into operations.
//!
//! Invariant: an entry is removed from other clones only if a *tombstone* shows that `delete`,
//! `update` or `clear` took it out here. A line that is merely missing was lost, and is restored.

mod append;
mod file;
mod local_state;
mod merge;
mod outgoing;
mod pairing;
mod placement;
mod provenance;
mod receive;
mod rewrite;
mod send;
mod twins;

pub use file::begins_with;
pub use outgoing::ShardUpdate;
pub use receive::{salvage_known_log, update_all};
pub use send::{ShardReceipt, add_to_outbox};
