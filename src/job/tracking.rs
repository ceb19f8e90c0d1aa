//! Keeping a job's state in step with its conversation, whether a hook or a transcript tells of it.

use super::pin_file::PinFile;
use super::{Job, PINNED, Plan, TurnState, statement};
use crate::error::Result;
use crate::text::instructions::{self, Force};
use crate::text::{question, replies, sentences};

/// Codex puts a plan that it proposes between these.
const PLAN_OPENING: &str = "<proposed_plan>";
const PLAN_CLOSING: &str = "</proposed_plan>";

/// A message that is a plan has a heading that says so within this much of its start.
const NAMING_BYTES: usize = 300;

/// A prompt that calls a plan off says so early.
const MAX_JUDGED_SENTENCES: usize = 10;

/// A prompt of the user's, with what came before it.
pub struct Exchange<'a> {
    /// The prompt before it.
    pub request: &'a str,
    /// What the agent answered to that. It is empty if it said nothing.
    pub message: &'a str,
    pub reply: &'a str,
    /// The number of the reply's pin.
    pub pin: u64,
    /// The number of the last action before the reply.
    pub after: u64,
}

impl Exchange<'_> {
    /// Applies the reply's approval of a new plan, or its doubt of `plan`. Says whether it has any.
    pub fn revise(&self, plan: &mut Option<Plan>) -> bool {
        if replies::approves(self.reply)
            && let Some(text) = plan_in(self.message, self.request)
        {
            let approved = plan.insert(Plan::new(text, self.after));
            approved.approving_pin = Some(self.pin);
            return true;
        }
        let Some(plan) = plan else {
            return false;
        };
        let follows_approval = plan.approving_pin.is_some_and(|pin| pin + 1 == self.pin);
        let mut sentences = sentences::of(self.reply)
            .into_iter()
            .take(MAX_JUDGED_SENTENCES);
        if !sentences.any(|sentence| doubts_plan(sentence, follows_approval)) {
            return false;
        }
        plan.doubting_pin = Some(self.pin);
        true
    }
}

fn doubts_plan(sentence: &str, follows_approval: bool) -> bool {
    const CANCELLING: &str = "not don't stop abandon cancel drop forget scrap skip change instead";
    let text = sentence.to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    if has_word_plan(&text) {
        return words.any(|word| CANCELLING.split(' ').any(|known| known == word));
    }
    follows_approval && instructions::judge(sentence).force == Force::Reversal
}

impl Job<'_> {
    /// Records what `reply`, which became pin number `pin`, makes of the agent's last statement.
    pub fn record_reply(&self, pin: u64, reply: &str) -> Result<()> {
        self.close_open_turn()?;
        let message = self.unanswered_statement()?;
        let mut request = String::new();
        // Finding it takes reading the pins, and only an approval needs it.
        if !message.is_empty() && replies::approves(reply) {
            request = self.pin_before(pin)?;
        }
        let exchange = Exchange {
            request: &request,
            message: &message,
            reply,
            pin,
            after: self.actions()?,
        };
        let mut plan = self.plan();
        if exchange.revise(&mut plan)
            && let Some(plan) = plan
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
