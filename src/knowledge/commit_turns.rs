//! The part of a session that went into one commit. A long session may make dozens.

use super::extract;
use crate::error::Result;
use crate::text::time::Timestamp;
use crate::transcript::link::{LinkedSession, WorkSpan};
use crate::transcript::{Detail, ToolUse, Turn};

pub struct CommitTurns {
    pub turns: Vec<Turn>,
    /// The last request before these turns, which a "go ahead" among them may refer to.
    pub earlier_request: Option<String>,
}

impl CommitTurns {
    pub fn of(linked: &LinkedSession<'_>) -> Result<Self> {
        let turns = linked.session.turns(Detail::Full)?;
        Ok(Self::within(turns, linked.span))
    }

    fn within(mut turns: Vec<Turn>, span: WorkSpan) -> Self {
        let last = turns.iter().rposition(|turn| !is_past_end(turn.time, span));
        let last = last.unwrap_or(0);
        turns.truncate(last + 1);
        // If no turn began after the previous commit, then one turn made both commits.
        let first = turns.iter().position(|turn| is_past_start(turn.time, span));
        let mut first = first.unwrap_or(last);
        // The turn that made the previous commit may have gone on to begin this one.
        if first > 0 && edits_past_start(&turns[first - 1], span) {
            first -= 1;
        }
        let earlier_prompts = turns.drain(..first).map(|turn| turn.user);
        let earlier_request = earlier_prompts
            .rev()
            .find(|prompt| !extract::is_routine(prompt));

        // Calls after the commit, such as a push, are kept unless they lead up to another commit.
        let commits_again = turns
            .iter()
            .flat_map(|turn| &turn.tools)
            .any(|tool| tool.makes_commits() && is_past_end(tool.time, span));
        for turn in &mut turns {
            let calls = &turn.tools;
            let start = calls
                .iter()
                .rposition(|tool| !is_past_start(tool.time, span));
            let start = start.map_or(0, |index| index + 1);
            let mut end = calls.len();
            if commits_again {
                let first_later = calls.iter().position(|tool| is_past_end(tool.time, span));
                end = first_later.unwrap_or(end).max(start);
            }
            turn.keep_calls(start..end);
        }
        Self {
            turns,
            earlier_request,
        }
    }

    pub fn tools(&self) -> impl Iterator<Item = &ToolUse> {
        self.turns.iter().flat_map(|turn| &turn.tools)
    }
}

fn edits_past_start(turn: &Turn, span: WorkSpan) -> bool {
    let mut edits = turn.tools.iter().filter(|tool| !tool.edits.is_empty());
    edits.any(|tool| is_past_start(tool.time, span))
}

fn is_past_start(time: Option<Timestamp>, span: WorkSpan) -> bool {
    span.after.is_none() || time > span.after
}

fn is_past_end(time: Option<Timestamp>, span: WorkSpan) -> bool {
    span.until.is_some() && time > span.until
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Turns begin at 10, 20 and 30. Each has three calls, and those at 12, 22 and 23 commit.
    fn session() -> Vec<Turn> {
        let mut turns = Vec::new();
        for start in [10, 20, 30] {
            let tools = (start + 1..=start + 3).map(|seconds| ToolUse {
                time: Some(Timestamp(seconds)),
                commits: [12, 22, 23].contains(&seconds).then(Vec::new),
                ..ToolUse::default()
            });
            turns.push(Turn {
                time: Some(Timestamp(start)),
                tools: tools.collect(),
                ..Turn::default()
            });
        }
        turns
    }

    #[test]
    fn each_commit_gets_the_calls_since_the_one_before() {
        let cases = [
            (None, Some(12), vec![11, 12, 13]),
            (Some(12), Some(22), vec![21, 22]),
            (Some(22), Some(23), vec![23]),
            (Some(23), None, vec![31, 32, 33]),
            (None, Some(5), vec![]),
        ];
        for (after, until, expected) in cases {
            let span = WorkSpan {
                after: after.map(Timestamp),
                until: until.map(Timestamp),
            };
            let kept = CommitTurns::within(session(), span);
            let seconds: Vec<i64> = kept.tools().map(|tool| tool.time.unwrap().0).collect();
            assert_eq!(seconds, expected, "{after:?} to {until:?}");
        }
    }
}
