//! Reading a job from its newest line back, a page at a time.

use std::path::PathBuf;

use super::action::ListChange;
use super::catalog::JobSummary;
use super::fold::Fold;
use super::journal::{self, JournalRecord, NumberedAction};
use super::pin_file::PinFile;
use super::{JOURNAL, Job, PINNED, Pin, pins_in_force};
use crate::error::Result;
use crate::store::lines::LinesBack;

/// A line of the journal.
pub enum Step {
    Action {
        /// Its number, which a line that was written by hand may lack.
        n: Option<u64>,
        text: String,
        worker: Option<String>,
        /// Each as `+list: item` or `-list: item`.
        changes: Vec<String>,
    },
    Fold(Fold),
}

#[derive(Default)]
pub struct StepPage {
    /// The newest first.
    pub steps: Vec<Step>,
    /// The offset at which the older ones end, if there are any.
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
    fn of(record: JournalRecord<'_>) -> Self {
        match record {
            JournalRecord::Fold(fold) => Self::Fold(fold),
            JournalRecord::Action(NumberedAction { number, action }) => Self::Action {
                n: number,
                text: action.text.into_owned(),
                worker: action.worker.map(String::from),
                changes: action.changes.iter().map(describe_change).collect(),
            },
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Action { text, .. } => text,
            Self::Fold(fold) => &fold.summary,
        }
    }
}

fn describe_change(change: &ListChange<'_>) -> String {
    format!("{}{}: {}", change.op.sign(), change.list, change.item)
}

impl Job<'_> {
    /// The last `count` steps that end by the offset `end`. A journal only grows, so an offset
    /// keeps its meaning from one page to the next.
    pub fn steps(&self, end: Option<u64>, count: usize) -> Result<StepPage> {
        let mut page = StepPage::default();
        let Some(mut snapshot) = self.snapshot(JOURNAL)? else {
            return Ok(page);
        };
        if let Some(end) = end {
            snapshot.set_len(end.min(snapshot.len()));
        }
        let mut lines = LinesBack::new(&snapshot, 0);
        while let Some(line) = lines.next()? {
            let text = journal::line_text(&line);
            let Some(record) = self.dialect().parse(&text) else {
                continue;
            };
            if page.steps.len() == count {
                page.older = Some(line.span.end);
                break;
            }
            page.steps.push(Step::of(record));
        }
        Ok(page)
    }

    /// The files that say which pins are in force. They need not exist.
    pub fn files_of_pins(&self) -> [PathBuf; 2] {
        let rewound = self.store.local().dir().join(self.state_file("rewound"));
        [self.dir().join(PINNED), rewound]
    }

    /// Gives `visit` each pin that no later one has replaced, with its text. This starts no git, so
    /// it does not say whether the pins can be trusted.
    pub fn visit_pins_in_force(&self, mut visit: impl FnMut(&Pin, &str)) -> Result<()> {
        let Some(file) = self.snapshot(PINNED)? else {
            return Ok(());
        };
        let mut pins = PinFile::scan(&file)?.pins;
        self.drop_rewound(&mut pins, Some(&file))?;
        for pin in pins_in_force(&pins) {
            visit(&pin, &pin.read_text(Some(&file))?);
        }
        Ok(())
    }

    pub fn preview(&self) -> Result<JobPreview> {
        Ok(JobPreview {
            summary: self.summary()?,
            last_pin: self.last_pin_text()?,
            last_step: self.steps(None, 1)?.steps.pop(),
            workers: self.running_workers()?,
        })
    }

    fn last_pin_text(&self) -> Result<Option<String>> {
        let Some(snapshot) = self.snapshot(PINNED)? else {
            return Ok(None);
        };
        let Some(pin) = PinFile::scan(&snapshot)?.pins.pop() else {
            return Ok(None);
        };
        Ok(Some(pin.read_text(Some(&snapshot))?))
    }
}
