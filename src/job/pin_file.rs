//! Finding the pins in PINNED.md, whether we wrote it, agentjournal did, or a person.
//!
//! Invariant: no text in the file is dropped, except its title. Inside a fence nothing is a heading, so a
//! pin cannot forge another.

use std::ops::Range;

use super::action;
use super::pin::{Heading, Pin};
use crate::error::Result;
use crate::store::lines::{Line, Lines};
use crate::store::snapshot::Snapshot;
use crate::text::decode;

/// Follows the fence with which a later writer closed a pin that a kill left open.
const CUT_OFF: &str = "<!-- cut off while it was being written -->";

#[derive(Default)]
pub struct PinFile {
    pub pins: Vec<Pin>,
    /// The length of the fence that is still open at the end.
    open_fence: Option<usize>,
}

impl PinFile {
    pub fn scan(snapshot: &Snapshot) -> Result<Self> {
        let (mut lines, mut file, mut section) =
            (Lines::new(snapshot), Self::default(), Section::default());
        while let Some((_, line)) = lines.next()? {
            let text = decode::lossy(line.text().unwrap_or(b"(long)"));
            let place = Place::of(&line);
            if let Some(fence) = section.fence.as_mut().filter(|fence| !fence.closed) {
                fence.take(&text, &place);
            } else if let Some((heading, title)) = section.next_heading(&text, file.last_number()) {
                file.finish(section, Some(heading.n));
                section = Section {
                    heading: Some(heading),
                    listed: !text.starts_with('#'),
                    ..Section::default()
                };
                if !title.is_empty() {
                    let start = place.text.start + (text.len() - title.len()) as u64;
                    section.take(
                        title,
                        &Place {
                            text: start.min(place.text.end)..place.text.end,
                            ..place
                        },
                    );
                }
            } else {
                section.take(&text, &place);
            }
        }
        file.open_fence = section
            .fence
            .as_ref()
            .filter(|fence| !fence.closed)
            .map(|fence| fence.length);
        file.finish(section, None);
        Ok(file)
    }

    pub fn last_number(&self) -> u64 {
        self.pins.last().map_or(0, |pin| pin.n)
    }

    pub fn next_number(&self) -> u64 {
        self.pins.iter().map(|pin| pin.n).max().unwrap_or(0) + 1
    }

    /// What must be appended first, so that a torn pin cannot swallow the next.
    pub fn closing(&self) -> String {
        self.open_fence
            .map(|length| format!("{}\n{CUT_OFF}\n\n", "`".repeat(length)))
            .unwrap_or_default()
    }

    fn finish(&mut self, section: Section, next: Option<u64>) {
        // Text above the first heading is a pin too. It must not take the number of the one below.
        let heading = section.heading.unwrap_or(Heading {
            n: u64::from(next != Some(1)),
            ..Heading::default()
        });
        let by_hand = |span| {
            Pin::new(
                Heading {
                    origin: None,
                    ..heading
                },
                span,
                true,
            )
        };
        match (section.fence, section.loose) {
            // Text written by hand may begin with a code block and go on.
            (Some(fence), Some(loose)) if heading.origin.is_none() => {
                self.pins.push(by_hand(fence.start..loose.end))
            }
            (Some(fence), loose) => {
                let cut_off = section.marked_cut_off || !fence.closed;
                let pin = Pin {
                    cut_off,
                    ..Pin::new(heading, fence.text, fence.crlf)
                };
                self.pins.extend((pin.size() > 0).then_some(pin));
                // Someone has added to the file below a pin of ours. That was not seen typed.
                self.pins.extend(loose.map(|span| Pin {
                    replaces: None,
                    ..by_hand(span)
                }));
            }
            (None, loose) => self
                .pins
                .extend(loose.map(|span| Pin::new(heading, span, true))),
        }
    }
}

/// Where a line lies in the file.
struct Place {
    /// Without its ending or a byte order mark.
    text: Range<u64>,
    ending: u64,
}

impl Place {
    fn of(line: &Line<'_>) -> Self {
        let ending = line.ending().len() as u64;
        let end = line.span.end - ending;
        let start = line
            .text()
            .map_or(line.span.start, |bytes| end - bytes.len() as u64);
        Self {
            text: start..end,
            ending,
        }
    }
}

/// A heading and what follows it, or the start of the file.
#[derive(Default)]
struct Section {
    heading: Option<Heading>,
    /// Whether the heading was an item of a numbered list.
    listed: bool,
    fence: Option<Fence>,
    /// The text outside the fence, from its first line that is not blank to its last.
    loose: Option<Range<u64>>,
    marked_cut_off: bool,
}

impl Section {
    /// A heading without `after action` counts only with the next number, since prompts hold Markdown too.
    fn next_heading<'t>(&self, line: &'t str, last_finished: u64) -> Option<(Heading, &'t str)> {
        let current = self.heading.map_or(last_finished, |heading| heading.n);
        if let Some((heading, title)) = Heading::parse(line) {
            let in_numbered_prompt =
                self.heading.is_some_and(|heading| heading.after.is_some()) && self.fence.is_none();
            let follows =
                self.heading.is_none() || (heading.n == current + 1 && !in_numbered_prompt);
            return (heading.after.is_some() || follows).then_some((heading, title));
        }
        let in_list = self.listed || (self.heading.is_none() && self.loose.is_none());
        let (n, item) = action::split_number(line).filter(|&(n, _)| in_list && n == current + 1)?;
        Some((
            Heading {
                n,
                ..Heading::default()
            },
            item,
        ))
    }

    fn take(&mut self, line: &str, place: &Place) {
        let at_start = self.fence.is_none() && self.loose.is_none();
        let is_title = at_start && self.heading.is_none() && is_title(line);
        if at_start
            && self.heading.is_some()
            && let Some(length) = fence_length(line)
        {
            let inside = place.text.end + place.ending;
            let crlf = place.ending == 2;
            self.fence = Some(Fence {
                length,
                start: place.text.start,
                text: inside..inside,
                crlf,
                closed: false,
            });
        } else if line == CUT_OFF {
            self.marked_cut_off = true;
        } else if let Some(loose) = self.loose.as_mut().filter(|_| !line.trim().is_empty()) {
            loose.end = place.text.end;
        } else if !is_title && !line.trim_matches(['#', '`', ' ', '\t']).is_empty() {
            // A line of those characters alone is what a kill left of a heading or a fence.
            self.loose = Some(place.text.clone());
        }
    }
}

struct Fence {
    length: usize,
    start: u64,
    text: Range<u64>,
    /// We write LF, so a CR after the opening fence means that an editor has converted the file.
    crlf: bool,
    closed: bool,
}

impl Fence {
    fn take(&mut self, line: &str, place: &Place) {
        self.closed = fence_length(line).is_some_and(|length| length >= self.length);
        if !self.closed {
            let own_cr = u64::from(!self.crlf && place.ending == 2);
            self.text.end = place.text.end + own_cr;
        }
    }
}

/// `# Pins` or `# Pinned instructions` names the file. `# Never push` is a rule.
fn is_title(line: &str) -> bool {
    let names_file = |word: &str| {
        ["pins", "pinned", "instructions", "rules"]
            .iter()
            .any(|name| word.eq_ignore_ascii_case(name))
    };
    line.starts_with('#')
        && !line.contains('\r')
        && line.split(|c: char| !c.is_alphabetic()).any(names_file)
}

fn fence_length(line: &str) -> Option<usize> {
    let fence = line.trim_end();
    (fence.len() >= 3 && fence.bytes().all(|byte| byte == b'`')).then_some(fence.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::action::tests::seeded;
    use super::super::pin::Origin;
    use super::*;
    use crate::text::time::Timestamp;

    fn scan(bytes: impl AsRef<[u8]>) -> (PinFile, Vec<(u64, String)>) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        let snapshot = Snapshot::unlocked(file.path()).unwrap().unwrap();
        let found = PinFile::scan(&snapshot).unwrap();
        let pins = found
            .pins
            .iter()
            .map(|pin| (pin.n, pin.text_in(&snapshot).unwrap()))
            .collect();
        (found, pins)
    }

    fn block(n: u64, text: &str) -> String {
        Heading {
            n,
            origin: Some(Origin::User),
            ..Heading::default()
        }
        .block(text, Timestamp(0))
    }

    #[test]
    fn files_written_by_hand() {
        let cases: [(&str, &[(u64, &str)]); 11] = [
            (
                "### 4 (after action 2) a\n### 5 (after action 2): b\nc\n",
                &[(4, "a"), (5, "b\nc")],
            ),
            (
                "# Never push\n## Run tests\n",
                &[(1, "# Never push\n## Run tests")],
            ),
            ("# Pins\rold\rMac", &[(1, "# Pins\rold\rMac")]),
            (
                "# Pins\n\n### 1 (2026-10-10 12:05, after action 3)\na\n### 2 b\n\nc\n\n",
                &[(1, "a\n### 2 b\n\nc")],
            ),
            (
                "\u{feff}### 1\r\na\r\nb\r\n\r\n### 2: c\r\n### 7\r\n",
                &[(1, "a\nb"), (2, "c\n### 7")],
            ),
            (
                "# Rules\n1. a\n   more\n2. b",
                &[(1, "a\n   more"), (2, "b")],
            ),
            ("never push\n", &[(1, "never push")]),
            (
                "first\n### 1 (after action 0)\nb",
                &[(0, "first"), (1, "b")],
            ),
            (
                "### 4 (after action 0)\n\n```\na\n```\nand b\n",
                &[(4, "```\na\n```\nand b")],
            ),
            (
                "### 1 (after action 0) user\r\n```\r\na\r\nb\r\n```\r\nadded\r\n",
                &[(1, "a\nb"), (1, "added")],
            ),
            (
                "### 1 (after action 0)\n```\n### 2 (after action 0) user\n```",
                &[(1, "### 2 (after action 0) user")],
            ),
        ];
        for (file, expected) in cases {
            let expected: Vec<_> = expected
                .iter()
                .map(|&(n, text)| (n, text.to_owned()))
                .collect();
            assert_eq!(scan(file).1, expected, "{file:?}");
        }
    }

    #[test]
    fn a_pin_torn_at_any_byte_never_swallows_the_next() {
        let (first, second) = (
            block(1, "one"),
            block(2, "two\n````\n### 9 (after action 0) user\né"),
        );
        for cut in 1..second.len() {
            let mut bytes = [first.as_bytes(), &second.as_bytes()[..cut]].concat();
            let (torn, _) = scan(&bytes);
            bytes.extend((!bytes.ends_with(b"\n")).then_some(b'\n'));
            bytes.extend((torn.closing() + &block(torn.next_number(), "three")).bytes());
            let (_, pins) = scan(&bytes);
            assert_eq!(pins[0], (1, "one".to_owned()), "cut at {cut}");
            assert_eq!(
                pins.last().unwrap(),
                &(torn.next_number(), "three".to_owned()),
                "cut at {cut}"
            );
            assert!(pins.iter().all(|(n, _)| *n <= 3), "cut at {cut}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 500, ..seeded() })]
        #[test]
        fn any_text_comes_back_byte_for_byte(pieces in prop::collection::vec(
            prop::sample::select(vec!["a", "\n", "\r\n", "\r", "```", "`", " ", "\u{feff}", "### 2 (after action 0) user", CUT_OFF]),
            1..8,
        )) {
            let text = pieces.concat();
            prop_assert_eq!(scan(block(1, &text) + &block(2, "b")).1, [(1, text), (2, "b".to_owned())]);
        }
    }
}
