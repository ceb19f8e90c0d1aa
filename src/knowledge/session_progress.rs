//! Whether the sessions that made a commit may still add to what its note is written from.
//!
//! An agent commits first and sums up afterwards, and that closing reply is the best of a note.

use crate::error::Result;
use crate::text::short_hash;
use crate::text::time::Timestamp;
use crate::transcript::link::LinkedSession;
use crate::transcript::{Detail, Turn};

/// An agent that has written nothing for this long is not waited for.
const QUIET_SECONDS: i64 = 30;

#[derive(Default)]
pub struct SessionProgress {
    /// Whether an agent is still at work on the turn that made the commit.
    pub is_working: bool,
    /// Whether that turn is still some session's last, so that its reply may grow.
    pub may_grow: bool,
    /// A hash of the replies in those turns.
    pub replies: u64,
}

impl SessionProgress {
    pub fn of(links: &[LinkedSession<'_>], now: Timestamp) -> Result<Self> {
        let mut progress = Self::default();
        let mut replies = String::new();
        for linked in links {
            let until = linked.span.until;
            let turns = linked.session.turns(Detail::Full)?;
            let mut started = turns.iter();
            let Some(index) = started.rposition(|turn| until.is_none() || turn.time <= until)
            else {
                continue;
            };
            let turn = &turns[index];
            // What the agent says after a further commit is about that one.
            if commits_again(turn, until) {
                continue;
            }
            replies += &turn.assistant;
            if index + 1 == turns.len() {
                progress.may_grow = true;
                progress.is_working |= is_working(turn, linked.session.header.ended, now);
            }
        }
        progress.replies = short_hash(replies.as_bytes());
        Ok(progress)
    }
}

fn commits_again(turn: &Turn, until: Option<Timestamp>) -> bool {
    let mut tools = turn.tools.iter();
    until.is_some() && tools.any(|tool| tool.makes_commits() && tool.time > until)
}

fn is_working(turn: &Turn, last_record: Option<Timestamp>, now: Timestamp) -> bool {
    let is_recent = last_record.is_some_and(|time| now.seconds_since(time).abs() < QUIET_SECONDS);
    let last_call = turn.tools.last();
    let ends_in_call =
        last_call.is_some_and(|tool| tool.awaits_result() || tool.finished >= last_record);
    is_recent && (turn.assistant.is_empty() || ends_in_call)
}
