//! Keeping a job's state in step with its conversation, whether a hook or a transcript tells of it.

use super::{Job, Plan, statement};
use crate::error::Result;
use crate::text::{question, replies};

/// Codex puts a plan that it proposes between these.
const PLAN_OPENING: &str = "<proposed_plan>";
const PLAN_CLOSING: &str = "</proposed_plan>";

/// A message that is a plan says so within this much of its start or its end.
const NAMING_BYTES: usize = 300;

impl Plan {
    /// The plan in the agent's `message`, if the user's `reply` approves one.
    pub fn approved_by(reply: &str, message: &str, after: u64) -> Option<Self> {
        if !replies::agrees(reply) {
            return None;
        }
        Some(Self::new(plan_in(message)?, after))
    }
}

impl Job<'_> {
    /// Records what `reply`, which became pin number `pin`, makes of the agent's last statement.
    pub fn record_reply(&self, pin: u64, reply: &str) -> Result<()> {
        self.close_open_turn()?;
        let message = self.unanswered_statement()?;
        if let Some(plan) = Plan::approved_by(reply, &message, self.actions()?) {
            self.set_plan(plan)?;
        }
        self.record_question(pin, reply, &message)
    }

    /// Records the part of the agent's `message` that `reply` answers, if it answers any.
    pub fn record_question(&self, pin: u64, reply: &str, message: &str) -> Result<()> {
        match question::behind(reply, &statement::bounded(message)) {
            Some(question) => self.add_question(pin, reply, question),
            None => Ok(()),
        }
    }

    /// Ends a turn whose end no event has reported, with what its transcript shows the agent said.
    pub fn close_open_turn(&self) -> Result<()> {
        let progress = self.progress();
        if !progress.is_turn_open {
            return Ok(());
        }
        match self.remarks_since(&self.statement(), &progress).last() {
            Some(remark) => self.set_statement(remark),
            None => Ok(()),
        }
    }
}

/// The plan that a message proposes. Without a mode for planning, that is an ordinary message.
fn plan_in(message: &str) -> Option<&str> {
    if let Some((_, opened)) = message.split_once(PLAN_OPENING) {
        return opened.split(PLAN_CLOSING).next();
    }
    let start = &message[..message.floor_char_boundary(NAMING_BYTES)];
    let end = &message[message.floor_char_boundary(message.len().saturating_sub(NAMING_BYTES))..];
    let ends = format!("{start} {end}").to_lowercase();
    let mut words = ends.split(|letter: char| !letter.is_alphanumeric());
    let is_named_plan = words.any(|word| word == "plan");
    let reports = ["done", "complete", "implemented", "finished"];
    let first_line = ends.lines().next().unwrap_or_default();
    let is_report = reports.iter().any(|word| first_line.contains(word));
    (is_named_plan && !is_report && question::has_steps(message)).then_some(message)
}
