//! Rules in a session: those that the user types, and those that its agents have yet to be told.

use super::HostSession;
use crate::error::Result;
use crate::job::Origin;
use crate::rule::{NewRule, Reach, Rule};
use crate::text::instructions;

impl HostSession<'_> {
    /// Adds the rule that a prompt of the user's states, if it states one.
    pub(super) fn add_typed_rule(&self, prompt: &str) -> Result<()> {
        if let Some(text) = instructions::stated_rule(prompt) {
            self.store.add_rule(NewRule {
                text,
                origin: Origin::User,
                paths: Vec::new(),
                reach: Reach::Repository,
            })?;
        }
        Ok(())
    }

    /// The rules that bear on an agent that has touched `files`, and that it has not had since it
    /// last lost its context. They count as told from here on.
    ///
    /// Placing files takes system calls, so they are asked for only if some rule has paths.
    pub fn take_untold_rules(&self, files: impl FnOnce() -> Vec<String>) -> Result<Vec<Rule>> {
        let mut rules = self.store.rules()?;
        if rules.iter().any(|rule| !rule.paths.is_empty()) {
            let files = files();
            rules.retain(|rule| {
                rule.paths.is_empty() || files.iter().any(|file| rule.is_about(file))
            });
        }
        // If what was told cannot be recorded, twice is better than never.
        let mut untold = rules.clone();
        match self.keep_new_leads(&mut untold, |rule| &rule.id) {
            Ok(()) => Ok(untold),
            Err(_) => Ok(rules),
        }
    }
}
