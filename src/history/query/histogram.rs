//! How much changed when, and when it was undone.

use std::ops::RangeInclusive;

use crate::history::{History, Role, Status};
use crate::text::time::{DAY, Timestamp};

/// A commit may claim any time. This bound, some 35,000 years, keeps the sums from overflowing.
const MAX_TIME: i64 = 1 << 40;
/// One commit in this many, at each end, may come from a clock that was far off.
const COMMITS_PER_OUTLIER: usize = 50;
/// A commit that is no further than this from the others is never taken for one of those.
const MIN_MARGIN: i64 = 365 * DAY;

/// Commits in spans of equal length, each a whole number of days.
pub struct CommitHistogram<'a> {
    pub start: Timestamp,
    pub span_seconds: i64,
    pub commits: Vec<u32>,
    pub reverts: Vec<Revert<'a>>,
}

pub struct Revert<'a> {
    pub time: Timestamp,
    pub sha: &'a str,
    pub subject: &'a str,
    pub status: Status,
}

impl History {
    /// The first span and the last also take the few commits whose clocks were far off.
    pub fn histogram(&self, max_spans: usize) -> CommitHistogram<'_> {
        let records = self.records();
        let mut times: Vec<i64> = self
            .commits
            .iter()
            .map(|&pos| records.summary(pos).time.clamp(0, MAX_TIME))
            .collect();
        times.sort_unstable();
        let (first, last) = without_outliers(&times).into_inner();
        let start = first - first % DAY;
        let span_days = (last - start) / DAY / max_spans as i64 + 1;
        let span_seconds = span_days * DAY;

        let mut commits = vec![0; ((last - start) / span_seconds + 1) as usize];
        for time in times {
            let span = (time.clamp(start, last) - start) / span_seconds;
            commits[span as usize] += 1;
        }
        let mut reverts = Vec::new();
        for chain in self.chains() {
            for pos in chain.with_role(Role::Reverted) {
                let summary = records.summary(pos);
                reverts.push(Revert {
                    time: Timestamp(summary.time.clamp(start, last)),
                    sha: summary.oid,
                    subject: self.index.subject(pos),
                    status: chain.status,
                });
            }
        }
        CommitHistogram {
            start: Timestamp(start),
            span_seconds,
            commits,
            reverts,
        }
    }
}

/// The first and last of the sorted `times` that lie near the bulk of them.
fn without_outliers(times: &[i64]) -> RangeInclusive<i64> {
    if times.is_empty() {
        return 0..=0;
    }
    let outliers = times.len() / COMMITS_PER_OUTLIER;
    let bulk_start = times[outliers];
    let bulk_end = times[times.len() - 1 - outliers];
    let margin = (bulk_end - bulk_start).max(MIN_MARGIN);
    let first = times.partition_point(|&time| time < bulk_start - margin);
    let end = times.partition_point(|&time| time <= bulk_end + margin);
    times[first]..=times[end - 1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_clock_does_not_stretch_the_range() {
        let mut times = vec![0];
        times.extend((10_000..10_100).map(|day| day * DAY));
        assert_eq!(without_outliers(&times), 10_000 * DAY..=10_099 * DAY);
        assert_eq!(without_outliers(&[]), 0..=0);
    }
}
