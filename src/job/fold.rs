//! The line that `sleep` writes: `SLEEP after 12: summary; files changed: a.rs (1); next: step`.

use super::escape::{self, escape, unescape};
use super::folded_list::FoldedList;
use crate::text;

const PREFIX: &str = "SLEEP after ";
const SEPARATOR: &str = "; ";
const NEXT: &str = "next: ";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fold {
    /// The number of the last action before it.
    pub after: u64,
    pub summary: String,
    pub lists: Vec<FoldedList>,
    pub next: Option<String>,
}

/// A fold's line, read only as far as its number.
pub struct FoldLine<'a> {
    /// The number of the last action before the fold.
    pub after: u64,
    pub body: &'a str,
}

impl<'a> FoldLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (after, rest) = text::leading_number(line.strip_prefix(PREFIX)?)?;
        let rest = rest.strip_prefix(':')?;
        let body = rest.strip_prefix(' ').unwrap_or(rest);
        Some(Self { after, body })
    }

    /// The same line for a journal in which the action before it has the number `after`.
    pub fn with_number(&self, after: u64) -> String {
        format!("{PREFIX}{after}: {}", self.body)
    }

    pub fn to_fold(&self) -> Fold {
        // The next step runs to the end of the line, whatever separators it holds.
        let mut before_next = self.body;
        let mut next = None;
        for offset in escape::find_all(self.body, SEPARATOR) {
            if let Some(step) = self.body[offset + SEPARATOR.len()..].strip_prefix(NEXT) {
                before_next = &self.body[..offset];
                next = Some(unescape(step).into_owned());
                break;
            }
        }

        // Lists are taken from the right, so the summary may hold separators too.
        let mut segments = escape::split(before_next, SEPARATOR);
        let mut lists = Vec::new();
        while let [_, .., last] = segments.as_slice()
            && let Some(list) = FoldedList::parse(last)
        {
            lists.push(list);
            segments.pop();
        }
        lists.reverse();

        Fold {
            after: self.after,
            summary: unescape(&segments.join(SEPARATOR)).into_owned(),
            lists,
            next,
        }
    }
}

impl Fold {
    pub(super) fn encode(&self) -> String {
        let mut segments = vec![self.encode_summary()];
        segments.extend(self.lists.iter().map(FoldedList::encode));
        if let Some(next) = &self.next {
            segments.push(format!("{NEXT}{}", escape(next, "")));
        }
        format!("{PREFIX}{}: {}", self.after, segments.join(SEPARATOR))
    }

    /// Semicolons are escaped only if a part of the summary would pass for a list or a next step.
    fn encode_summary(&self) -> String {
        let summary = escape(&self.summary, "");
        let alone = FoldLine {
            after: self.after,
            body: &summary,
        };
        if alone.to_fold().summary == self.summary {
            summary
        } else {
            escape(&self.summary, ";")
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::job::strategies::{seeded, tricky_text};

    fn tricky_list() -> impl Strategy<Value = FoldedList> {
        let items = prop::collection::vec(tricky_text(), 0..3);
        (tricky_text(), items, 0..2u64).prop_map(|(name, items, left_out)| FoldedList {
            name,
            count: items.len() as u64 + left_out,
            items,
        })
    }

    proptest! {
        #![proptest_config(seeded(3000))]
        #[test]
        fn any_fold_reads_back(
            summary in tricky_text(),
            lists in prop::collection::vec(tricky_list(), 0..3),
            next in prop::option::of(tricky_text()),
        ) {
            let fold = Fold { after: 3, summary, lists, next };
            let line = fold.encode();
            prop_assert_eq!(FoldLine::parse(&line).unwrap().to_fold(), fold);
        }
    }

    #[test]
    fn a_summary_cannot_pass_for_lists_or_a_next_step() {
        let cases = [
            ("a; b", "SLEEP after 0: a; b"),
            ("a; ids: 1 (1)", r"SLEEP after 0: a\; ids: 1 (1)"),
            ("a; next: b", r"SLEEP after 0: a\; next: b"),
        ];
        for (summary, line) in cases {
            let fold = Fold {
                summary: summary.to_owned(),
                ..Fold::default()
            };
            assert_eq!(fold.encode(), line);
        }
    }
}
