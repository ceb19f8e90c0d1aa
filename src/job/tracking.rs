//! Keeping a job's state in step with its conversation, whether a hook or a transcript tells of it.

use super::pin_file::PinFile;
use super::{Job, PINNED, Plan, TurnState, statement};
use crate::error::Result;
use crate::text::{question, replies};

/// Codex puts a plan that it proposes between these.
const PLAN_OPENING: &str = "<proposed_plan>";
const PLAN_CLOSING: &str = "</proposed_plan>";

/// A message that is a plan has a heading that says so within this much of its start.
const NAMING_BYTES: usize = 300;

impl Plan {
    /// The plan in the `message` with which the agent answered `request`, if `reply` approves one.
    pub fn approved_by(reply: &str, message: &str, request: &str, after: u64) -> Option<Self> {
        if !replies::agrees(reply) {
            return None;
        }
        Some(Self::new(plan_in(message, request)?, after))
    }
}

impl Job<'_> {
    /// Records what `reply`, which became pin number `pin`, makes of the agent's last statement.
    pub fn record_reply(&self, pin: u64, reply: &str) -> Result<()> {
        self.close_open_turn()?;
        let message = self.unanswered_statement()?;
        if message.is_empty() {
            return Ok(());
        }
        if replies::agrees(reply)
            && let Some(plan) =
                Plan::approved_by(reply, &message, &self.pin_before(pin)?, self.actions()?)
        {
            self.set_plan(plan)?;
        }
        self.record_question(pin, reply, &message)
    }

    fn pin_before(&self, number: u64) -> Result<String> {
        let Some(file) = self.snapshot(PINNED)? else {
            return Ok(String::new());
        };
        match PinFile::scan(&file)?
            .pins
            .iter()
            .rfind(|pin| pin.number < number)
        {
            Some(pin) => pin.read_text(Some(&file)),
            None => Ok(String::new()),
        }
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
        if progress.turn == TurnState::Ended {
            return Ok(());
        }
        match self.remarks_since(&self.statement(), &progress).last() {
            Some(remark) => self.set_statement(remark),
            None => Ok(()),
        }
    }
}

/// The plan that a message proposes. Without a mode for planning, that is an ordinary message.
fn plan_in<'a>(message: &'a str, request: &str) -> Option<&'a str> {
    if let Some((_, opened)) = message.split_once(PLAN_OPENING) {
        return opened.split(PLAN_CLOSING).next();
    }
    let start = message[..message.floor_char_boundary(NAMING_BYTES)].to_lowercase();
    let first_line = start.lines().next().unwrap_or_default();
    let reports = ["done", "complete", "implemented", "finished"];
    let is_report = reports.iter().any(|word| first_line.contains(word));
    let last_line = message
        .lines()
        .next_back()
        .unwrap_or_default()
        .to_lowercase();
    let is_plan = has_word_plan(first_line)
        || start
            .lines()
            .any(|line| line.starts_with('#') && has_word_plan(line))
        || last_line.contains("this plan")
        || asks_for_plan(request);
    (is_plan && !is_report && question::has_steps(message)).then_some(message)
}

fn asks_for_plan(request: &str) -> bool {
    let request = request.to_lowercase();
    has_word_plan(&request) && !replies::agrees(&request) && !request.starts_with("implement")
}

fn has_word_plan(lowercase: &str) -> bool {
    let mut words = lowercase.split(|letter: char| !letter.is_alphanumeric());
    words.any(|word| word == "plan")
}
