//! An activity or a notable as the ref holds it, which is also how the state keeps its copy.

use serde::{Deserialize, Serialize};

use super::random_id::RandomId;
use crate::text::time::Timestamp;
use crate::worklog::WorklogItem;

#[derive(Clone, Serialize, Deserialize)]
pub struct SharedItem {
    /// The clone in which it began.
    #[serde(rename = "clone")]
    pub owner: RandomId,
    /// The run of that clone that last sent it. Release 0.1.0 names none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RandomId>,
    /// That clone's name, as users see it.
    pub origin: String,
    /// The latest expiry that it ever had. Until then some clone may hold it live, and must hear of
    /// its end.
    #[serde(rename = "until")]
    pub latest_expiry: Timestamp,
    #[serde(rename = "entry")]
    pub item: WorklogItem,
}

/// A change to one of the ref's worklog files.
pub enum WorklogUpdate {
    Write(Box<SharedItem>),
    Remove { id: String },
}
