//! A fold line: `SLEEP after 12: summary; files changed: a.rs, b.rs (2); next: step`.

use std::fmt::Write;

use super::escape::{self, escape, unescape};
use super::lists::ListView;
use crate::text::{self, budget};

const PREFIX: &str = "SLEEP after ";
const NEXT: &str = "next: ";

/// Stands for the items that a long list leaves out. The count is always that of the whole list.
const MORE: &str = "...";

/// How much of a fold's line its lists may take together. Every fold repeats them, so this bounds the file's growth.
const LIST_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fold {
    /// The number of the last action before it.
    pub after: u64,
    pub summary: String,
    pub lists: Vec<FoldedList>,
    pub next: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoldedList {
    pub name: String,
    /// The first items; all of them unless the list is long.
    pub items: Vec<String>,
    pub count: u64,
}

impl FoldedList {
    /// Takes as much of each list as a fold has room for.
    pub fn of(lists: &[ListView<'_>]) -> Vec<Self> {
        let size = |item: &&str| item.len() + 2;
        let needs: Vec<usize> = lists
            .iter()
            .map(|list| list.items.iter().map(size).sum())
            .collect();
        let fold = |(ListView { name, items, count }, mut room): (&ListView<'_>, usize)| {
            let fits = |item: &&&str| {
                room.checked_sub(size(item))
                    .map(|left| room = left)
                    .is_some()
            };
            let first = items
                .iter()
                .take_while(fits)
                .map(|&item| item.to_owned())
                .collect();
            Self {
                name: (*name).to_owned(),
                items: first,
                count: *count as u64,
            }
        };
        lists
            .iter()
            .zip(budget::share(&needs, LIST_BYTES))
            .map(fold)
            .collect()
    }

    fn encode(&self) -> String {
        let item = |item: &String| {
            if item == MORE {
                r"\u{2e}..".to_owned()
            } else {
                escape(item, ",;")
            }
        };
        let mut items: Vec<String> = self.items.iter().map(item).collect();
        items.extend((self.count > items.len() as u64).then(|| MORE.to_owned()));
        let name = if self.name == "next" {
            r"\u{6e}ext".to_owned()
        } else {
            escape(&self.name, ":;")
        };
        let items = if items.is_empty() {
            String::new()
        } else {
            format!(" {}", items.join(", "))
        };
        format!("{name}:{items} ({})", self.count)
    }

    fn parse(segment: &str) -> Option<Self> {
        let (rest, count) = segment.strip_suffix(')')?.rsplit_once('(')?;
        let (name, items) = escape::split_once(rest, ": ")?;
        let stated: u64 = count.parse().ok()?;
        let mut items = match items {
            "" => Vec::new(),
            _ => escape::split(items.strip_suffix(' ')?, ", "),
        };
        let tight: Vec<&str> = items
            .iter()
            .flat_map(|item| escape::split(item, ","))
            .collect();
        if tight.len() as u64 == stated {
            items = tight;
        }
        // A count that was written by hand may be wrong, so it is believed only where items are left out.
        let count = if items.contains(&MORE) {
            stated
        } else {
            items.len() as u64
        };
        let items = items
            .into_iter()
            .filter(|item| *item != MORE)
            .map(|item| unescape(item).into_owned())
            .collect();
        Some(Self {
            name: unescape(name).into_owned(),
            items,
            count,
        })
    }
}

impl Fold {
    pub fn encode(&self) -> String {
        let mut summary = escape(&self.summary, "");
        // A summary must not pass for computed lists, or for the next step.
        if Self::parse_body(self.after, &summary).summary != self.summary {
            summary = escape(&self.summary, ";");
        }
        let mut line = format!("{PREFIX}{}: {summary}", self.after);
        let next = self
            .next
            .iter()
            .map(|next| format!("{NEXT}{}", escape(next, "")));
        for segment in self.lists.iter().map(FoldedList::encode).chain(next) {
            write!(line, "; {segment}").expect("a String takes any write");
        }
        line
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (after, body) = Self::split(line)?;
        Some(Self::parse_body(
            after,
            body.strip_prefix(' ').unwrap_or(body),
        ))
    }

    /// The last action before the fold, if the line is one.
    pub fn number(line: &str) -> Option<u64> {
        Some(Self::split(line)?.0)
    }

    fn split(line: &str) -> Option<(u64, &str)> {
        let (after, rest) = text::leading_number(line.strip_prefix(PREFIX)?)?;
        Some((after, rest.strip_prefix(':')?))
    }

    pub fn parse_body(after: u64, body: &str) -> Self {
        let next_at = escape::find_all(body, "; ").find(|&at| body[at + 2..].starts_with(NEXT));
        let next = next_at.map(|at| unescape(&body[at + 2 + NEXT.len()..]).into_owned());
        let mut segments = escape::split(&body[..next_at.unwrap_or(body.len())], "; ");
        let mut lists: Vec<FoldedList> = segments[1..]
            .iter()
            .rev()
            .map_while(|part| FoldedList::parse(part))
            .collect();
        lists.reverse();
        segments.truncate(segments.len() - lists.len());
        Self {
            after,
            summary: unescape(&segments.join("; ")).into_owned(),
            lists,
            next,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::action::tests::{seeded, tricky_text};
    use super::*;

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn any_fold_reads_back(
            summary in tricky_text(),
            lists in prop::collection::vec((tricky_text(), prop::collection::vec(tricky_text(), 0..3), 0..2u64), 0..3),
            next in prop::option::of(tricky_text()),
        ) {
            let list = |(name, items, more): (String, Vec<String>, u64)| {
                FoldedList { name, count: items.len() as u64 + more, items }
            };
            let fold = Fold { after: 3, summary, lists: lists.into_iter().map(list).collect(), next };
            prop_assert_eq!(Fold::parse(&fold.encode()), Some(fold));
        }
    }

    #[test]
    fn a_long_list_is_shortened_and_keeps_its_count() {
        let long = vec!["0123456789"; 50_000];
        let view = |name, items: Vec<&'static str>| ListView {
            name,
            count: items.len(),
            items,
        };
        let lists = FoldedList::of(&[view("long", long), view("short", vec!["a", "b"])]);
        let line = Fold {
            lists,
            ..Fold::default()
        }
        .encode();
        assert!(line.len() < LIST_BYTES + 100);
        assert!(line.ends_with("0123456789, ... (50000); short: a, b (2)"));
    }
}
