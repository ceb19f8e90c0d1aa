//! A tool's answer of many lines, within a budget, with a footer that counts what did not fit.

use crate::text::budget;
use crate::text::page::{Keep, Page};

/// Room for the footer, or for a heading that the caller adds.
const FRAME_BYTES: usize = 250;

/// The advice in the footer is cut to this, so that the footer fits its room.
const ADVICE_BYTES: usize = 150;

pub struct Lines {
    page: Page,
    room: usize,
    /// The lines that were left out before they came here.
    never_added: u64,
}

impl Lines {
    pub fn new(budget: usize, keep: Keep) -> Self {
        let room = budget.saturating_sub(FRAME_BYTES);
        Self {
            page: Page::new(room, keep),
            room,
            never_added: 0,
        }
    }

    /// The longest line that is not cut.
    pub fn max_line_bytes(&self) -> usize {
        self.room.saturating_sub("\n".len())
    }

    /// A line that would not fit even on an empty page is cut, so that no answer is all footer.
    pub fn add(&mut self, line: &str) {
        let line = budget::cut(line, self.max_line_bytes()).into_owned();
        let bytes = line.len() + "\n".len();
        self.page.add_measured(line, bytes);
    }

    /// Adds the line that `make` gives, unless lines are being left out already. Then it is only
    /// counted, which is right for a page that keeps the first.
    pub fn add_if_open(&mut self, make: impl FnOnce() -> String) {
        if self.page.left_out() == 0 {
            self.add(&make());
        } else {
            self.add("");
        }
    }

    pub fn count_left_out(&mut self, lines: u64) {
        self.never_added += lines;
    }

    pub fn has_left_out(&self) -> bool {
        self.page.left_out() > 0
    }

    pub fn add_all(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) {
        for line in lines {
            self.add(line.as_ref());
        }
    }

    /// The lines that were kept, for a caller that says in its own words what was left out.
    pub fn into_kept(self) -> Vec<String> {
        self.page.into_items()
    }

    /// `if_none` stands for no lines at all, and `more` says how to get what was left out.
    pub fn into_text(self, if_none: &str, more: &str) -> String {
        let left_out = self.page.left_out() as u64 + self.never_added;
        let mut lines = self.into_kept();
        if left_out > 0 {
            let more = budget::cut(more, ADVICE_BYTES);
            lines.push(format!("{left_out} left out; {more}"));
        }
        if lines.is_empty() {
            return if_none.to_owned();
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_is_cut_or_counted() {
        let cases: [(Keep, &[&str], &str); 5] = [
            (Keep::First, &[], "none"),
            (Keep::First, &["one", "two"], "one\ntwo"),
            (
                Keep::First,
                &["one", "two", "six"],
                "one\ntwo\n1 left out; more",
            ),
            (
                Keep::Last,
                &["one", "two", "six"],
                "two\nsix\n1 left out; more",
            ),
            (Keep::First, &["a long line"], "a lo…"),
        ];
        for (keep, given, expected) in cases {
            let mut lines = Lines::new(FRAME_BYTES + 8, keep);
            lines.add_all(given);
            assert_eq!(lines.into_text("none", "more"), expected);
        }
    }
}
