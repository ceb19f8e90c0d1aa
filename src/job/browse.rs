//! Reading a job from its newest line back, a page at a time.

use super::catalog::JobSummary;
use super::journal::Record;
use super::pin_file::PinFile;
use super::{Fold, JOURNAL, Job, ListOp, PINNED};
use crate::error::Result;
use crate::store::lines::LinesBack;

/// A line of the journal.
pub enum Step {
    Action {
        n: Option<u64>,
        text: String,
        worker: Option<String>,
        changes: Vec<String>,
    },
    Fold(Fold),
}

pub struct Steps {
    /// The newest first.
    pub steps: Vec<Step>,
    /// Where the older ones end, if there are any.
    pub older: Option<u64>,
}

/// What a job is about, and where it stands.
pub struct JobPreview {
    pub summary: JobSummary,
    pub last_pin: Option<String>,
    pub last_step: Option<Step>,
    pub workers: Vec<String>,
}

impl Step {
    fn of(record: Record<'_>) -> Self {
        match record {
            Record::Fold(fold) => Self::Fold(fold),
            Record::Action(n, action) => {
                let sign = |op| if op == ListOp::Add { '+' } else { '-' };
                let changes = action
                    .changes
                    .iter()
                    .map(|change| format!("{}{}: {}", sign(change.op), change.list, change.item));
                Self::Action {
                    n,
                    changes: changes.collect(),
                    text: action.text.into_owned(),
                    worker: action.worker.map(Into::into),
                }
            }
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Action { text, .. } => text,
            Self::Fold(fold) => &fold.summary,
        }
    }
}

impl Job<'_> {
    /// The last `count` lines that end by the byte `end`. A journal only grows, so that place keeps its meaning.
    pub fn steps(&self, end: Option<u64>, count: usize) -> Result<Steps> {
        let mut page = Steps {
            steps: Vec::new(),
            older: None,
        };
        let Some(mut snapshot) = self.snapshot(JOURNAL)? else {
            return Ok(page);
        };
        snapshot.set_len(end.unwrap_or(u64::MAX).min(snapshot.len()));
        let (journal, mut back) = (self.journal(&snapshot), LinesBack::new(&snapshot, 0));
        while let Some(line) = back.next()? {
            let Some(step) = journal.with_record(&line, Step::of) else {
                continue;
            };
            if page.steps.len() == count {
                return Ok(Steps {
                    older: Some(line.span.end),
                    ..page
                });
            }
            page.steps.push(step);
        }
        Ok(page)
    }

    pub fn preview(&self) -> Result<JobPreview> {
        let summary = self.summary()?;
        let last_pin = match self.snapshot(PINNED)? {
            Some(file) => PinFile::scan(&file)?
                .pins
                .last()
                .map(|pin| pin.text_in(&file))
                .transpose()?,
            None => None,
        };
        Ok(JobPreview {
            summary,
            last_pin,
            last_step: self.steps(None, 1)?.steps.pop(),
            workers: self.running_workers()?,
        })
    }
}
