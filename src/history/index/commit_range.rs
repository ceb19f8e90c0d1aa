//! Which commits are looked at, and in which order.

use chrono::{DateTime, Local, NaiveDate, TimeDelta};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::git::{Oid, Repository};
use crate::text::time::{Timestamp, When};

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

/// The day that a user's words name.
fn day(text: &str, repository: &Repository, now: Timestamp) -> Result<String> {
    let text = text.trim();
    let start = text
        .get(..10)
        .filter(|_| text[10..].is_empty() || text[10..].starts_with(['T', ' ']))
        .unwrap_or(text);
    if matches!(start.len(), 4 | 7 | 10) && first_day(start).is_some() {
        return Ok(start.to_owned());
    }
    // Git takes any nonsense for "now", so it is asked only about what it is known to understand.
    let by_git = || {
        (text.ends_with("ago")
            || text.starts_with("last ")
            || ["yesterday", "today", "now"].contains(&text))
        .then_some(())?;
        let answer = repository
            .git("rev-parse")
            .arg(format!("--since={text}"))
            .text()
            .ok()?;
        let time = Timestamp(answer.strip_prefix("--max-age=")?.parse().ok()?);
        (time.0.abs_diff(now.0) > 5 || !text.contains([' ', '.'])).then_some(time)
    };
    let time = text
        .parse::<When>()
        .ok()
        .map(|when| when.resolve(now))
        .or_else(by_git)
        .and_then(|time| DateTime::from_timestamp(time.0, 0));
    time.map(|time| time.with_timezone(&Local).format("%Y-%m-%d").to_string())
        .ok_or_else(|| {
            Error::new(format!("{text:?} is not a date"))
                .with_hint("use 2026-01-31, 2026-01, 30d or \"2 years ago\"")
        })
}

fn first_day(start: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(&format!("{start}-01-01")[..10], "%Y-%m-%d")
        .ok()
        .filter(|_| start.as_bytes()[..4].iter().all(u8::is_ascii_digit))
}

impl CommitRange {
    pub fn parse(
        max: Option<usize>,
        since: Option<&str>,
        until: Option<&str>,
        repository: &Repository,
        now: Timestamp,
    ) -> Result<Self> {
        let [since, until] =
            [since, until].map(|text| text.map(|text| day(text, repository, now)).transpose());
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
        // Git goes by the committer's time, in another zone, so it gets some room.
        let bound = |flag, start: &Option<String>, days: fn(usize) -> i64| {
            let start = start.as_deref()?;
            Some(format!(
                "--{flag}={} 00:00",
                first_day(start)? + TimeDelta::days(days(start.len()))
            ))
        };
        let until = bound("until", &self.until, |length| {
            if length == 4 {
                368
            } else if length == 7 {
                33
            } else {
                2
            }
        });
        let git = repository
            .git("rev-list --date-order --parents")
            .args(bound("since", &self.since, |_| -1))
            .args(until);
        git.arg(head).arg("--").stream(|output| {
            let (mut lines, mut count) = (String::new(), 0);
            while count <= self.max {
                let start = lines.len();
                if output.read_line(&mut lines)? == 0 {
                    break;
                }
                count += usize::from(lines[start..].matches(' ').count() < 2);
            }
            Ok(lines)
        })
    }
}

/// The lines for the commits on top of `old`, if they are a straight line. Listing all would cost far more.
pub fn added_since(repository: &Repository, head: &Oid, old: &Oid) -> Option<String> {
    let lines = repository
        .git("rev-list --parents --max-count=1000")
        .arg(head)
        .arg(old.excluded())
        .arg("--")
        .text()
        .ok()?;
    let end = lines
        .lines()
        .map(Listed::parse)
        .try_fold(head.as_str(), |expected, listed| {
            (listed.oid == expected).then_some(listed.parents)
        })?;
    (end == old.as_str()).then_some(lines)
}
