//! The agent's own words that a job keeps: its last statement, its plan, and subagents' reports.
//!
//! Invariant: each is redacted and bounded before it is stored.

use serde::{Deserialize, Serialize};

use super::{Job, Progress, TurnState};
use crate::error::Result;
use crate::hosts;
use crate::text::{budget, quote, redact, sentences};

/// Few plans are longer, and a statement may turn out to be a plan.
const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// What an agent says between its calls is short, so one such message alone explains little.
const MAX_REMARKS: usize = 3;
/// Two messages that end in as many equal bytes are taken for the same.
const COMPARED_BYTES: usize = 200;

const MAX_REPORTS: usize = 32;
const MAX_REPORT_BYTES: usize = 240;

/// A plan that the user has approved.
#[derive(Default, Serialize, Deserialize)]
pub struct Plan {
    pub text: String,
    /// The number of the last action before the approval.
    pub after: u64,
    /// The pin that approved it, unless the host's own dialogue did.
    #[serde(default)]
    pub approving_pin: Option<u64>,
    /// The last pin that may have taken the approval back.
    #[serde(default)]
    pub doubting_pin: Option<u64>,
}

/// What a subagent said when it finished.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub worker: String,
    pub text: String,
    /// The number of the last action before it.
    pub after: u64,
}

impl Plan {
    pub fn new(text: &str, after: u64) -> Self {
        let text = bounded(text);
        Self {
            text,
            after,
            ..Self::default()
        }
    }
}

impl Report {
    /// Returns `None` if the message says nothing.
    pub fn new(worker: &str, message: &str, after: u64) -> Option<Self> {
        let message = bounded(message);
        let mut all = sentences::of(&message);
        if all.iter().any(|sentence| !is_filler(sentence)) {
            all.retain(|sentence| !is_filler(sentence));
        }
        // A report's heading is often its verdict.
        if let Some(heading) = message.lines().next()
            && heading.starts_with('#')
        {
            all.insert(0, heading.trim_start_matches(['#', ' ']));
        }
        let mut text = sentences::without_marks(&all.join(" "));
        // The finding may come first, or last after an account of the work.
        if let [first, .., last] = all[..]
            && text.len() > MAX_REPORT_BYTES
        {
            let ends = [first, last].map(sentences::without_marks);
            let shares = budget::share(&ends.each_ref().map(String::len), MAX_REPORT_BYTES);
            let first = budget::cut(&ends[0], shares[0]);
            text = format!("{first} […] {}", budget::cut(&ends[1], shares[1]));
        } else {
            text = budget::cut(&text, MAX_REPORT_BYTES).into_owned();
        }
        let worker = worker.to_owned();
        (!text.is_empty()).then_some(Self {
            worker,
            text,
            after,
        })
    }
}

/// Whether a sentence only announces the report, or cheers.
fn is_filler(sentence: &str) -> bool {
    const OPENINGS: &[&str] = &[
        "Now I have",
        "I now have",
        "I have all",
        "I have enough",
        "Let me ",
        "Now let me ",
        "Here is ",
        "Here's ",
        "Here are ",
        "Perfect",
        "Excellent",
        "Great!",
        "Good.",
        "agentId:",
    ];
    OPENINGS.iter().any(|opening| sentence.starts_with(opening))
        || sentence.trim_end_matches('*').ends_with(':')
}

pub(super) fn bounded(message: &str) -> String {
    let message = message.trim().replace("\r\n", "\n");
    redact::markdown(&quote::cut_middle(&message, MAX_MESSAGE_BYTES))
}

impl Job<'_> {
    pub fn set_statement(&self, message: &str) -> Result<()> {
        let mut file = self.store.state(&self.state_file("statement"))?;
        file.value = bounded(message);
        file.save()?;
        self.update_progress(|progress| progress.is_answered = false)
    }

    /// The statement, for a prompt that has just come. Only the first prompt after it replies to it.
    pub(super) fn unanswered_statement(&self) -> Result<String> {
        let statement = self.statement();
        if statement.is_empty() || self.progress().is_answered {
            return Ok(String::new());
        }
        self.update_progress(|progress| progress.is_answered = true)?;
        Ok(statement)
    }

    /// What the agent said when its last turn ended. It is empty if that is not known.
    pub fn statement(&self) -> String {
        let statement = self.store.read_state(&self.state_file("statement"));
        statement.unwrap_or_default()
    }

    /// The last few things that the agent has said since `statement`, the oldest first.
    pub fn remarks_since(&self, statement: &str, progress: &Progress) -> Vec<String> {
        let mut remarks = Vec::new();
        let place = &progress.place;
        if progress.turn != TurnState::Ended
            && let Some(host) = place.host.as_deref().and_then(hosts::named)
            && let Some(transcript) = &place.transcript
            && let Ok(messages) = host.hooks.messages.last_in(transcript, MAX_REMARKS)
        {
            for message in messages {
                let message = bounded(&message);
                let start =
                    message.floor_char_boundary(message.len().saturating_sub(COMPARED_BYTES));
                if statement.ends_with(&message[start..]) {
                    break;
                }
                remarks.insert(0, message);
            }
        }
        remarks
    }

    pub fn set_plan(&self, plan: Plan) -> Result<()> {
        let mut file = self.store.state(&self.state_file("plan"))?;
        file.value = Some(plan);
        file.save()
    }

    pub fn plan(&self) -> Option<Plan> {
        self.store.read_state(&self.state_file("plan")).ok()?
    }

    pub fn add_reports(&self, new: impl IntoIterator<Item = Report>) -> Result<()> {
        let mut file = self.store.state(&self.state_file("reports"))?;
        let reports: &mut Vec<Report> = &mut file.value;
        for report in new {
            // A worker without an id shares its name with the others of its kind.
            reports.retain(|old| old.worker != report.worker || old.worker.ends_with(' '));
            reports.push(report);
            let excess = reports.len().saturating_sub(MAX_REPORTS);
            reports.drain(..excess);
        }
        file.save()
    }

    /// The oldest first.
    pub fn reports(&self) -> Vec<Report> {
        let reports = self.store.read_state(&self.state_file("reports"));
        reports.unwrap_or_default()
    }
}
