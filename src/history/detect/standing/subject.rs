//! What a commit's subject is about, and what kind of change it describes.

use std::sync::LazyLock;

use crate::history::detect::message;
use crate::text::terms;

/// Any change may be described with these.
const GENERAL_WORDS: &str = "add added address allow attempt better bug change changes chore \
    clean cleanup code correct correctly don enable feat feature fix handle \
    implement improve initial introduce issue issues minor misc more new only patch pr previous \
    properly refactor review simplify some stuff suggestions support test try tweak up update \
    use using wip without work";

/// A subject with one of these makes something optional.
const OPTIONAL_PHRASES: &[&str] = &[
    "behind",
    "opt in",
    "optionally",
    "as an option",
    "off by default",
    "disabled by default",
];
/// So does one that begins with such a verb, and has one of these words.
const ADDING_VERBS: &[&str] = &[
    "add",
    "allow",
    "bring back",
    "introduce",
    "let",
    "make",
    "new",
    "offer",
    "provide",
    "re add",
    "reintroduce",
    "support",
];
const OPTION_WORDS: &[&str] = &[
    "option",
    "optional",
    "options",
    "flag",
    "flags",
    "setting",
    "switch",
    "config",
    "configurable",
    "experimental",
];
const INTRODUCING_VERBS: &[&str] = &["add", "added", "introduce", "move", "extract"];
/// A word in capitals that is no longer, such as `HTTP`, is prose and no name from the code.
const MAX_ACRONYM_BYTES: usize = 4;
const REMOVING_VERBS: &[&str] = &[
    "remove",
    "drop",
    "delete",
    "disable",
    "deprecate",
    "stop",
    "avoid",
    "prevent",
    "disallow",
    "forbid",
    "reject",
];
const NEGATIONS: &[&str] = &[
    "no longer",
    "not",
    "never",
    "don t",
    "dont",
    "doesn t",
    "without",
];
/// A change with one of these labels or first words is not to the program itself.
const ASIDE_WORDS: &[&str] = &["doc", "docs", "document", "test", "tests", "style", "typo"];

/// With one of these, a change turns away from something.
const DECIDING_PHRASES: &[&str] = &[
    "no longer",
    "anymore",
    "any more",
    "back to",
    "switch back",
    "change back",
    "go back",
    "drop support",
    "remove support",
    "drops support",
    "dropped support",
    "removed support",
    "by default",
    "the default",
    "in favor of",
    "in favour of",
    "instead of",
    "away from",
    "restore the old",
    "restore the previous",
    "restore the original",
];
const DECIDING_VERBS: &[&str] = &[
    "don t",
    "dont",
    "do not",
    "never",
    "stop",
    "drop",
    "deprecate",
    "disallow",
    "forbid",
    "remove",
    "disable",
];
/// What is removed with one of these was not in use, so nothing was decided.
const TIDYING_WORDS: &[&str] = &[
    "unused",
    "dead",
    "unnecessary",
    "unneeded",
    "redundant",
    "duplicate",
    "useless",
    "stray",
    "typo",
    "whitespace",
    "comment",
    "comments",
];

static GENERAL_TERMS: LazyLock<Vec<u64>> = LazyLock::new(|| terms::terms(GENERAL_WORDS));

/// A text's words in lower case, with a space around each.
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        Self(format!(" {} ", terms::plain_words(text).join(" ")))
    }

    pub fn has_any(&self, phrases: &[&str]) -> bool {
        let mut phrases = phrases.iter();
        phrases.any(|phrase| self.0.contains(&format!(" {phrase} ")))
    }

    pub fn begins_with_any(&self, phrases: &[&str]) -> bool {
        let mut phrases = phrases.iter();
        phrases.any(|phrase| self.0.starts_with(&format!(" {phrase} ")))
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }
}

/// A subject without a label such as `chore(ci): ` or `[ui] `, and without its pull request.
pub fn without_label(subject: &str) -> &str {
    let subject = message::without_pull_request(subject);
    match subject.split_once(": ").or(subject.split_once("] ")) {
        Some((label, rest)) if !label.contains(' ') => rest,
        _ => without_ticket(subject),
    }
}

/// A subject without a ticket such as `SHOP-7 ` in front.
fn without_ticket(subject: &str) -> &str {
    if let Some((first, rest)) = subject.split_once(' ')
        && let Some((project, number)) = first.split_once('-')
        && project.chars().all(|letter| letter.is_ascii_uppercase())
        && number.parse::<u32>().is_ok()
    {
        return rest;
    }
    subject
}

/// The terms that set a subject apart from others, each once and in their own order.
pub fn topic(subject: &str) -> Vec<u64> {
    let mut topic = Vec::new();
    for identifier in terms::identifiers(without_label(subject)) {
        if !identifier.starts_with(|first: char| first.is_ascii_digit()) {
            terms::add_terms(identifier, &mut topic);
        }
    }
    topic.retain(|term| !GENERAL_TERMS.contains(term));
    topic.sort_unstable();
    topic.dedup();
    topic
}

/// "Fix tests" and "Do some clean up" tell nobody what was tried.
pub fn is_telling(subject: &str) -> bool {
    !topic(subject).is_empty()
}

/// Whether `later` offers an option, where what was `tried` had none.
pub fn adds_option_to(tried: &str, later: &str) -> bool {
    offers_option(later) && !names_option(tried) && !offers_option(tried)
}

fn names_option(subject: &str) -> bool {
    let has_flag = subject.contains("--") && !subject.contains(" -- ");
    has_flag || Words::of(without_label(subject)).has_any(OPTION_WORDS)
}

fn offers_option(subject: &str) -> bool {
    let words = Words::of(without_label(subject));
    let adds = words.begins_with_any(ADDING_VERBS) || subject.starts_with("feat");
    words.has_any(OPTIONAL_PHRASES) || (adds && names_option(subject))
}

/// "Don't follow redirects" has the words of "Follow redirects", and says the opposite.
pub fn is_negative(subject: &str) -> bool {
    let words = Words::of(without_label(subject));
    words.begins_with_any(REMOVING_VERBS) || words.has_any(NEGATIONS)
}

pub fn is_refactoring(subject: &str) -> bool {
    Words::of(subject).begins_with_any(&["refactor", "cleanup", "clean up", "style"])
}

pub fn is_aside(subject: &str) -> bool {
    let words = Words::of(without_label(subject));
    let adds_tests =
        words.begins_with_any(&["add"]) && matches!(words.iter().last(), Some("test" | "tests"));
    adds_tests
        || words.begins_with_any(ASIDE_WORDS)
        || Words::of(subject).begins_with_any(ASIDE_WORDS)
}

/// Whether a subject only brings something in or moves it, and does not say how it behaves.
pub fn introduces(subject: &str) -> bool {
    Words::of(without_label(subject)).begins_with_any(INTRODUCING_VERBS)
}

/// The identifiers and flags that a subject such as "Add `read_all` to the client" brings in.
pub fn introduced_names(subject: &str) -> Vec<&str> {
    const ENDS_OBJECT: &[&str] = &[
        "to", "for", "in", "on", "of", "when", "with", "from", "around",
    ];

    let mut words = without_label(subject).split_whitespace();
    let verb = words.next().unwrap_or_default().to_ascii_lowercase();
    let mut names = Vec::new();
    if !["add", "added", "introduce"].contains(&verb.as_str()) {
        return names;
    }
    for word in words.take_while(|word| !ENDS_OBJECT.contains(word)) {
        let is_marked = word.starts_with('`') || word.contains("--") || word.contains("()");
        let name = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        let has_inner_capital = name.chars().skip(1).any(char::is_uppercase);
        if name.len() > MAX_ACRONYM_BYTES && (is_marked || has_inner_capital || name.contains('_'))
        {
            names.push(name);
        }
    }
    names
}

/// Whether a subject says that the project turned away from something, with or without a revert.
pub fn is_decision(subject: &str) -> bool {
    let words = Words::of(without_label(subject));
    let decides = words.has_any(DECIDING_PHRASES) || words.begins_with_any(DECIDING_VERBS);
    let removes_clutter = words.begins_with_any(&["remove", "drop"])
        && words
            .iter()
            .nth(1)
            .is_some_and(|word| TIDYING_WORDS.contains(&word));
    decides && !removes_clutter && !words.has_any(&["unused", "typo"]) && !is_aside(subject)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topic_leaves_out_labels_numbers_and_general_words() {
        assert_eq!(
            topic("fix(io): Add a size limit (#12)"),
            topic("Limit sizes")
        );
        assert!(!is_telling("Do some clean up for #7"));
    }

    #[test]
    fn only_what_a_subject_adds_is_an_introduced_name() {
        for (subject, expected) in [
            (
                "io: add the read_all() helper to HttpClient",
                &["read_all"][..],
            ),
            ("Introduce a `--dry-run` flag", &["dry-run"]),
            ("Add HTTP caching", &[]),
            ("Fix read_all", &[]),
        ] {
            assert_eq!(introduced_names(subject), expected, "{subject}");
        }
    }

    #[test]
    fn turning_away_from_something_is_a_decision() {
        for (subject, expected) in [
            ("Change the default back to all", true),
            ("log: no longer set the level", true),
            ("Drop support for old shells", true),
            ("Don't follow links", true),
            ("SHOP-7 Do not cache prices", true),
            ("No longer strip comments", true),
            ("Remove unused imports", false),
            ("docs: say that it is on by default", false),
            ("Add a backup", false),
        ] {
            assert_eq!(is_decision(subject), expected, "{subject}");
        }
    }
}
