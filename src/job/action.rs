//! A numbered journal line: `7. ran the tests - 2 failed [+files changed: a.rs] [@worker]`.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;

use super::escape::{self, escape, unescape};
use crate::text;

/// A tag begins with this, and then with `+`, `-` or `@`.
const TAG_OPENING: &str = " [";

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
    /// Reads `LIST=ITEM`, as a user types it.
    pub fn parse(op: ListOp, text: &str) -> Result<Self, &'static str> {
        match text.split_once('=') {
            Some((list, item)) if !list.trim().is_empty() && !item.is_empty() => Ok(Self {
                op,
                list: list.trim().to_owned().into(),
                item: item.to_owned().into(),
            }),
            _ => Err("expected LIST=ITEM, such as 'files changed=src/a.rs'"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ListOp {
    Add,
    Remove,
}

impl ListOp {
    pub(super) fn sign(self) -> char {
        match self {
            Self::Add => '+',
            Self::Remove => '-',
        }
    }
}

/// A line such as `7. text`.
pub struct NumberedLine<'a> {
    pub number: u64,
    pub text: &'a str,
}

impl<'a> NumberedLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (number, rest) = text::leading_number(line)?;
        // An editor may have trimmed the space from a line that has no text.
        let text = match rest {
            "." => "",
            _ => rest.strip_prefix(". ")?,
        };
        Some(Self { number, text })
    }
}

impl<'a> Action<'a> {
    /// The line after its number.
    pub fn encode(&self) -> String {
        let mut line = escape(&self.text, "");
        // Brackets are common in text, so they are escaped only where they would pass for a tag.
        if last_tag(&line).is_some() {
            line = escape(&self.text, "[");
        }
        for change in &self.changes {
            let sign = change.op.sign();
            let list = escape_in_tag(&change.list, ":");
            let item = escape_in_tag(&change.item, "");
            write!(line, " [{sign}{list}: {item}]").expect("a String takes any write");
        }
        if let Some(worker) = &self.worker {
            let worker = escape_in_tag(worker, "");
            write!(line, " [@{worker}]").expect("a String takes any write");
        }
        line
    }

    /// Reads the line after its number. Tags are taken from the right, so that the text may hold
    /// anything.
    pub fn parse(line: &'a str) -> Self {
        let mut action = Self::default();
        let mut rest = line;
        while let Some(LastTag { before, tag }) = last_tag(rest) {
            match tag {
                Tag::Change(change) => action.changes.push(change),
                Tag::Worker(worker) => action.worker = Some(worker),
            }
            rest = before;
        }
        action.changes.reverse();
        action.text = unescape(rest);
        action
    }
}

/// Inside a tag, only a bracket that could open another tag is in the way.
fn escape_in_tag(text: &str, separators: &str) -> String {
    let escaped = escape(text, separators);
    // An item follows a space, which would turn a bracket at its start into an opening.
    if last_tag_opening(&format!(" {escaped}")).is_none() {
        return escaped;
    }
    escape(text, &format!("[{separators}"))
}

enum Tag<'a> {
    Change(ListChange<'a>),
    Worker(Cow<'a, str>),
}

/// The tag that a line ends in, and the rest of the line.
struct LastTag<'a> {
    before: &'a str,
    tag: Tag<'a>,
}

fn last_tag(line: &str) -> Option<LastTag<'_>> {
    let line = line.trim_end_matches([' ', '\t']).strip_suffix(']')?;
    let opening = last_tag_opening(line)?;
    let (sign, body) = line[opening + TAG_OPENING.len()..].split_at(1);
    let tag = match sign {
        "+" => change_tag(ListOp::Add, body)?,
        "-" => change_tag(ListOp::Remove, body)?,
        _ => Tag::Worker(unescape(body)),
    };
    Some(LastTag {
        before: &line[..opening],
        tag,
    })
}

fn change_tag(op: ListOp, body: &str) -> Option<Tag<'_>> {
    let (list, item) = escape::split_once(body, ": ")?;
    Some(Tag::Change(ListChange {
        op,
        list: unescape(list),
        item: unescape(item),
    }))
}

fn last_tag_opening(line: &str) -> Option<usize> {
    line.rmatch_indices(TAG_OPENING)
        .map(|(offset, _)| offset)
        .find(|offset| line[offset + TAG_OPENING.len()..].starts_with(['+', '-', '@']))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::job::strategies::{seeded, tricky_text};
    use crate::text::safe;

    fn tricky_change() -> impl Strategy<Value = ListChange<'static>> {
        let op = prop::sample::select(vec![ListOp::Add, ListOp::Remove]);
        (op, tricky_text(), tricky_text()).prop_map(|(op, list, item)| ListChange {
            op,
            list: list.into(),
            item: item.into(),
        })
    }

    proptest! {
        #![proptest_config(seeded(3000))]
        #[test]
        fn any_action_reads_back(
            text in tricky_text(),
            changes in prop::collection::vec(tricky_change(), 0..3),
            worker in prop::option::of(tricky_text()),
        ) {
            let action = Action { text: text.into(), changes, worker: worker.map(Cow::from) };
            let line = action.encode();
            prop_assert!(!line.contains(safe::is_unsafe));
            prop_assert_eq!(Action::parse(&line), action);
        }
    }

    #[test]
    fn text_is_left_as_typed_unless_it_ends_like_a_tag() {
        let cases = [
            (r"grep '\d+' app/[id] [-v]", r"grep '\d+' app/[id] [-v]"),
            ("a: b; c, d [x]", "a: b; c, d [x]"),
            ("a [+list: item] b", "a [+list: item] b"),
            ("a [+list: item]", r"a \[+list: item]"),
            ("a [@worker] ", r"a \[@worker] "),
        ];
        for (text, line) in cases {
            let action = Action {
                text: text.into(),
                ..Action::default()
            };
            assert_eq!(action.encode(), line);
        }
    }
}
