//! The characters that one step of a glob takes.

use std::ops::RangeInclusive;

#[derive(Clone)]
pub struct CharSet(Vec<RangeInclusive<char>>);

impl CharSet {
    pub fn from_ranges(ranges: Vec<RangeInclusive<char>>) -> Self {
        Self(ranges)
    }

    pub fn only(character: char) -> Self {
        Self(vec![character..=character])
    }

    pub fn any() -> Self {
        Self(vec!['\0'..=char::MAX])
    }

    /// Any character but `/`, which lies between `.` and `0`.
    pub fn within_name() -> Self {
        Self(vec!['\0'..='.', '0'..=char::MAX])
    }

    pub fn intersects(&self, other: &Self) -> bool {
        self.0.iter().any(|ours| {
            let mut others = other.0.iter();
            others.any(|theirs| ours.start() <= theirs.end() && theirs.start() <= ours.end())
        })
    }

    /// The characters of a name that are not in this set.
    pub fn complement(self) -> Self {
        let mut excluded = self.0;
        excluded.push('/'..='/');
        excluded.sort_by_key(|range| *range.start());

        // Stepping through a range of characters, unlike adding 1, passes over the surrogates.
        let mut gaps = Vec::new();
        let mut gap_start = '\0';
        for range in excluded {
            if let Some(gap_end) = (gap_start..*range.start()).next_back() {
                gaps.push(gap_start..=gap_end);
            }
            let Some(following) = (*range.end()..=char::MAX).nth(1) else {
                return Self(gaps);
            };
            gap_start = gap_start.max(following);
        }
        gaps.push(gap_start..=char::MAX);
        Self(gaps)
    }
}
