//! A list as a fold repeats it: `files changed: a.rs, b.rs, ... (40)`.

use super::escape::{self, escape, unescape};
use super::lists::{ListView, bytes_in_list};
use crate::text::budget;
use crate::text::page::{Keep, Page};

/// Stands for the items that a long list leaves out. The count is always that of the whole list.
const MORE: &str = "...";

/// An item or a name that would be misread has its first character spelled as an escape.
const ESCAPED_MORE: &str = r"\u{2e}..";
const ESCAPED_NEXT: &str = r"\u{6e}ext";

/// How much of a fold's line its lists may take together. Every fold repeats them, so this bounds
/// the journal's growth.
const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoldedList {
    pub name: String,
    /// The first items, which are all of them unless the list is long.
    pub items: Vec<String>,
    pub count: u64,
}

impl FoldedList {
    /// Takes as much of each list as a fold has room for.
    pub(super) fn fit_all(lists: &[ListView<'_>]) -> Vec<Self> {
        let needs: Vec<usize> = lists
            .iter()
            .map(|list| list.items.iter().copied().map(bytes_in_list).sum())
            .collect();
        let shares = budget::share(&needs, MAX_BYTES);
        lists
            .iter()
            .zip(shares)
            .map(|(list, room)| Self::fit(list, room))
            .collect()
    }

    fn fit(list: &ListView<'_>, room: usize) -> Self {
        let mut page = Page::new(room, Keep::First);
        for &item in &list.items {
            if !page.add_measured(item.to_owned(), bytes_in_list(item)) {
                break;
            }
        }
        Self {
            name: list.name.to_owned(),
            items: page.into_items(),
            count: list.count as u64,
        }
    }

    pub(super) fn is_complete(&self) -> bool {
        self.items.len() as u64 == self.count
    }

    pub(super) fn encode(&self) -> String {
        let name = match self.name.as_str() {
            "next" => ESCAPED_NEXT.to_owned(),
            name => escape(name, ":;"),
        };
        let mut items: Vec<String> = self.items.iter().map(|item| encode_item(item)).collect();
        if self.count > items.len() as u64 {
            items.push(MORE.to_owned());
        }
        if items.is_empty() {
            format!("{name}: ({})", self.count)
        } else {
            format!("{name}: {} ({})", items.join(", "), self.count)
        }
    }

    pub(super) fn parse(segment: &str) -> Option<Self> {
        let (rest, stated_count) = segment.strip_suffix(')')?.rsplit_once('(')?;
        let (name, joined_items) = escape::split_once(rest, ": ")?;
        let stated_count: u64 = stated_count.parse().ok()?;
        let mut items = split_items(joined_items, stated_count)?;
        // A count that was written by hand may be wrong, so it is believed only where items are
        // left out.
        let count = if items.contains(&MORE) {
            stated_count
        } else {
            items.len() as u64
        };
        items.retain(|item| *item != MORE);
        Some(Self {
            name: unescape(name).into_owned(),
            items: items.into_iter().map(unescape).map(String::from).collect(),
            count,
        })
    }
}

fn encode_item(item: &str) -> String {
    match item {
        MORE => ESCAPED_MORE.to_owned(),
        _ => escape(item, ",;"),
    }
}

/// Splits what stands between a list's name and its count.
fn split_items(joined: &str, stated_count: u64) -> Option<Vec<&str>> {
    if joined.is_empty() {
        return Some(Vec::new());
    }
    let items = escape::split(joined.strip_suffix(' ')?, ", ");
    // A list that was written by hand may lack the spaces, as in `1,2,3 (3)`. Its count tells that
    // from an item with a comma in it, as in `1,000 (1)`.
    let at_every_comma: Vec<&str> = items
        .iter()
        .flat_map(|item| escape::split(item, ","))
        .collect();
    if at_every_comma.len() as u64 == stated_count {
        Some(at_every_comma)
    } else {
        Some(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_written_by_hand() {
        let cases: [(&str, &[&str], u64); 6] = [
            ("ids: 1, 2 (2)", &["1", "2"], 2),
            ("ids: 1,2,3 (3)", &["1", "2", "3"], 3),
            ("ids: 1,000 (1)", &["1,000"], 1),
            ("ids: 1, 2 (9)", &["1", "2"], 2),
            ("ids: 1, 2, ... (9)", &["1", "2"], 9),
            ("ids: (0)", &[], 0),
        ];
        for (segment, items, count) in cases {
            let list = FoldedList::parse(segment).unwrap();
            assert_eq!(list.items, items, "{segment}");
            assert_eq!(list.count, count, "{segment}");
        }
    }

    #[test]
    fn a_long_list_is_shortened_and_keeps_its_count() {
        let long = ListView {
            name: "long",
            items: vec!["0123456789"; 50_000],
            count: 50_000,
        };
        let short = ListView {
            name: "short",
            items: vec!["a", "b"],
            count: 2,
        };
        let folded = FoldedList::fit_all(&[long, short]);
        assert!(folded[0].encode().len() < MAX_BYTES + 100);
        assert!(folded[0].encode().ends_with("0123456789, ... (50000)"));
        assert_eq!(folded[1].encode(), "short: a, b (2)");
    }
}
