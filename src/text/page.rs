//! Fitting items into a number of bytes, and counting those that are left out.
//!
//! All that goes to an agent is bounded this way. The caller words the footer, since only it knows
//! which command shows the rest, and reserves the room for it.

use std::collections::VecDeque;

/// The size of a page for an agent, unless the user asks for another: about 2,000 tokens.
pub const DEFAULT_BYTES: usize = 8 << 10;

/// Which items a page keeps when not all of them fit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// Those before the first that does not fit.
    First,
    /// The same, but the very first is kept even if it is too large.
    FirstAtLeastOne,
    /// Each that fits in what the earlier ones left.
    AnyThatFit,
    /// The latest. Earlier ones are dropped to make room.
    Last,
}

pub struct Page<T = String> {
    keep: Keep,
    room: usize,
    used: usize,
    items: VecDeque<Measured<T>>,
    left_out: usize,
}

struct Measured<T> {
    item: T,
    bytes: usize,
}

impl<T> Page<T> {
    pub fn new(room: usize, keep: Keep) -> Self {
        Self {
            keep,
            room,
            used: 0,
            items: VecDeque::new(),
            left_out: 0,
        }
    }

    /// Sets room aside for a header or a footer.
    pub fn reserving(mut self, bytes: usize) -> Self {
        self.room = self.room.saturating_sub(bytes);
        self
    }

    /// Offers an item that takes `bytes`, and says whether the page took it.
    pub fn add_measured(&mut self, item: T, bytes: usize) -> bool {
        let fits = bytes <= self.free_bytes();
        let is_taken = match self.keep {
            Keep::First => fits && self.left_out == 0,
            Keep::FirstAtLeastOne => (fits || self.items.is_empty()) && self.left_out == 0,
            Keep::AnyThatFit => fits,
            Keep::Last => self.make_room_for(bytes),
        };
        if is_taken {
            self.used += bytes;
            self.items.push_back(Measured { item, bytes });
        } else {
            self.left_out += 1;
        }
        is_taken
    }

    /// Drops the earliest items until `bytes` are free, unless even an empty page is too small.
    fn make_room_for(&mut self, bytes: usize) -> bool {
        if bytes > self.room {
            return false;
        }
        while bytes > self.free_bytes()
            && let Some(earliest) = self.items.pop_front()
        {
            self.used -= earliest.bytes;
            self.left_out += 1;
        }
        true
    }

    pub fn free_bytes(&self) -> usize {
        self.room.saturating_sub(self.used)
    }

    /// How many items the page holds.
    pub fn shown(&self) -> usize {
        self.items.len()
    }

    /// How many of the items that were offered it does not hold.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// The items that were kept, in the order in which they were offered.
    pub fn into_items(self) -> Vec<T> {
        self.items
            .into_iter()
            .map(|measured| measured.item)
            .collect()
    }
}

impl Page<String> {
    /// Offers a text, with its line ending if it needs one, and says whether the page took it.
    pub fn add(&mut self, text: String) -> bool {
        let bytes = text.len();
        self.add_measured(text, bytes)
    }

    /// Offers texts until one is refused. The later ones are neither made nor counted.
    pub fn fill(&mut self, texts: impl IntoIterator<Item = String>) {
        for text in texts {
            if !self.add(text) {
                break;
            }
        }
    }

    pub fn into_text(self) -> String {
        self.into_items().concat()
    }
}

/// Fits a page whose size is known only once it is made, as when JSON's escapes take room too.
///
/// `shrink` is given the limits and the size that they led to. It returns smaller limits, or
/// `None` if there are none, in which case the last page is returned as it is.
pub fn shrink_to_fit<Limits, Text: AsRef<[u8]>, E>(
    room: usize,
    mut limits: Limits,
    mut render: impl FnMut(&Limits) -> Result<Text, E>,
    shrink: impl Fn(&Limits, usize) -> Option<Limits>,
) -> Result<Text, E> {
    loop {
        let page = render(&limits)?;
        let bytes = page.as_ref().len();
        if bytes <= room {
            return Ok(page);
        }
        match shrink(&limits, bytes) {
            Some(smaller) => limits = smaller,
            None => return Ok(page),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_keeps_its_own_items() {
        let cases = [
            (Keep::First, 5, "aa", 2),
            (Keep::First, 1, "", 3),
            (Keep::First, 7, "aabbbbc", 0),
            (Keep::FirstAtLeastOne, 1, "aa", 2),
            (Keep::AnyThatFit, 5, "aac", 1),
            (Keep::Last, 5, "bbbbc", 1),
            (Keep::Last, 3, "aac", 1),
        ];
        for (keep, room, text, left_out) in cases {
            let mut page = Page::new(room + 10, keep).reserving(10);
            for item in ["aa", "bbbb", "c"] {
                page.add(item.to_owned());
            }
            assert_eq!(page.left_out(), left_out, "{text}");
            assert_eq!(page.shown(), 3 - left_out, "{text}");
            assert_eq!(page.into_text(), text);
        }
    }

    #[test]
    fn shrinking_ends_when_it_fits_or_cannot_go_on() {
        for (room, expected) in [(5, "xxxx"), (0, "x")] {
            let page: Result<String, ()> = shrink_to_fit(
                room,
                16,
                |&length| Ok("x".repeat(length)),
                |&length, _| (length > 1).then_some(length / 2),
            );
            assert_eq!(page.unwrap(), expected);
        }
    }
}
