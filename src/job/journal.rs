//! Reading JOURNAL.md: its lines, its end, and the state that replaying it gives.

use serde::{Deserialize, Serialize};

use super::action::{self, Action};
use super::fold::Fold;
use super::lists::Lists;
use crate::error::Result;
use crate::store::lines::{Line, Lines, LinesBack};
use crate::store::snapshot::Snapshot;
use crate::text::decode;

/// Who may have written a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Ours,
    /// agentjournal numbers its folds: `8. SLEEP summary`.
    Agentjournal,
}

pub enum Record<'a> {
    /// A line written by hand may have no number.
    Action(Option<u64>, Action<'a>),
    Fold(Fold),
}

#[derive(Clone, Copy)]
pub struct Journal<'a> {
    pub snapshot: &'a Snapshot,
    pub dialect: Dialect,
}

/// The journal's end.
#[derive(Clone, Copy, Debug, Default)]
pub struct End {
    /// The number of the last action.
    pub actions: u64,
    /// How many folds follow that action.
    pub folds: u64,
}

/// Where a fold's line is. Its text is read only if it is shown.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FoldPlace {
    pub after: u64,
    pub start: u64,
    pub end: u64,
}

/// What the journal's first `offset` bytes add up to.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct State {
    pub offset: u64,
    pub folds: Vec<FoldPlace>,
    pub lists: Lists,
}

impl Dialect {
    pub fn parse(self, line: &str) -> Option<Record<'_>> {
        if let Some(fold) = Fold::parse(line) {
            return Some(Record::Fold(fold));
        }
        match action::split_number(line) {
            Some((number, rest)) => Some(match self.fold_body(rest) {
                Some(body) => Record::Fold(Fold::parse_body(number.saturating_sub(1), body)),
                None => Record::Action(Some(number), Action::parse(rest)),
            }),
            // A blank line or the file's title.
            None if line.trim().is_empty() || line.starts_with("# ") => None,
            None => Some(Record::Action(
                None,
                Action {
                    text: line.trim().into(),
                    ..Action::default()
                },
            )),
        }
    }

    pub fn encode(self, number: u64, action: &Action<'_>) -> String {
        let line = action.encode();
        match self.fold_body(&line) {
            Some(_) => format!(r"{number}. \u{{53}}{}", &line[1..]),
            None => format!("{number}. {line}"),
        }
    }

    fn fold_body(self, text: &str) -> Option<&str> {
        let rest = text
            .strip_prefix("SLEEP")
            .filter(|_| self == Self::Agentjournal)?;
        (rest.is_empty() || rest.starts_with([' ', ':']))
            .then(|| rest.trim_start_matches([' ', ':']))
    }
}

impl Journal<'_> {
    /// Reads only the last lines, so it costs the same however long the journal is.
    ///
    /// The last number need not be the highest: a note that was written by hand may end in a numbered list.
    pub fn end(self) -> Result<End> {
        const LOOK_BACK_BYTES: u64 = 3 << 10;
        let (mut back, mut end, mut last_action) =
            (LinesBack::new(self.snapshot, 0), End::default(), None);
        while let Some(line) = back.next()? {
            let text = decode::lossy(line.text().unwrap_or_default());
            if let Some((number, _)) = action::split_number(&text) {
                end.actions = end.actions.max(number);
                last_action.get_or_insert(line.span.end);
            } else if let Some(after) = Fold::number(&text) {
                end.actions = end.actions.max(after);
                end.folds += u64::from(last_action.is_none());
            }
            if last_action.is_some_and(|at| at - line.span.start > LOOK_BACK_BYTES) {
                break;
            }
        }
        Ok(end)
    }

    /// Brings `state` up to the journal's end.
    pub fn replay(self, mut state: State) -> Result<State> {
        let mut lines = Lines::from_offset(self.snapshot, state.offset);
        loop {
            // A line matters only if it has a tag or says SLEEP.
            lines.skip_until(|bytes, _| memchr::memchr2(b'[', b'P', bytes))?;
            let Some((_, line)) = lines.next()? else {
                break;
            };
            self.with_record(&line, |record| match record {
                Record::Action(_, action) => action
                    .changes
                    .iter()
                    .for_each(|change| state.lists.apply(change)),
                Record::Fold(fold) => {
                    fold.lists.iter().for_each(|list| state.lists.adopt(list));
                    state.folds.push(FoldPlace {
                        after: fold.after,
                        start: line.span.start,
                        end: line.span.end,
                    });
                }
            });
        }
        Ok(State {
            offset: self.snapshot.len(),
            ..state
        })
    }

    pub fn fold_at(self, place: FoldPlace) -> Result<Fold> {
        let mut lines = Lines::from_offset(self.snapshot, place.start);
        let fold = lines.next()?.and_then(|(_, line)| {
            self.with_record(&line, |record| {
                if let Record::Fold(fold) = record {
                    Some(fold)
                } else {
                    None
                }
            })?
        });
        // Only an edit in place since the replay can have put something else there.
        Ok(fold.unwrap_or_else(|| Fold {
            after: place.after,
            ..Fold::default()
        }))
    }

    pub fn with_record<T>(self, line: &Line<'_>, read: impl FnOnce(Record<'_>) -> T) -> Option<T> {
        let text = decode::lossy(line.text().unwrap_or(b"(a line longer than 7 MiB)"));
        self.dialect.parse(&text).map(read)
    }
}
