//! Where a result or a lead is from, for a front end that can open it there.

use crate::job::JobName;
use crate::shard::ShardName;

#[derive(Clone)]
pub enum Place {
    /// A commit, or the note on it. The id may be shortened.
    Commit(String),
    Session {
        id: String,
        at: Option<InSession>,
    },
    Entry {
        shard: ShardName,
        id: String,
    },
    Pin {
        job: JobName,
        number: String,
    },
    /// An activity or a notable, by its id.
    Work(String),
    /// The commits that changed a file.
    ChangesOf(String),
    /// What a file silences or skips.
    SuppressionsIn(String),
}

#[derive(Clone)]
pub enum InSession {
    Turn(u32),
    /// The last call that changed this file, which is named from the top.
    LastEditOf(String),
}
