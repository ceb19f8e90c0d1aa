//! A host's id for one conversation, and the files below `.local/` that are named after it.

use super::name::JobName;
use crate::text;

/// Has a file for each session that was bound to a job, with that job's name.
pub const BINDINGS_DIR: &str = "sessions";

/// What hooks know of each session.
pub const STATE_DIR: &str = "hooks/sessions";

/// The events that hooks have recorded for each session.
pub const EVENTS_DIR: &str = "hooks/events";

/// The leads that hooks have shown to each session.
pub const SHOWN_LEADS_DIR: &str = "hooks/told";

/// A host's id for one conversation, in a form that can name a file and a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionId(JobName);

impl SessionId {
    /// An id that cannot name a file is replaced by its hash.
    pub fn new(id: &str) -> Self {
        if let Some(plain) = Self::from_file_name(id) {
            return plain;
        }
        let hashed = format!("session-{:012x}", text::short_hash(id.as_bytes()));
        Self::from_file_name(&hashed).expect("a hash is a valid name")
    }

    pub(super) fn from_file_name(name: &str) -> Option<Self> {
        name.parse().ok().map(Self)
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The job that the session works on until it is bound to another.
    pub fn own_job(&self) -> &JobName {
        &self.0
    }

    pub(super) fn binding_file(&self) -> String {
        format!("{BINDINGS_DIR}/{}", self.0)
    }

    pub fn state_file(&self) -> String {
        format!("{STATE_DIR}/{}", self.0)
    }

    pub fn shown_leads_file(&self) -> String {
        format!("{SHOWN_LEADS_DIR}/{}", self.0)
    }

    pub fn events_file(&self) -> String {
        format!("{EVENTS_DIR}/{}", self.0)
    }
}
