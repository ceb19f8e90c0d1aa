//! Rules in a session: those that the user types, and those that its agents have yet to be told.

use super::HostSession;
use crate::error::Result;
use crate::job::Origin;
use crate::rule::{NewRule, Reach, Rule};
use crate::text::{instructions, safe};

impl HostSession<'_> {
    /// Adds the rule that a prompt of the user's states, if it states one. `pin` is the prompt's.
    pub(super) fn add_typed_rule(&mut self, prompt: &str, pin: Option<u64>) -> Result<()> {
        let Some(text) = instructions::stated_rule(prompt) else {
            return Ok(());
        };
        let added = self.store.add_rule(NewRule {
            text,
            origin: Origin::User,
            paths: Vec::new(),
            reach: Reach::Repository,
        });
        if let Err(error) = added {
            let cause = safe::one_line(&error.to_string()).into_owned();
            self.notice =
                format!("\nTell the user that their rule holds only in this session: {cause}.\n");
            return Err(error);
        }
        match pin {
            Some(pin) => self
                .job()?
                .update_progress(|progress| progress.add_rule_pin(pin)),
            None => Ok(()),
        }
    }

    /// What the agent should hear about this event itself. It is empty if nothing.
    pub fn notice(&self) -> &str {
        &self.notice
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
