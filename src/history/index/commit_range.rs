//! Which commits are looked at, and in which order.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::{ListLimits, Oid, Repository};
use crate::text::time::{Period, Timestamp, When};

pub const DEFAULT_MAX: usize = 20_000;

/// The newest `max` commits that are not merges, among those written from one day to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitRange {
    pub max: usize,
    /// `YYYY-MM-DD`, or the start of that.
    pub since: Option<String>,
    pub until: Option<String>,
}

impl Default for CommitRange {
    fn default() -> Self {
        Self {
            max: DEFAULT_MAX,
            since: None,
            until: None,
        }
    }
}

/// A commit and its parents, as `git rev-list --parents` prints them.
pub struct Listed<'a> {
    pub oid: &'a str,
    pub parents: &'a str,
}

impl<'a> Listed<'a> {
    pub fn parse(line: &'a str) -> Self {
        let (oid, parents) = line.split_once(' ').unwrap_or((line, ""));
        Self { oid, parents }
    }
}

/// The day, month or year that a user's words name.
fn period(text: &str, now: Timestamp) -> Result<String> {
    match When::parse_period(text, now) {
        Some(period) => Ok(period.to_string()),
        None => Err(Error::invalid(format!("{:?} is not a date", text.trim()))
            .with_hint("use 2026-01-31, 2026-01, 30d or \"2 years ago\"")),
    }
}

impl CommitRange {
    pub fn parse(
        max: Option<usize>,
        since: Option<&str>,
        until: Option<&str>,
        now: Timestamp,
    ) -> Result<Self> {
        let [since, until] =
            [since, until].map(|text| text.map(|text| period(text, now)).transpose());
        let window = Self {
            max: max.unwrap_or(DEFAULT_MAX),
            since: since?,
            until: until?,
        };
        match window.since.as_ref().zip(window.until.as_ref()) {
            Some((since, until)) if !window.holds(since) => Err(Error::new(format!(
                "--since {since} is after --until {until}"
            ))),
            _ => Ok(window),
        }
    }

    pub fn has_dates(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    pub fn holds(&self, day: &str) -> bool {
        self.since
            .as_ref()
            .is_none_or(|since| day >= since.as_str())
            && self
                .until
                .as_ref()
                .is_none_or(|until| day <= until.as_str() || day.starts_with(until))
    }

    /// The lines of `git rev-list --parents`, newest first, down to one commit past the window.
    pub fn list(&self, repository: &Repository, head: &Oid) -> Result<String> {
        let since = self.since.as_deref().and_then(Period::parse);
        let until = self.until.as_deref().and_then(Period::parse);
        // Git goes by the committer's time, in another zone, so it gets a day's room at each end.
        let limits = ListLimits {
            since: since.map(|period| period.first_day().plus_days(-1)),
            before: until.map(|period| period.next_day().plus_days(1)),
            max_commits: self.max.saturating_add(1),
        };
        repository.list_commits(head, &limits)
    }
}

/// The lines for the commits on top of `old`, if they are a straight line. Listing all would cost far more.
pub fn added_since(repository: &Repository, head: &Oid, old: &Oid) -> Option<String> {
    let lines = repository.list_commits_since(head, old, 1000).ok()?;
    let end = lines
        .lines()
        .map(Listed::parse)
        .try_fold(head.as_str(), |expected, listed| {
            (listed.oid == expected).then_some(listed.parents)
        })?;
    (end == old.as_str()).then_some(lines)
}
