//! A numbered journal line: `7. ran the tests - 2 failed [+files changed: a.rs] [@worker]`.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;

use super::escape::{self, escape, unescape};
use crate::text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Action<'a> {
    pub text: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ListChange<'a>>,
    /// The subagent that did it, if it was not the job's own agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<Cow<'a, str>>,
}

/// A change to one of the job's lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ListChange<'a> {
    pub op: ListOp,
    pub list: Cow<'a, str>,
    pub item: Cow<'a, str>,
}

impl ListChange<'static> {
    pub fn parse(op: ListOp, text: &str) -> Result<Self, &'static str> {
        let parts = text
            .split_once('=')
            .filter(|(list, item)| !list.trim().is_empty() && !item.is_empty());
        let (list, item) = parts.ok_or("expected LIST=ITEM, such as 'files changed=src/a.rs'")?;
        Ok(Self {
            op,
            list: list.trim().to_owned().into(),
            item: item.to_owned().into(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ListOp {
    Add,
    Remove,
}

enum Tag<'a> {
    Change(ListChange<'a>),
    Worker(Cow<'a, str>),
}

/// Splits `7. text` into its number and the rest.
pub fn split_number(line: &str) -> Option<(u64, &str)> {
    let (number, rest) = text::leading_number(line)?;
    Some((
        number,
        if rest == "." {
            ""
        } else {
            rest.strip_prefix(". ")?
        },
    ))
}

impl<'a> Action<'a> {
    /// The line after its number.
    pub fn encode(&self) -> String {
        let mut line = escape(&self.text, "");
        if split_tag(&line).is_some() {
            line = escape(&self.text, "[");
        }
        // Inside a tag, only a bracket that could open another tag is in the way.
        let inner = |text: &str, separators: &str| {
            let plain = escape(text, separators);
            if last_opening(&format!(" {plain}")).is_none() {
                plain
            } else {
                escape(text, &format!("[{separators}"))
            }
        };
        for ListChange { op, list, item } in &self.changes {
            let sign = if *op == ListOp::Add { '+' } else { '-' };
            write!(line, " [{sign}{}: {}]", inner(list, ":"), inner(item, ""))
                .expect("a String takes any write");
        }
        if let Some(worker) = &self.worker {
            write!(line, " [@{}]", inner(worker, "")).expect("a String takes any write");
        }
        line
    }

    /// Reads the line after its number. Tags are taken from the right, so the text may hold anything.
    pub fn parse(mut line: &'a str) -> Self {
        let mut action = Self::default();
        while let Some((before, tag)) = split_tag(line) {
            match tag {
                Tag::Change(change) => action.changes.push(change),
                Tag::Worker(worker) => action.worker = Some(worker),
            }
            line = before;
        }
        action.changes.reverse();
        Self {
            text: unescape(line),
            ..action
        }
    }
}

fn last_opening(line: &str) -> Option<usize> {
    let opens_tag = |&at: &usize| matches!(line.as_bytes().get(at + 2), Some(b'+' | b'-' | b'@'));
    line.rmatch_indices(" [").map(|(at, _)| at).find(opens_tag)
}

fn split_tag(line: &str) -> Option<(&str, Tag<'_>)> {
    let line = line.trim_end_matches([' ', '\t']).strip_suffix(']')?;
    let at = last_opening(line)?;
    let (sign, body) = line[at + 2..].split_at(1);
    let tag = if sign == "@" {
        Tag::Worker(unescape(body))
    } else {
        let (list, item) = escape::split_once(body, ": ")?;
        let op = if sign == "+" {
            ListOp::Add
        } else {
            ListOp::Remove
        };
        Tag::Change(ListChange {
            op,
            list: unescape(list),
            item: unescape(item),
        })
    };
    Some((&line[..at], tag))
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Short texts made of the pieces that journal lines are parsed by.
    pub fn tricky_text() -> impl Strategy<Value = String> {
        let pieces = [
            "a", " ", "\\", "n", "u{1b}", "\n", "\u{1b}", " [+", "[-", " [@", "]", ": ", ":", "; ",
            ", ", "next", " (1)", "é", "...",
        ];
        prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..8)
            .prop_map(|pieces| pieces.concat())
    }

    pub fn seeded() -> Config {
        Config {
            cases: 3000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        }
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn any_action_reads_back(
            text in tricky_text(),
            changes in prop::collection::vec((any::<bool>(), tricky_text(), tricky_text()), 0..3),
            worker in prop::option::of(tricky_text()),
        ) {
            let change = |(add, list, item): (bool, String, String)| {
                ListChange { op: if add { ListOp::Add } else { ListOp::Remove }, list: list.into(), item: item.into() }
            };
            let changes = changes.into_iter().map(change).collect();
            let action = Action { text: text.into(), changes, worker: worker.map(Cow::from) };
            let line = action.encode();
            prop_assert!(!line.contains(crate::text::safe::is_unsafe));
            prop_assert_eq!(Action::parse(&line), action);
        }
    }

    #[test]
    fn ordinary_text_is_left_as_typed() {
        for text in [r"grep -E '\d+' app/[id]/page.tsx [-v]", "a: b; c, d [x]"] {
            assert_eq!(
                Action {
                    text: text.into(),
                    ..Action::default()
                }
                .encode(),
                text
            );
        }
    }
}
