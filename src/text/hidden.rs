//! Characters that a person does not see and a model reads all the same.
//!
//! Several of them have honest work in emoji and in scripts such as Persian, so each is judged by
//! its neighbours. Even there only one may stand at a time, which leaves no room for a message.

use std::borrow::Cow;
use std::fmt::Write;

use super::safe;

const BLACK_FLAG: char = '\u{1f3f4}';
const KEYCAP: char = '\u{20e3}';
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// The tags that make a black flag that of England, Scotland or Wales. No others are in use.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// What becomes of a hidden character that cannot spell a text.
#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    Remove,
    Spell,
}

/// `text` without its hidden characters. It never grows, and JSON stays valid.
pub fn remove(text: &str) -> Cow<'_, str> {
    treat(text, Treatment::Remove)
}

/// `text` with hidden characters spelled as `\u{200b}`, so that two names cannot look alike.
///
/// Tags and variation selectors are removed, since a model could read what they spell from their
/// numbers too.
pub fn reveal(text: &str) -> Cow<'_, str> {
    treat(text, Treatment::Spell)
}

fn treat(text: &str, treatment: Treatment) -> Cow<'_, str> {
    if text.is_ascii() || !text.contains(takes_no_room) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars();
    let mut previous = ' ';
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        let next = rest.chars().next().unwrap_or(' ');
        if !takes_no_room(character) || has_work(previous, character, next) {
            shown.push(character);
            previous = character;
        } else {
            if treatment == Treatment::Spell && !can_spell(character) {
                write!(shown, "{}", character.escape_unicode()).expect("a String takes any write");
            }
            previous = ' ';
        }
        if character == BLACK_FLAG
            && let Some(tags) = FLAG_TAGS.iter().find(|tags| rest.starts_with(**tags))
        {
            shown.push_str(tags);
            characters = rest[tags.len()..].chars();
        }
    }
    Cow::Owned(shown)
}

fn takes_no_room(character: char) -> bool {
    safe::is_invisible(character)
        || can_spell(character)
        || matches!(
            character,
            '\u{34f}' // The grapheme joiner.
                | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' // Hangul fillers.
                | '\u{17b4}' | '\u{17b5}' // Khmer's unwritten vowels.
                | '\u{180b}'..='\u{180f}' // Mongolian selectors.
                | '\u{202a}'..='\u{202e}' // Overrides of the writing direction.
                | '\u{fff0}'..='\u{fffb}' // Marks of annotation.
                | '\u{1bca0}'..='\u{1bca3}' // Controls of shorthand.
                | '\u{1d173}'..='\u{1d17a}' // Controls of music.
        )
}

/// Tags mirror ASCII, and there is a variation selector for each byte.
fn can_spell(character: char) -> bool {
    matches!(character, '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}')
}

/// Whether a character that takes no room shapes its neighbours.
fn has_work(previous: char, character: char, next: char) -> bool {
    if takes_no_room(previous) {
        // In an emoji such as the rainbow flag, a joiner follows the selector.
        return previous == EMOJI_SELECTOR && character == '\u{200d}' && is_symbol(next);
    }
    match character {
        '\u{200c}' => is_joining_script(previous) || is_joining_script(next),
        '\u{200d}' => {
            is_joining_script(previous)
                || is_joining_script(next)
                || (is_symbol(previous) && is_symbol(next))
        }
        '\u{200b}' => is_unspaced_script(previous) && is_unspaced_script(next),
        '\u{fe0e}' | EMOJI_SELECTOR => is_symbol(previous) || next == KEYCAP,
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => is_ideograph(previous),
        '\u{180b}'..='\u{180f}' => matches!(previous, '\u{1820}'..='\u{18aa}'),
        _ => false,
    }
}

/// Arabic, the scripts of India and their neighbours, in which joiners choose a letter's form.
fn is_joining_script(character: char) -> bool {
    let is_in_script = matches!(
        character,
        '\u{600}'..='\u{109f}' | '\u{1780}'..='\u{18af}' | '\u{fb50}'..='\u{fdff}'
    );
    is_in_script && !takes_no_room(character)
}

/// Thai, Lao, Burmese and Khmer, which mark the ends of words with a space of no width.
fn is_unspaced_script(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

/// The blocks that emoji come from.
fn is_symbol(character: char) -> bool {
    matches!(
        character,
        '©' | '®' | '\u{203c}'..='\u{2bff}' | '\u{3030}'..='\u{3299}' | '\u{1f000}'..='\u{1faff}'
    )
}

fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emoji_and_scripts_keep_what_shapes_them() {
        let scotland = format!("{BLACK_FLAG}{}", FLAG_TAGS[1]);
        let texts = [
            "👩🏽\u{200d}💻 👨\u{200d}👩\u{200d}👧",
            "🏳\u{fe0f}\u{200d}🌈 ❤\u{fe0f} 1\u{fe0f}\u{20e3}",
            "می\u{200c}خواهم PDF\u{200c}ها",
            "क्\u{200d}ष അവന്\u{200d} ไป\u{200b}มา 葛\u{e0100}",
            &scotland,
        ];
        for text in texts {
            assert_eq!(remove(text), text);
            assert_eq!(reveal(text), text);
        }
    }

    #[test]
    fn what_only_hides_is_removed_or_spelled_out() {
        let cases = [
            ("a\u{e0001}\u{e0072}\u{e006d}b", "ab", "ab"),
            ("🏴\u{e0072}\u{e006d}\u{e007f}", "🏴", "🏴"),
            ("😀\u{fe0f}\u{fe0f}\u{e0151}", "😀\u{fe0f}", "😀\u{fe0f}"),
            ("ma\u{200d}in", "main", r"ma\u{200d}in"),
            ("ی\u{200c}\u{200c}", "ی\u{200c}", "ی\u{200c}\\u{200c}"),
            ("\u{202e}a\u{3164}", "a", r"\u{202e}a\u{3164}"),
        ];
        for (text, removed, revealed) in cases {
            assert_eq!(remove(text), removed);
            assert_eq!(reveal(text), revealed);
        }
    }
}
