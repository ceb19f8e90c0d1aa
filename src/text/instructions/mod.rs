//! How much a sentence of the user's sounds like an instruction that outlasts its turn.
//!
//! This is judged by phrases, with no model. It only decides what gets room when not all fits.

mod cues;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::replies::is_unspaced;
use super::terms;

/// The least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Force {
    #[default]
    SmallTalk,
    Question,
    /// A piece of work, the report of a fault, or a remark about the user.
    Request,
    /// It has no cue either way, as in a language whose phrases we lack.
    Statement,
    Mild,
    Change,
    Firm,
    Lasting,
    Reversal,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Judgement {
    pub force: Force,
    /// How many cues it has.
    pub cue_count: usize,
}

struct Cue {
    force: Force,
    needs_clause_start: bool,
}

struct Cues {
    finder: AhoCorasick,
    /// In the order of the finder's patterns.
    all: Vec<Cue>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let lists = [
        (Force::Reversal, cues::REVERSALS),
        (Force::Lasting, cues::LASTING),
        (Force::Firm, cues::FIRM),
        (Force::Change, cues::CHANGES),
        (Force::Mild, cues::MILD),
    ];
    let mut phrases = Vec::new();
    let mut all = Vec::new();
    for (force, list) in lists {
        for phrase in list.split('|') {
            phrases.push(phrase.trim_start_matches('^'));
            all.push(Cue {
                force,
                needs_clause_start: phrase.starts_with('^'),
            });
        }
    }
    // This kind is the quickest to build, and most processes judge only a few sentences.
    let finder = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(phrases)
        .expect("the phrases are few and short");
    Cues { finder, all }
});

pub fn judge(sentence: &str) -> Judgement {
    let text = sentence.trim().to_lowercase().replace('’', "'");
    let mut judgement = Judgement::default();
    if is_small_talk(&text) {
        return judgement;
    }
    if is_question(&text) {
        judgement.force = Force::Question;
        return judgement;
    }
    judgement.force = if is_request(&text) || is_chat(&text) {
        Force::Request
    } else {
        Force::Statement
    };
    for found in CUES.finder.find_overlapping_iter(&text) {
        let cue = &CUES.all[found.pattern().as_usize()];
        let before = &text[..found.start()];
        let after = &text[found.end()..];
        if applies(cue, before, &text[found.range()], after) {
            judgement.force = judgement.force.max(cue.force);
            judgement.cue_count += 1;
        }
    }
    judgement
}

fn is_small_talk(text: &str) -> bool {
    words(text).all(|word| is_among(word, cues::SMALL_TALK))
}

/// The terms that say what a sentence is about.
pub fn subject_terms(sentence: &str) -> Vec<u64> {
    /// All instructions have these, whatever they are about.
    const FILLERS: &str = "always never please don dont use using make sure need want now just \
                           also actually instead fine okay let like keep must should only remember ever not";
    let mut found = Vec::new();
    for word in terms::words_in(sentence) {
        if !FILLERS.split(' ').any(|filler| filler == word) {
            found.push(terms::term(&word));
        }
    }
    // A word such as `any` is too common to be a term, unless it is quoted as code.
    found.extend(sentence.split('`').skip(1).step_by(2).map(super::fast_hash));
    found.sort_unstable();
    found.dedup();
    found
}

/// Whether a sentence says what not to do.
pub fn forbids(sentence: &str) -> bool {
    let text = sentence.to_lowercase().replace('’', "'");
    // Further on, a "not" only names the alternative, as in "use tabs and not spaces".
    let first_clause = text.split([',', ';']).next().unwrap_or_default();
    let own_words = words(first_clause).skip_while(|word| is_among(word, cues::CONNECTIVES));
    let mut clause = own_words.take(3);
    clause.any(|word| word.ends_with("n't") || is_among(word, "never not no dont avoid stop"))
}

/// The rule that a prompt states, if it begins with `rule:`.
pub fn stated_rule(prompt: &str) -> Option<&str> {
    let (label, rule) = prompt.trim_start().split_at_checked("rule:".len())?;
    if !label.eq_ignore_ascii_case("rule:") || rule.trim().is_empty() {
        return None;
    }
    Some(rule.trim())
}

/// Whether a prompt says what the work is, unlike "continue" and unlike a rule.
pub fn names_work(prompt: &str) -> bool {
    /// A longer prompt says more than that the work should go on.
    const MAX_RESUMING_BYTES: usize = 80;
    if stated_rule(prompt).is_some() {
        return false;
    }
    if prompt.len() > MAX_RESUMING_BYTES {
        return true;
    }
    let text = prompt.to_lowercase();
    !words(&text).all(|word| is_among(word, cues::SMALL_TALK) || is_among(word, cues::RESUMING))
}

fn applies(cue: &Cue, before: &str, phrase: &str, after: &str) -> bool {
    if is_unspaced(phrase) {
        return true;
    }
    let is_in_word = before.ends_with(is_word_letter) || after.starts_with(is_word_letter);
    if is_in_word || (cue.needs_clause_start && !ends_clause(before)) {
        return false;
    }
    match phrase {
        "always" | "never" | "whenever" | "every time" | "each time" => !describes(before, after),
        "must" => !after.starts_with(" have ") && !before.ends_with("it "),
        "don't" | "dont" | "do not" => {
            !is_among(first_word(after), "know understand see get think")
        }
        _ => true,
    }
}

/// Whether the word between these tells what happens, as in "it always fails".
fn describes(before: &str, after: &str) -> bool {
    let previous = words(before).next_back().unwrap_or_default();
    let next = first_word(after);
    let is_inflected = (next.ends_with('s') && !next.ends_with("ss") && next != "focus")
        || (next.ends_with("ed") && !next.ends_with("eed"));
    if ends_clause(before) {
        return next == "i";
    }
    let is_wish = is_among(next, "want use need prefer like");
    (is_among(previous, cues::SUBJECTS) && !is_wish) || is_inflected || next == "i"
}

fn ends_clause(before: &str) -> bool {
    let before = before.trim_end();
    if !before.ends_with(is_word_letter) {
        return !before.ends_with(['`', '"', '/']);
    }
    let previous = words(before).next_back().unwrap_or_default();
    is_among(previous, cues::CONNECTIVES)
}

fn is_question(text: &str) -> bool {
    let mut politely = cues::POLITE_OPENINGS.iter();
    // A rule may end in a tag such as ", ok?".
    let has_tag = [", ok?", ", okay?", ", alright?", ", yeah?", ", got it?"]
        .iter()
        .any(|tag| text.ends_with(tag));
    if has_tag || politely.any(|opening| text.contains(opening)) {
        return false;
    }
    let has_mark = text
        .trim_end_matches([')', '!'])
        .ends_with(['?', '？', '؟']);
    has_mark || (is_among(first_word(text), cues::QUESTION_WORDS) && !text.ends_with('.'))
}

fn is_chat(text: &str) -> bool {
    let is_scrap = text.is_ascii() && words(text).count() <= 2;
    is_scrap || is_among(first_word(text), cues::PERSONAL_OPENINGS)
}

fn is_request(text: &str) -> bool {
    let mut politely = cues::POLITE_OPENINGS.iter();
    let mut own_words = words(text).skip_while(|word| is_among(word, cues::CONNECTIVES));
    is_among(own_words.next().unwrap_or_default(), cues::TASK_VERBS)
        || politely.any(|opening| text.starts_with(opening))
        || words(text).any(|word| is_among(word, cues::FAULT_WORDS))
}

fn is_word_letter(letter: char) -> bool {
    (letter.is_alphanumeric() && letter < '\u{2e80}') || letter == '_' || letter == '\''
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    parts.filter(|word| !word.is_empty())
}

fn first_word(text: &str) -> &str {
    words(text).next().unwrap_or_default()
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_are_firm_in_many_wordings_and_languages() {
        for sentence in [
            "ask me before pushing",
            "Oh, and don't touch the migrations.",
            "could you always run the linter first?",
            "We use pnpm here.",
            "I never want to see a default export",
            "Bitte niemals direkt auf main pushen.",
            "Ne modifie pas le schéma.",
            "Никогда не трогай миграции",
            "以后不要直接改数据库",
            "テストは必ず実行して",
        ] {
            assert!(judge(sentence).force >= Force::Firm, "{sentence}");
        }
    }

    #[test]
    fn questions_and_complaints_with_the_same_words_are_not() {
        for sentence in [
            "I don't see why test_7 fails?",
            "I don't understand this error",
            "it always crashes on start",
            "the callback is never called",
            "why must this be async",
            "ok, keep going",
            "Fix the whenever_job test",
        ] {
            assert!(judge(sentence).force <= Force::Statement, "{sentence}");
        }
    }

    #[test]
    fn a_change_of_mind_is_the_strongest() {
        let judgement = judge("Changed my mind: `any` is fine in tests.");
        assert_eq!(judgement.force, Force::Reversal);
    }
}
