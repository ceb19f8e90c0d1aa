//! A file of rules, with one JSON object on each line.
//!
//! A line that cannot be read, such as one of a later release, is passed over and never removed.

use std::path::PathBuf;
use std::time::Duration;

use super::Rule;
use crate::error::{Error, Result};
use crate::store::lock::{Durability, WriteLock};
use crate::text::{self, json};

/// Hooks read the whole file.
const MAX_RULES: usize = 1000;

pub struct RuleFile(pub PathBuf);

fn parse(line: &str) -> Option<Rule> {
    serde_json::from_str(line).ok()
}

impl RuleFile {
    pub fn read(&self) -> Result<Vec<Rule>> {
        Ok(self.text()?.lines().filter_map(parse).collect())
    }

    /// What to say if some of its lines are no rules.
    pub fn warning(&self) -> Result<Option<String>> {
        for (index, line) in self.text()?.lines().enumerate() {
            if !line.trim().is_empty() && parse(line).is_none() {
                let place = format!("line {} of {}", index + 1, self.0.display());
                return Ok(Some(format!(
                    "{place} is not a valid rule, so no agent is told it; fix or delete that line"
                )));
            }
        }
        Ok(None)
    }

    fn text(&self) -> Result<String> {
        Ok(text::file::read(&self.0)?.unwrap_or_default())
    }

    /// Returns the id under which the rule is kept.
    pub fn add(&self, mut rule: Rule, timeout: Duration) -> Result<String> {
        let mut lock = WriteLock::create(&self.0, timeout)?;
        let known = self.read()?;
        while let Some(old) = known.iter().find(|old| old.id == rule.id) {
            if old.text != rule.text {
                // Two rules may have one hash, and a rule may have been edited by hand.
                rule.id.push('0');
                continue;
            }
            // A later rule wins, so one that is given again goes to the end.
            rule.origin = rule.origin.max(old.origin);
            let kept = self.lines_without(|other| other.id == rule.id)?;
            let lines = kept + &json::to_string(&rule) + "\n";
            lock.replace(lines.as_bytes(), Durability::Synced)?;
            return Ok(rule.id);
        }
        if known.len() >= MAX_RULES {
            return Err(
                Error::invalid(format!("there are {MAX_RULES} rules already"))
                    .with_hint("no rule was added; remove some with `ctxlog rule remove`"),
            );
        }
        lock.append_line(&json::to_vec(&rule), Durability::Synced)?;
        Ok(rule.id)
    }

    /// Returns whether there was such a rule.
    pub fn remove(&self, timeout: Duration, is_meant: impl Fn(&Rule) -> bool) -> Result<bool> {
        let Some(lock) = WriteLock::existing(&self.0, timeout)? else {
            return Ok(false);
        };
        if !self.read()?.iter().any(&is_meant) {
            return Ok(false);
        }
        let kept = self.lines_without(is_meant)?;
        lock.replace(kept.as_bytes(), Durability::Synced)?;
        Ok(true)
    }

    fn lines_without(&self, is_dropped: impl Fn(&Rule) -> bool) -> Result<String> {
        let mut kept = String::new();
        for line in self.text()?.lines() {
            if !parse(line).is_some_and(|rule| is_dropped(&rule)) {
                kept += line;
                kept.push('\n');
            }
        }
        Ok(kept)
    }
}
