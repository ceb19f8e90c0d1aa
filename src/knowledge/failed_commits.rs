//! The commits that a model has failed on, which are recorded so that they are not paid for again.
//!
//! A record holds only for the settings that it was made under, since others may mend the failure.

use serde::{Deserialize, Serialize};

use super::failure::Blame;
use super::limits::Limits;
use crate::config::Knowledge;
use crate::error::Result;
use crate::git::Repository;
use crate::store::Store;
use crate::text::{json, short_hash};

/// The file is read whole, so the oldest records beyond this many are dropped.
const MAX_RECORDS: usize = 5000;

/// One timeout may be a slow moment of the server's, so a commit is given up only at the second.
const MAX_TIMEOUTS: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Record {
    /// A hash of the commit's changes and message, which a rebase leaves as they are.
    commit: u64,
    settings: u64,
    timeouts: u32,
    is_given_up: bool,
}

pub struct FailedCommits<'a> {
    store: &'a Store,
    file: String,
    settings: u64,
}

impl<'a> FailedCommits<'a> {
    pub fn new(store: &'a Store, repository: &Repository, settings: &Knowledge) -> Self {
        let folder = store.repo_subdir("watch", Some(repository));
        Self {
            store,
            file: folder.join("failed").to_string_lossy().into_owned(),
            settings: settings_hash(settings),
        }
    }

    pub fn is_given_up(&self, commit: u64) -> Result<bool> {
        let records: Vec<Record> = self.store.read_state(&self.file)?;
        let record = records.iter().find(|record| self.is_about(record, commit));
        Ok(record.is_some_and(|record| record.is_given_up))
    }

    fn is_about(&self, record: &Record, commit: u64) -> bool {
        record.commit == commit && record.settings == self.settings
    }

    /// Records a failure that was the commit's own, and says whether the commit is now given up.
    pub fn record(&self, commit: u64, blame: Blame) -> Result<bool> {
        if !matches!(blame, Blame::Prompt | Blame::Unclear | Blame::Timeout) {
            return Ok(false);
        }
        let mut state = self.store.state::<Vec<Record>>(&self.file)?;
        let records = &mut state.value;
        let known = records.iter().position(|old| self.is_about(old, commit));
        let mut record = match known {
            Some(index) => records.remove(index),
            None => Record {
                commit,
                settings: self.settings,
                timeouts: 0,
                is_given_up: false,
            },
        };
        if blame == Blame::Timeout {
            record.timeouts += 1;
        }
        let is_given_up = blame != Blame::Timeout || record.timeouts >= MAX_TIMEOUTS;
        record.is_given_up = is_given_up;
        records.push(record);
        records.drain(..records.len().saturating_sub(MAX_RECORDS));
        state.save()?;
        Ok(is_given_up)
    }
}

/// A hash of the settings that decide what is sent, and to whom.
pub fn settings_hash(settings: &Knowledge) -> u64 {
    let limits = Limits::of(settings);
    let values = [
        &settings.provider,
        &settings.model,
        &settings.base_url,
        &settings.command,
        &settings.prompt,
        &settings.max_sessions.to_string(),
        &settings.timeout_seconds.to_string(),
        &limits.prompt_chars.to_string(),
        &limits.output_tokens.to_string(),
    ];
    short_hash(&json::to_vec(&values))
}
