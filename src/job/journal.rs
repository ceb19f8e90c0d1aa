//! Reading JOURNAL.md: its lines, its end, and the state that replaying it gives.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::action::{Action, NumberedLine};
use super::fold::{Fold, FoldLine};
use super::lists::Lists;
use crate::error::Result;
use crate::store::lines::{Line, Lines, LinesBack};
use crate::store::snapshot::Snapshot;
use crate::text::decode;

/// How far above the last numbered line a higher number is looked for.
const LOOK_BACK_BYTES: u64 = 3 << 10;

/// Who may have written a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Ours,
    /// agentjournal numbers its folds: `8. SLEEP summary`.
    Agentjournal,
}

pub enum JournalRecord<'a> {
    Action(NumberedAction<'a>),
    Fold(Fold),
}

pub struct NumberedAction<'a> {
    /// A line that was written by hand may have none.
    pub number: Option<u64>,
    pub action: Action<'a>,
}

#[derive(Clone, Copy)]
pub struct Journal<'a> {
    pub snapshot: &'a Snapshot,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct JournalEnd {
    /// The number of the last action.
    pub last_action: u64,
    /// How many folds follow that action.
    pub folds_after: u64,
}

/// Where a fold's line is. Its text is read only if it is shown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FoldSpan {
    /// The number of the last action before the fold.
    pub after: u64,
    pub start: u64,
    pub end: u64,
}

/// What the journal's first `offset` bytes add up to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JournalState {
    pub offset: u64,
    pub folds: Vec<FoldSpan>,
    pub lists: Lists,
}

impl JournalState {
    /// How many actions no fold has closed yet.
    pub fn actions_since_fold(&self, last_action: u64) -> u64 {
        let last_folded = self.folds.last().map_or(0, |fold| fold.after);
        last_action.saturating_sub(last_folded)
    }

    fn apply(&mut self, record: JournalRecord<'_>, line: &Line<'_>) {
        match record {
            JournalRecord::Action(numbered) => {
                for change in &numbered.action.changes {
                    self.lists.apply(change);
                }
            }
            JournalRecord::Fold(fold) => {
                for list in fold.lists.iter().filter(|list| list.is_complete()) {
                    self.lists.adopt(&list.name, &list.items);
                }
                self.folds.push(FoldSpan {
                    after: fold.after,
                    start: line.span.start,
                    end: line.span.end,
                });
            }
        }
    }
}

/// The text of a journal's line, for [`Dialect::parse`].
pub fn line_text<'a>(line: &Line<'a>) -> Cow<'a, str> {
    decode::lossy(line.text().unwrap_or(b"(a line longer than 7 MiB)"))
}

impl Dialect {
    /// Every line is a record, but for blank ones and the file's title.
    pub fn parse(self, line: &str) -> Option<JournalRecord<'_>> {
        if let Some(fold_line) = FoldLine::parse(line) {
            return Some(JournalRecord::Fold(fold_line.to_fold()));
        }
        if let Some(numbered) = NumberedLine::parse(line) {
            return Some(self.parse_numbered(&numbered));
        }
        if line.trim().is_empty() || line.starts_with("# ") {
            return None;
        }
        // A person wrote this line, so its backslashes and brackets mean nothing.
        let action = Action {
            text: line.trim().into(),
            ..Action::default()
        };
        Some(JournalRecord::Action(NumberedAction {
            number: None,
            action,
        }))
    }

    fn parse_numbered<'a>(self, line: &NumberedLine<'a>) -> JournalRecord<'a> {
        if let Some(body) = self.numbered_fold_body(line.text) {
            let after = line.number.saturating_sub(1);
            return JournalRecord::Fold(FoldLine { after, body }.to_fold());
        }
        JournalRecord::Action(NumberedAction {
            number: Some(line.number),
            action: Action::parse(line.text),
        })
    }

    pub fn encode(self, number: u64, action: &Action<'_>) -> String {
        let text = action.encode();
        if self.numbered_fold_body(&text).is_some() {
            // The action would pass for a fold, so the S of SLEEP is spelled as an escape.
            return format!(r"{number}. \u{{53}}{}", &text[1..]);
        }
        format!("{number}. {text}")
    }

    /// The body of the fold that the text of a numbered line is, if it is one.
    fn numbered_fold_body(self, text: &str) -> Option<&str> {
        if self != Self::Agentjournal {
            return None;
        }
        let rest = text.strip_prefix("SLEEP")?;
        if !rest.is_empty() && !rest.starts_with([' ', ':']) {
            return None;
        }
        Some(rest.trim_start_matches([' ', ':']))
    }
}

impl Journal<'_> {
    /// Reads only the last lines, so it costs the same however long the journal is.
    ///
    /// The last number need not be the highest: an action that was written by hand may end in a
    /// numbered list.
    pub fn end(self) -> Result<JournalEnd> {
        let mut end = JournalEnd::default();
        let mut last_numbered_end = None;
        let mut lines = LinesBack::new(self.snapshot, 0);
        while let Some(line) = lines.next()? {
            let text = line_text(&line);
            if let Some(numbered) = NumberedLine::parse(&text) {
                end.last_action = end.last_action.max(numbered.number);
                last_numbered_end.get_or_insert(line.span.end);
            } else if let Some(fold_line) = FoldLine::parse(&text) {
                end.last_action = end.last_action.max(fold_line.after);
                if last_numbered_end.is_none() {
                    end.folds_after += 1;
                }
            }
            if last_numbered_end.is_some_and(|offset| offset - line.span.start > LOOK_BACK_BYTES) {
                break;
            }
        }
        Ok(end)
    }

    /// Brings `state` up to the journal's end.
    pub fn replay(self, mut state: JournalState) -> Result<JournalState> {
        let mut lines = Lines::from_offset(self.snapshot, state.offset);
        loop {
            // Only tags and folds change the state. A tag has a `[`, and a fold has the P of
            // SLEEP, so lines with neither byte are skipped without being decoded.
            lines.skip_until(|bytes, _| memchr::memchr2(b'[', b'P', bytes))?;
            let Some((_, line)) = lines.next()? else {
                break;
            };
            if let Some(record) = self.dialect.parse(&line_text(&line)) {
                state.apply(record, &line);
            }
        }
        state.offset = self.snapshot.len();
        Ok(state)
    }

    pub fn read_fold(self, span: FoldSpan) -> Result<Fold> {
        let mut lines = Lines::from_offset(self.snapshot, span.start);
        if let Some((_, line)) = lines.next()?
            && let Some(JournalRecord::Fold(fold)) = self.dialect.parse(&line_text(&line))
        {
            return Ok(fold);
        }
        // Only an edit in place since the replay can have put something else there.
        Ok(Fold {
            after: span.after,
            ..Fold::default()
        })
    }
}
