//! What every check is given.

use crate::env::Env;
use crate::store::Store;
use crate::text::time::Timestamp;

/// One run of `doctor`.
pub struct Checkup<'a> {
    pub store: &'a Store,
    pub env: &'a Env,
    pub now: Timestamp,
    /// Whether the checks mend what they can, and do not only report it.
    pub repairs: bool,
    /// Whether what only the safety copy has is brought back.
    pub recovers: bool,
}

impl Checkup<'_> {
    /// The command that mends this store, as a hint spells it.
    pub fn repair_command(&self) -> String {
        format!("`{}`", self.store.command("doctor --repair"))
    }

    pub fn damaged_lines_hint(&self) -> String {
        let command = self.repair_command();
        format!("{command} moves damaged lines to a separate file")
    }
}
