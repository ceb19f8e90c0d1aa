//! A part of a wake-up below the pins: a title, and lines of which the most needed are kept.
//!
//! Invariant: each line of stored text stands behind a prefix of ours, so it cannot pose as a pin
//! or a heading.

use std::borrow::Cow;

use super::passage::Passage;
use crate::job::{ListView, bytes_in_list, escape_list_item};
use crate::text::page::{Keep, Page};
use crate::text::{budget, hidden, safe};

/// A line is not cut shorter than this to make room for others.
pub const MIN_CUT_BYTES: usize = 160;

/// Room for `, last 123456 shown`.
const TITLE_SUFFIX_BYTES: usize = 24;

const ELLIPSIS: &str = "…";

pub struct Section {
    title: String,
    /// The most needed first.
    lines: Vec<SectionLine>,
    /// Whether those are the newest, which are shown last.
    is_log: bool,
    /// It takes no more than this, even if there is room.
    max_bytes: usize,
    /// A line is not cut shorter than this.
    min_cut_bytes: usize,
    /// The size of the whole wake-up, which bounds how much is worth loading.
    budget: usize,
    /// How much of the budget the lines would take if each were cut as short as it may be.
    min_bytes: usize,
}

impl Section {
    /// An empty section, which is not shown, for a wake-up of `budget` bytes.
    pub fn new(title: impl Into<String>, budget: usize) -> Self {
        Self {
            title: title.into(),
            lines: Vec::new(),
            is_log: true,
            max_bytes: usize::MAX,
            min_cut_bytes: MIN_CUT_BYTES,
            budget,
            min_bytes: 0,
        }
    }

    /// An empty section whose lines are shown in the order of adding, and cut from the end.
    pub fn listing(title: impl Into<String>, budget: usize) -> Self {
        Self {
            is_log: false,
            ..Self::new(title, budget)
        }
    }

    pub fn quoting(title: impl Into<String>, passage: Passage, budget: usize) -> Self {
        let mut section = Self::new(title, budget);
        section.lines.push(SectionLine::Quoted(passage));
        section.limit_to(budget / 3);
        section
    }

    /// For lines whose ends matter: fewer are shown, and not more of them in part.
    pub fn keep_lines_whole(&mut self) {
        self.min_cut_bytes = usize::MAX;
    }

    pub fn limit_to(&mut self, max_bytes: usize) {
        self.max_bytes = max_bytes;
    }

    /// Says in the title that the lines came with the repository. A cut never takes the title.
    pub fn mark_untrusted(&mut self) {
        self.title = format!("Untrusted: {}", self.title);
    }

    /// Whether the wake-up could show no further line, so that loading can stop.
    pub fn is_full(&self) -> bool {
        !self.lines.is_empty() && self.min_bytes >= self.budget
    }

    /// Adds a line that is older than the others, unless the section is full.
    pub fn add_older(&mut self, text: &str) {
        self.add_line(text);
    }

    /// Adds a line that is less needed than the others, unless the section is full.
    pub fn add_line(&mut self, text: &str) {
        if self.is_full() {
            return;
        }
        let line = safe::one_line(&cut_past_budget(text, self.budget)).into_owned();
        self.min_bytes += line.len().min(MIN_CUT_BYTES) + "\n".len();
        self.lines.push(SectionLine::Text(line));
    }

    /// Adds a line for a list that is older than the others, unless the section is full.
    pub fn add_older_list(&mut self, list: &ListView<'_>) {
        if self.is_full() {
            return;
        }
        let mut items = Vec::new();
        let mut item_bytes = 0;
        for item in list.items.iter().rev() {
            if item_bytes > self.budget {
                break;
            }
            item_bytes += bytes_in_list(item);
            let escaped = escape_list_item(&cut_past_budget(item, self.budget));
            items.push(hidden::reveal(&escaped).into_owned());
        }
        // Removals since the job's checkpoint can use up the items whose text it kept.
        if item_bytes <= self.budget && items.len() < list.count {
            items.push(ELLIPSIS.to_owned());
        }
        let label = format!("- {} ({}):", safe::one_line(list.name), list.count);
        self.min_bytes += (label.len() + item_bytes).min(MIN_CUT_BYTES);
        self.lines.push(SectionLine::List { label, items });
    }

    /// All that was loaded, up to the section's own limit.
    pub fn whole(&self) -> String {
        self.within(usize::MAX)
    }

    pub fn whole_size(&self) -> usize {
        self.whole().len()
    }

    /// The section in at most `room` bytes: the most needed lines, with long ones cut so that
    /// several fit.
    pub fn within(&self, room: usize) -> String {
        let room = room.min(self.max_bytes);
        let whole_lines = self.whole_lines();
        let whole = self.render(&whole_lines, "");
        if whole.len() <= room {
            return whole;
        }

        let title_bytes = self.title.len() + "\n## \n".len() + TITLE_SUFFIX_BYTES;
        let mut page = Page::new(room, Keep::First).reserving(title_bytes);
        let max_line_bytes = max_line_bytes(&whole_lines, self.min_cut_bytes, page.free_bytes());
        for line in &self.lines {
            let text = line.within(max_line_bytes);
            let bytes = text.len() + "\n".len();
            if text.len() <= ELLIPSIS.len() || !page.add_measured(text, bytes) {
                break;
            }
        }

        // A full section may have older lines that were never loaded.
        let shown = page.into_items();
        if shown.len() == self.lines.len() && !self.is_full() {
            self.render(&shown, "")
        } else {
            let end = if self.is_log { "last" } else { "first" };
            self.render(&shown, &format!(", {end} {} shown", shown.len()))
        }
    }

    fn whole_lines(&self) -> Vec<String> {
        let lines = self.lines.iter();
        lines.map(|line| line.within(usize::MAX)).collect()
    }

    fn render(&self, lines: &[String], title_suffix: &str) -> String {
        if lines.is_empty() {
            return String::new();
        }
        let mut text = format!("\n## {}{title_suffix}\n", self.title);
        let mut in_order: Vec<&String> = lines.iter().collect();
        if self.is_log {
            in_order.reverse();
        }
        for line in in_order {
            text.push_str(line);
            text.push('\n');
        }
        text
    }
}

/// Drops the part of a huge text that no wake-up of `budget` bytes could show. What is left is
/// still over the budget, so it is never taken for whole.
pub fn cut_past_budget(text: &str, budget: usize) -> Cow<'_, str> {
    const MAX_CHARACTER_BYTES: usize = 4;
    budget::cut(text, budget.saturating_add(MAX_CHARACTER_BYTES))
}

/// How long a line may be, without its ending, if long lines share what short ones leave of `room`.
fn max_line_bytes(lines: &[String], min_bytes: usize, room: usize) -> usize {
    let needs: Vec<usize> = lines.iter().map(|line| line.len() + "\n".len()).collect();
    let fair_share = budget::share(&needs, room).into_iter().max().unwrap_or(0);
    let with_ending = fair_share.max(min_bytes).min(room);
    with_ending.saturating_sub("\n".len())
}

enum SectionLine {
    /// It loses its end when it is cut.
    Text(String),
    /// It loses its oldest items when it is cut.
    List {
        label: String,
        /// The newest first.
        items: Vec<String>,
    },
    /// It loses its middle when it is cut.
    Quoted(Passage),
}

impl SectionLine {
    fn within(&self, room: usize) -> String {
        match self {
            Self::Text(text) => budget::cut(text, room).into_owned(),
            Self::List { label, items } => list_within(label, items, room),
            Self::Quoted(passage) => passage.within(room),
        }
    }
}

fn list_within(label: &str, newest_first: &[String], room: usize) -> String {
    let whole = list_line(label, newest_first);
    if whole.len() <= room {
        return whole;
    }
    let opening = format!("{label} {ELLIPSIS},");
    let mut page = Page::new(room, Keep::First).reserving(opening.len() + " ".len());
    for item in newest_first {
        if !page.add_measured(item, bytes_in_list(item)) {
            break;
        }
    }
    let line = list_line(&opening, &newest_first[..page.shown()]);
    budget::cut(&line, room).into_owned()
}

fn list_line(opening: &str, newest_first: &[String]) -> String {
    let items: Vec<&str> = newest_first.iter().rev().map(String::as_str).collect();
    let line = format!("{opening} {}", items.join(", "));
    line.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_loses_its_oldest_items_first() {
        let newest_first = ["three", "two", "first"].map(String::from);
        let cases = [
            (24, "- ids: first, two, three"),
            (23, "- ids: …, three"),
            (18, "- ids: …,"),
            (8, "- ids…"),
        ];
        for (room, line) in cases {
            assert_eq!(list_within("- ids:", &newest_first, room), line);
        }
    }

    #[test]
    fn a_section_keeps_its_newest_lines_and_says_how_many() {
        let mut section = Section::new("Title", 1000);
        for number in (1..=9).rev() {
            section.add_older(&format!("line {number}"));
        }
        assert_eq!(section.within(section.whole_size()), section.whole());
        assert_eq!(
            section.within(50),
            "\n## Title, last 2 shown\nline 8\nline 9\n"
        );
        assert_eq!(section.within(30), "");
    }
}
