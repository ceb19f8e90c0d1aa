//! Which commit wrote a line.

use std::collections::HashMap;

use super::{Oid, Repository};
use crate::error::Result;
use crate::text::time::{Day, Timestamp};

#[derive(Debug, PartialEq)]
pub struct LineOrigin {
    pub commit: Oid,
    /// The day on which the commit was written, in its author's zone.
    pub day: Day,
}

impl Repository {
    /// Where each of these lines of a file came from, by its number. Changes of spacing alone are
    /// looked through.
    pub fn line_origins(
        &self,
        commit: &Oid,
        path: &str,
        lines: &[usize],
    ) -> Result<HashMap<usize, LineOrigin>> {
        // The empty `--ignore-revs-file` cancels the user's, which may name a file that is missing.
        let output = self
            .git("blame --line-porcelain -w --no-textconv --ignore-revs-file=")
            .args(lines.iter().map(|line| format!("-L{line},{line}")))
            .arg(commit)
            .arg("--")
            .arg(path)
            .text()?;
        Ok(parse_porcelain(&output))
    }
}

/// The start of what `--line-porcelain` says about one line: `COMMIT OLD_NUMBER NUMBER [COUNT]`.
struct Heading {
    commit: Oid,
    line_number: usize,
}

fn parse_heading(line: &str) -> Option<Heading> {
    let mut words = line.split(' ');
    Some(Heading {
        commit: words.next()?.parse().ok()?,
        line_number: words.nth(1)?.parse().ok()?,
    })
}

fn parse_porcelain(output: &str) -> HashMap<usize, LineOrigin> {
    let mut origins = HashMap::new();
    let mut heading = None;
    let mut time = Timestamp(0);
    for line in output.lines() {
        if let Some(next) = parse_heading(line) {
            heading = Some(next);
        } else if let Some(seconds) = line.strip_prefix("author-time ") {
            time = Timestamp(seconds.parse().unwrap_or(0));
        } else if let Some(zone) = line.strip_prefix("author-tz ")
            && let Some(heading) = heading.take()
        {
            // The zone follows the time, so all is known now.
            let origin = LineOrigin {
                commit: heading.commit,
                day: Day::in_zone(time, zone),
            };
            origins.insert(heading.line_number, origin);
        }
    }
    origins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_its_present_number_and_the_day_of_its_author() {
        let commit = "a".repeat(40);
        let output = format!(
            "{commit} 3 7 1\nauthor Ada 1 2\nauthor-time 86000\nauthor-tz +0100\n\
             committer-tz -0800\n\t{commit} 8 9\n"
        );
        let origin = LineOrigin {
            commit: commit.parse().unwrap(),
            day: "1970-01-02".parse().unwrap(),
        };
        assert_eq!(parse_porcelain(&output), HashMap::from([(7, origin)]));
    }
}
