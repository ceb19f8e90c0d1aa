//! Which commits are looked at, and in which order.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::{ListLimits, Oid, Repository};
use crate::text::time::{Period, Timestamp, When};

const DEFAULT_MAX_COMMITS: usize = 20_000;
/// The most of a history that is taken unasked. Every query reads about 1 KB for each commit.
pub const MAX_WHOLE_COMMITS: usize = 300_000;
/// With more new commits than these, listing the whole range costs little more.
const MAX_COMMITS_ON_TOP: usize = 1000;

/// The newest `max` commits that are not merges, among those written from one day to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommitRange {
    pub max: usize,
    since: Option<DateBound>,
    until: Option<DateBound>,
}

/// A day, month or year at one end of a range. The range includes all of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct DateBound {
    period: Period,
    /// The same as `YYYY-MM-DD`, or the start of that. Records have their days in this form, so
    /// they can be compared with it without being parsed.
    text: String,
}

impl DateBound {
    fn new(period: Period) -> Self {
        let text = period.to_string();
        Self { period, text }
    }

    fn parse(typed: &str, now: Timestamp) -> Result<Self> {
        match When::parse_period(typed, now) {
            Some(period) => Ok(Self::new(period)),
            None => Err(Error::invalid(format!("{:?} is not a date", typed.trim()))
                .with_hint("use 2026-01-31, 2026-01, 30d or \"2 years ago\"")),
        }
    }

    fn begins_by(&self, day: &str) -> bool {
        self.text.as_str() <= day
    }

    fn lasts_until(&self, day: &str) -> bool {
        day <= self.text.as_str() || day.starts_with(&self.text)
    }
}

impl From<DateBound> for String {
    fn from(bound: DateBound) -> Self {
        bound.text
    }
}

impl TryFrom<String> for DateBound {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Period::parse(&text).map(Self::new).ok_or("not a date")
    }
}

impl Default for CommitRange {
    fn default() -> Self {
        Self::newest(DEFAULT_MAX_COMMITS)
    }
}

impl CommitRange {
    pub fn whole() -> Self {
        Self::newest(MAX_WHOLE_COMMITS)
    }

    pub fn newest(max: usize) -> Self {
        Self {
            max,
            since: None,
            until: None,
        }
    }

    pub fn parse(
        max: Option<usize>,
        since: Option<&str>,
        until: Option<&str>,
        now: Timestamp,
    ) -> Result<Self> {
        let since = since
            .map(|typed| DateBound::parse(typed, now))
            .transpose()?;
        let until = until
            .map(|typed| DateBound::parse(typed, now))
            .transpose()?;
        if let Some(since) = &since
            && let Some(until) = &until
            && !until.lasts_until(&since.text)
        {
            let since = &since.text;
            let until = &until.text;
            return Err(
                Error::invalid(format!("--since {since} is after --until {until}"))
                    .with_tool_message(format!("`since` {since} is after `until` {until}")),
            );
        }
        Ok(Self {
            max: max.unwrap_or(DEFAULT_MAX_COMMITS),
            since,
            until,
        })
    }

    pub fn has_dates(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    pub fn includes(&self, day: &str) -> bool {
        !self.starts_after(day)
            && self
                .until
                .as_ref()
                .is_none_or(|until| until.lasts_until(day))
    }

    pub fn starts_after(&self, day: &str) -> bool {
        self.since
            .as_ref()
            .is_some_and(|since| !since.begins_by(day))
    }

    /// The lines of `git rev-list --parents`, the newest first. There is one commit more than the
    /// range takes, which shows that it is capped.
    pub fn list(&self, repository: &Repository, head: &Oid) -> Result<String> {
        // Git goes by the committer's time, in another zone, so it gets a day's room at each end.
        let limits = ListLimits {
            since: self
                .since
                .as_ref()
                .map(|since| since.period.first_day().plus_days(-1)),
            before: self
                .until
                .as_ref()
                .map(|until| until.period.next_day().plus_days(1)),
            max_commits: self.max.saturating_add(1),
        };
        repository.list_commits(head, &limits)
    }
}

/// A line of `git rev-list --parents`.
pub struct ListedCommit<'a> {
    pub oid: &'a str,
    pub parents: &'a str,
}

impl<'a> ListedCommit<'a> {
    pub fn parse(line: &'a str) -> Self {
        let (oid, parents) = line.split_once(' ').unwrap_or((line, ""));
        Self { oid, parents }
    }

    pub fn is_merge(&self) -> bool {
        self.parents.contains(' ')
    }
}

/// The lines for the commits from `head` down to `old`, if they form a straight line. Only then is
/// the order of the older commits sure to stay, so that they need not be listed again.
pub fn list_on_top_of(repository: &Repository, head: &Oid, old: &Oid) -> Option<String> {
    let lines = repository
        .list_commits_since(head, old, MAX_COMMITS_ON_TOP)
        .ok()?;
    let mut expected = head.as_str();
    for commit in lines.lines().map(ListedCommit::parse) {
        if commit.oid != expected {
            return None;
        }
        expected = commit.parents;
    }
    if expected == old.as_str() {
        Some(lines)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_includes_all_of_both_ends() {
        let range = CommitRange::parse(None, Some("2020-02"), Some("2021"), Timestamp(0)).unwrap();
        let cases = [
            ("2020-01-31", false),
            ("2020-02-01", true),
            ("2021-12-31", true),
            ("2022-01-01", false),
        ];
        for (day, expected) in cases {
            assert_eq!(range.includes(day), expected, "{day}");
        }
        let json = serde_json::to_string(&range).unwrap();
        assert_eq!(json, r#"{"max":20000,"since":"2020-02","until":"2021"}"#);
    }
}
