//! The order in which pins are given room, for when not all of them fit.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::error::Result;
use crate::job::Origin;

/// Only this many of the latest pins are read to find repeats and rules.
const MAX_READ: usize = 2000;

/// Only a pin this short counts as a repeat. Such are "yes" and "continue".
const MAX_REPEAT_BYTES: u64 = 40;

/// A longer pin is never favoured, since it would take the room of many others.
const MAX_FAVOURED_BYTES: u64 = 2500;

/// A pin with one of these is taken for a rule that lasts, not a request that gets finished.
const RULE_WORDS: &[&str] = &[
    "never",
    "always",
    "must",
    "don't",
    "do not",
    "only ",
    "avoid",
    "rule",
    "from now on",
    "remember",
    "prefer",
];

/// A pin in force.
pub struct Candidate {
    /// Its index among all the job's pins.
    pub index: usize,
    pub origin: Origin,
    pub size: u64,
}

/// A pin's place in the queue for room. The least goes first, and the fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A hundred times "continue" must not crowd out a rule.
    is_repeated_later: bool,
    /// The user's own pins go before those that an agent recorded.
    is_second_hand: bool,
    /// The first pin, the last, and rules are favoured: a day of small requests must not crowd
    /// them out.
    is_ordinary: bool,
    /// Taking the small ones first shows the most.
    size: u64,
    /// Of two that are alike the later goes first, because a later pin wins.
    index: Reverse<usize>,
}

/// The indexes of `candidates`, which come oldest first, in the order in which they get room.
pub fn rank(
    candidates: &[Candidate],
    read_text: impl Fn(usize) -> Result<String>,
) -> Result<Vec<usize>> {
    let mut later_short_pins = HashSet::new();
    let mut ranks = Vec::with_capacity(candidates.len());
    for (age, candidate) in candidates.iter().rev().enumerate() {
        let is_typed = candidate.origin == Origin::User;
        let may_be_favoured = candidate.size <= MAX_FAVOURED_BYTES;
        let is_first_or_last = age == 0 || age == candidates.len() - 1;
        let mut is_favoured = may_be_favoured && is_first_or_last;
        let mut is_repeated_later = false;
        if may_be_favoured && age < MAX_READ {
            let text = read_text(candidate.index)?;
            is_favoured |= is_worded_as_rule(&text);
            // What an agent records does not make the same words of the user's a repeat.
            if candidate.size <= MAX_REPEAT_BYTES {
                is_repeated_later = !later_short_pins.insert((is_typed, text));
            }
        }
        ranks.push(Rank {
            is_repeated_later,
            is_second_hand: !is_typed,
            is_ordinary: !is_favoured,
            size: candidate.size,
            index: Reverse(candidate.index),
        });
    }
    ranks.sort_unstable();
    Ok(ranks.into_iter().map(|rank| rank.index.0).collect())
}

fn is_worded_as_rule(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    RULE_WORDS.iter().any(|words| text.contains(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ranks pins with these texts. One that begins with "recorded" was not typed by the user.
    fn ranked(texts: &[&str]) -> Vec<usize> {
        let mut candidates = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let origin = if text.starts_with("recorded") {
                Origin::Recorded
            } else {
                Origin::User
            };
            candidates.push(Candidate {
                index,
                origin,
                size: text.len() as u64,
            });
        }
        rank(&candidates, |index| Ok(texts[index].to_owned())).unwrap()
    }

    #[test]
    fn pins_get_room_in_the_order_of_their_worth() {
        let long_rule = "never ".repeat(500);
        let cases: [(&str, &[&str], &[usize]); 7] = [
            ("no pins", &[], &[]),
            ("the ends", &["the task", "a", "the last"], &[2, 0, 1]),
            ("the small", &["1", "long", "s", "2"], &[3, 0, 2, 1]),
            ("a rule", &["1", "a", "never push", "2"], &[3, 0, 2, 1]),
            ("a long rule", &[&long_rule, "a", "2"], &[2, 1, 0]),
            ("the user", &["recorded rule", "a", "2"], &[2, 1, 0]),
            ("a repeat", &["go", "recorded", "go"], &[2, 1, 0]),
        ];
        for (name, texts, expected) in cases {
            assert_eq!(ranked(texts), expected, "{name}");
        }
    }

    #[test]
    fn rules_are_told_from_requests() {
        let cases = [
            ("NEVER push to main", true),
            ("Don’t touch vendor/", true),
            ("From now on, write tests first", true),
            ("Use only tabs", true),
            ("Make it read-only", false),
            ("Add a logout route", false),
        ];
        for (text, is_rule) in cases {
            assert_eq!(is_worded_as_rule(text), is_rule, "{text}");
        }
    }
}
