//! How much changed when, and when it was undone.

use crate::history::{History, Role, Status};
use crate::text::time::Timestamp;

const DAY: i64 = 86_400;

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
    /// In at most `spans` spans. The first and the last also take the few commits whose clocks were far off.
    pub fn histogram(&self, spans: usize) -> CommitHistogram<'_> {
        let records = self.records();
        let mut times: Vec<i64> = self
            .events
            .iter()
            .map(|&pos| records.summary(pos).time.clamp(0, 1 << 40))
            .collect();
        times.sort_unstable();
        let at = |index: usize| times.get(index).copied().unwrap_or(0);
        let (low, high) = (
            at(times.len() / 50),
            at(times.len().saturating_sub(1 + times.len() / 50)),
        );
        let reach = (high - low).max(365 * DAY);
        let first = at(times.partition_point(|&time| time < low - reach));
        let last = at(times
            .partition_point(|&time| time <= high + reach)
            .saturating_sub(1));
        let start = first - first % DAY;
        let span_seconds = ((last - start) / DAY / spans as i64 + 1) * DAY;
        let mut commits = vec![0; ((last - start) / span_seconds + 1) as usize];
        for time in &times {
            commits[((*time).clamp(start, last) - start) as usize / span_seconds as usize] += 1;
        }
        let reverts = self.chains().into_iter().flat_map(|chain| {
            chain
                .with_role(Role::Reverted)
                .map(move |pos| records.summary(pos))
                .map(|summary| Revert {
                    time: Timestamp(summary.time.clamp(start, last)),
                    sha: summary.oid,
                    subject: summary.subject,
                    status: chain.status,
                })
        });
        CommitHistogram {
            start: Timestamp(start),
            span_seconds,
            commits,
            reverts: reverts.collect(),
        }
    }
}
