//! Reading a glob's syntax.

use super::automaton::{Glob, State};
use super::char_set::CharSet;

/// Comparing two globs costs the product of their lengths, and hooks compare many.
const MAX_BYTES: usize = 1024;

impl Glob {
    /// The error is the reason why `pattern` is no glob.
    pub fn parse(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_BYTES {
            return Err(format!("it is longer than the limit of {MAX_BYTES} bytes"));
        }
        let mut parser = Parser {
            pattern,
            rest: pattern,
            glob: Self::literal(""),
            open_braces: Vec::new(),
        };
        while let Some(character) = parser.take_character() {
            parser.read_from(character)?;
        }
        if !parser.open_braces.is_empty() {
            return Err("a { is not closed".to_owned());
        }
        Ok(parser.glob)
    }
}

struct Parser<'a> {
    pattern: &'a str,
    rest: &'a str,
    glob: Glob,
    open_braces: Vec<Brace>,
}

/// Where the alternatives of a brace part, and where they meet again.
#[derive(Clone, Copy)]
struct Brace {
    start: State,
    end: State,
}

impl<'a> Parser<'a> {
    fn take_character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    /// Reads the piece of syntax that begins with `character`, which was just taken.
    fn read_from(&mut self, character: char) -> Result<(), String> {
        match character {
            '*' => self.read_stars(),
            '?' => self.glob.push_one_of(CharSet::within_name()),
            '[' => self.read_class()?,
            '{' => self.open_brace(),
            ',' => self.read_comma(),
            '}' => self.close_brace()?,
            '\\' => {
                let escaped = self.take_character().ok_or("it ends in a backslash")?;
                self.glob.push_one_of(CharSet::only(escaped));
            }
            '/' if self.rest.is_empty() => self.glob.push_anything_below(),
            _ => self.glob.push_one_of(CharSet::only(character)),
        }
        Ok(())
    }

    fn read_stars(&mut self) {
        let Some(after_stars) = self.after_double_star() else {
            self.glob.push_any_number_of(CharSet::within_name());
            return;
        };
        let start = self.glob.end;
        self.glob.push_any_number_of(CharSet::any());
        match after_stars.strip_prefix('/') {
            // `**/` may stand for no folder at all, so there is a way around it and its slash.
            Some(following) if !following.is_empty() => {
                self.glob.push_text("/");
                self.glob.connect(start, None, self.glob.end);
                self.rest = following;
            }
            Some(following) => self.rest = following,
            None => self.rest = after_stars,
        }
    }

    fn open_brace(&mut self) {
        let brace = Brace {
            start: self.glob.end,
            end: self.glob.new_state(),
        };
        self.open_braces.push(brace);
    }

    fn read_comma(&mut self) {
        match self.open_braces.last().copied() {
            Some(brace) => {
                self.glob.connect(self.glob.end, None, brace.end);
                self.glob.end = brace.start;
            }
            None => self.glob.push_text(","),
        }
    }

    fn close_brace(&mut self) -> Result<(), String> {
        let brace = self.open_braces.pop().ok_or("a } has no {")?;
        self.glob.connect(self.glob.end, None, brace.end);
        self.glob.end = brace.end;
        Ok(())
    }

    fn read_class(&mut self) -> Result<(), String> {
        let is_negated = self.rest.starts_with(['!', '^']);
        let body = self.rest.strip_prefix(['!', '^']).unwrap_or(self.rest);
        // A `]` that comes first is a member of the class.
        let mut after_first = body.char_indices().skip(1);
        let (closing, _) = after_first
            .find(|&(_, character)| character == ']')
            .ok_or("a [ is not closed")?;
        let mut set = class_members(&body[..closing])?;
        if is_negated {
            set = set.complement();
        }
        let following = &body[closing + 1..];

        // Web frameworks name folders `[id]`, so a class also matches its own spelling.
        let start = self.glob.end;
        let spelling = &self.rest[..self.rest.len() - following.len()];
        self.glob.push_text("[");
        self.glob.push_text(spelling);
        self.glob.connect(start, Some(set), self.glob.end);
        self.rest = following;
        Ok(())
    }

    /// What follows the `**` that the star just taken begins. Two stars cross folders only if they
    /// are a whole name.
    fn after_double_star(&self) -> Option<&'a str> {
        let before = &self.pattern[..self.pattern.len() - self.rest.len() - "*".len()];
        let after = self.rest.strip_prefix('*')?;
        let starts_name = before.is_empty() || before.ends_with(['/', '{', ',']);
        let ends_name = after.is_empty() || after.starts_with(['/', '}', ',']);
        (starts_name && ends_name).then_some(after)
    }
}

/// Reads the likes of `a-z_`.
fn class_members(text: &str) -> Result<CharSet, String> {
    let characters: Vec<char> = text.chars().collect();
    let mut rest = characters.as_slice();
    let mut ranges = Vec::new();
    loop {
        match rest {
            [low, '-', high, ..] if low > high => {
                return Err(format!("the range {low}-{high} runs backwards"));
            }
            [low, '-', high, following @ ..] => {
                ranges.push(*low..=*high);
                rest = following;
            }
            [single, following @ ..] => {
                ranges.push(*single..=*single);
                rest = following;
            }
            [] => return Ok(CharSet::from_ranges(ranges)),
        }
    }
}
