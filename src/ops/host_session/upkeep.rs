//! What a session's start does for the store, since no daemon does.

use super::HostSession;
use crate::error::Result;
use crate::hook_state::tidy;

impl HostSession<'_> {
    /// Each step is taken whether or not those before it fail.
    pub(super) fn keep_up_store(&self) -> Result<()> {
        let reserved = self.store.keep_reserve_file();
        let caught_up = self.store.catch_up_on_recent_jobs(self.context.now);
        let tidied = self.tidy_old_sessions();
        reserved.and(caught_up).and(tidied)
    }

    fn tidy_old_sessions(&self) -> Result<()> {
        // Settings that do not load may well ask to keep everything. `doctor` reports them.
        let Ok(settings) = self.context.settings() else {
            return Ok(());
        };
        let job_name = self.job_name()?;
        let in_use = [self.id.as_str(), job_name.as_str()];
        tidy::tidy_some(self.store, &settings.retention, &in_use, self.context.now)
    }
}
