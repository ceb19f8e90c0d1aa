//! What a commit's message claims. The diff has to agree before any of it counts.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use crate::history::facts::RevertSignal;
use crate::text;
use crate::text::terms::identifiers;

const UNDOING_WORDS: &[&str] = &[
    "revert",
    "reverts",
    "reverted",
    "reverting",
    "undo",
    "undoes",
    "undoing",
    "undid",
    "backout",
    "rollback",
    "unrevert",
];
const UNDOING_PAIRS: &[[&str; 2]] = &[
    ["back", "out"],
    ["backs", "out"],
    ["backed", "out"],
    ["backing", "out"],
    ["roll", "back"],
    ["rolls", "back"],
    ["rolled", "back"],
    ["rolling", "back"],
];
const RELANDING_WORDS: &[&str] = &[
    "reland",
    "relands",
    "relanding",
    "reapply",
    "reapplies",
    "redo",
    "reintroduce",
];
/// `re` is what is left of `re-add` and `re-enable` once they are split into words.
const HINT_WORDS: &[&str] = &[
    "back",
    "again",
    "restore",
    "restores",
    "restored",
    "reinstate",
    "readd",
    "readded",
    "reenable",
    "re",
];
/// With one of these, a subject that begins with "revert" describes what the program does.
const BEHAVIOUR_WORDS: &[&str] = &["to", "when", "if", "on", "after", "button"];
/// What tools write before the quoted subject of the commit that they undo.
const QUOTING_VERBS: &[&str] = &["revert", "revert:", "reapply", "back out"];
/// How the lines begin in which tools name the commits that they undo.
const TRAILER_STARTS: &[&str] = &[
    "this reverts",
    "this partially reverts",
    "reverts commit",
    "reverts:",
    "revert:",
    "original commit changeset",
];
/// Anything longer before a colon is part of the sentence, and not a scope such as `fix(cli)`.
const MAX_SCOPE_BYTES: usize = 39;
/// From git's shortest abbreviation to a whole SHA-256.
const ID_LENGTHS: RangeInclusive<usize> = 7..=64;

pub struct Message<'a> {
    /// The first paragraph, on one line.
    pub subject: String,
    pub body: &'a str,
}

pub fn split(message: &str) -> Message<'_> {
    let message = message.trim();
    let subject_bytes = message
        .split_inclusive('\n')
        .take_while(|line| !line.trim().is_empty())
        .map(str::len)
        .sum();
    let (subject, body) = message.split_at(subject_bytes);
    let subject_lines: Vec<&str> = subject.lines().map(str::trim_end).collect();
    Message {
        subject: subject_lines.join(" "),
        body: body.trim(),
    }
}

pub fn signal(subject: &str, body: &str) -> RevertSignal {
    if quoted_subject(subject).is_some() {
        return RevertSignal::Formal;
    }
    let subject_words = lowercase_words(subject);
    let unscoped_words = lowercase_words(without_scope(subject));
    if is_imperative(&subject_words) || is_imperative(&unscoped_words) {
        if trailer_targets(body).is_empty() {
            return RevertSignal::Imperative;
        }
        return RevertSignal::Formal;
    }
    if mentions_undoing(&subject_words) || body_mentions_undoing(body) {
        return RevertSignal::Mention;
    }
    if has_any(&subject_words, HINT_WORDS) || says_reland(subject) {
        return RevertSignal::Hint;
    }
    RevertSignal::None
}

pub fn in_any_case(phrases: &[&str]) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true);
    builder.build(phrases).expect("the list is small")
}

/// Every body of a scan passes here, so only one with a part of such a word is split into words.
fn body_mentions_undoing(body: &str) -> bool {
    static PARTS: LazyLock<AhoCorasick> =
        LazyLock::new(|| in_any_case(&["revert", "undo", "undid", "back"]));

    PARTS.is_match(body) && mentions_undoing(&lowercase_words(body))
}

fn lowercase_words(text: &str) -> Vec<String> {
    identifiers(text).map(str::to_ascii_lowercase).collect()
}

fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

fn starts_with_undoing(words: &[String]) -> bool {
    match words {
        [first, ..] if UNDOING_WORDS.contains(&first.as_str()) => true,
        [first, second, ..] => UNDOING_PAIRS.contains(&[first.as_str(), second.as_str()]),
        _ => false,
    }
}

/// "Revert the cache", or "Partially revert the cache".
fn is_imperative(words: &[String]) -> bool {
    let qualifiers = words
        .iter()
        .take_while(|word| word.starts_with("partial"))
        .count();
    starts_with_undoing(&words[qualifiers..])
}

fn mentions_undoing(words: &[String]) -> bool {
    (0..words.len()).any(|start| starts_with_undoing(&words[start..]))
}

/// A subject without `scope:` or `[tag]` in front.
fn without_scope(subject: &str) -> &str {
    match subject.split_once(": ").or(subject.split_once("] ")) {
        Some((scope, rest)) if scope.len() <= MAX_SCOPE_BYTES && !scope.contains('"') => rest,
        _ => subject,
    }
}

/// "Revert the short circuit", but not "Revert to the default when it is missing".
pub fn plainly_reverts(subject: &str) -> bool {
    match lowercase_words(without_scope(subject)).as_slice() {
        [verb, rest @ ..] if verb == "revert" => {
            !rest.is_empty() && !has_any(rest, BEHAVIOUR_WORDS)
        }
        _ => false,
    }
}

pub fn says_reland(subject: &str) -> bool {
    let unhyphenated = subject.replace('-', "");
    has_any(&lowercase_words(&unhyphenated), RELANDING_WORDS)
}

/// The `X` of `Revert "X"`.
pub fn quoted_subject(subject: &str) -> Option<&str> {
    quote_after_verb(subject).or_else(|| quote_after_verb(without_scope(subject)))
}

fn quote_after_verb(subject: &str) -> Option<&str> {
    let (verb, rest) = subject.split_once(" \"")?;
    if !QUOTING_VERBS
        .iter()
        .any(|known| verb.eq_ignore_ascii_case(known))
    {
        return None;
    }
    // The last mark closes it, since a revert of a revert nests its quotes.
    match rest.rsplit_once('"') {
        Some((quoted, _)) => Some(quoted),
        None => Some(rest),
    }
}

/// The words that may be commit ids, whole or abbreviated.
pub fn commit_ids(text: &str) -> impl Iterator<Item = &str> {
    identifiers(text).filter(|word| {
        ID_LENGTHS.contains(&word.len())
            && word
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}

/// The ids after "reverts commit", or in a `Reverts:` trailer.
pub fn trailer_targets(body: &str) -> Vec<&str> {
    let mut targets = Vec::new();
    for line in body.lines() {
        if !is_trailer(line) {
            continue;
        }
        // For a merge, git goes on with ", reversing changes made to" the parent that stays.
        let undone = line.split(", reversing").next().unwrap_or(line);
        targets.extend(commit_ids(undone));
    }
    targets
}

/// What the linking of commits needs of a body: what it says of reverting, and the ids in it.
pub fn pointers(body: &str, signal: RevertSignal) -> String {
    let mut kept = Vec::new();
    for line in body.lines() {
        if signal >= RevertSignal::Mention && (is_trailer(line) || from_revert_on(line).is_some()) {
            kept.push(line);
        } else {
            kept.extend(commit_ids(line));
        }
    }
    kept.join("\n")
}

fn is_trailer(line: &str) -> bool {
    let lowercase = line.trim_start().to_ascii_lowercase();
    let mut starts = TRAILER_STARTS.iter();
    starts.any(|start| lowercase.starts_with(start))
}

/// The numbers of the pull requests that a line names after the word "revert".
pub fn reverted_pull_requests(text: &str) -> impl Iterator<Item = u64> {
    text.lines()
        .filter_map(from_revert_on)
        .flat_map(|rest| rest.split('#').skip(1))
        .filter_map(number_at_start)
}

fn from_revert_on(line: &str) -> Option<&str> {
    let start = line.to_ascii_lowercase().find("revert")?;
    Some(&line[start..])
}

fn number_at_start(text: &str) -> Option<u64> {
    let (number, _) = text::leading_number(text)?;
    Some(number)
}

/// The pull request that a merge or a squashed commit is for, as GitHub writes it.
pub fn own_pull_request(subject: &str) -> Option<u64> {
    if let Some(rest) = subject.strip_prefix("Merge pull request #") {
        return number_at_start(rest);
    }
    let (_, number) = subject.strip_suffix(')')?.rsplit_once("(#")?;
    number_at_start(number)
}

pub fn without_pull_request(subject: &str) -> &str {
    match subject.rsplit_once(" (#") {
        Some((before, _)) => before,
        None => subject,
    }
}

/// Whether a word of `subject` begins with one of `stems`, which are in lower case.
pub fn has_stem(subject: &str, stems: &[&str]) -> bool {
    lowercase_words(subject)
        .iter()
        .any(|word| stems.iter().any(|stem| word.starts_with(stem)))
}

pub fn is_fix(subject: &str) -> bool {
    lowercase_words(subject)
        .iter()
        .any(|word| is_fixing_word(word))
}

fn is_fixing_word(word: &str) -> bool {
    (word.starts_with("fix") && !word.starts_with("fixture"))
        || (word.ends_with("bug") && !word.ends_with("debug"))
        || matches!(word, "bugfix" | "hotfix")
        || word.contains("resolve")
        || word.contains("repair")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_subject_is_the_first_paragraph() {
        let message = split("\nAdd a \ncache\n\nIt is slow.\n\nVery.\n");
        assert_eq!(message.subject, "Add a cache");
        assert_eq!(message.body, "It is slow.\n\nVery.");
    }

    #[test]
    fn signals_rise_with_the_plainness_of_the_message() {
        let cases = [
            ("Add a cache", "", RevertSignal::None),
            ("Handle irreversible edits", "", RevertSignal::None),
            ("Add the cache back", "", RevertSignal::Hint),
            ("Re-land the cache", "", RevertSignal::Hint),
            (
                "Fix the cache",
                "We roll back the lock.",
                RevertSignal::Mention,
            ),
            ("Add an undo button", "", RevertSignal::Mention),
            ("Back out the cache", "", RevertSignal::Imperative),
            (
                "core: partially revert the cache",
                "",
                RevertSignal::Imperative,
            ),
            (
                "Undo the cache",
                "This reverts commit abc1234.",
                RevertSignal::Formal,
            ),
            ("[ui] Revert \"Add a cache\"", "", RevertSignal::Formal),
        ];
        for (subject, body, expected) in cases {
            assert_eq!(signal(subject, body), expected, "{subject}");
        }
    }

    #[test]
    fn reverting_as_behaviour_is_no_plain_revert() {
        let cases = [
            ("Revert the short circuit", true),
            ("cli: revert colours", true),
            ("Revert", false),
            ("Revert to the default when it is missing", false),
            ("Do not revert it", false),
        ];
        for (subject, expected) in cases {
            assert_eq!(plainly_reverts(subject), expected, "{subject}");
        }
    }

    #[test]
    fn the_quoted_subject_is_found() {
        let cases = [
            ("Revert \"fix: a\" (#12)", Some("fix: a")),
            ("Revert \"Revert \"a\"\"", Some("Revert \"a\"")),
            ("ci: Reapply \"cut short", Some("cut short")),
            ("Rename \"a\"", None),
        ];
        for (subject, expected) in cases {
            assert_eq!(quoted_subject(subject), expected, "{subject}");
        }
    }

    #[test]
    fn only_trailers_name_targets() {
        let body = "See 1111111.\nThis reverts commit 2222222, reversing changes made to 3333333.\n\
                    Reverts: 4444444 555";
        assert_eq!(trailer_targets(body), ["2222222", "4444444"]);
    }

    #[test]
    fn pull_requests_are_read() {
        let reverted: Vec<u64> = reverted_pull_requests("For #1, Revert #2 and #3\n#4").collect();
        assert_eq!(reverted, [2, 3]);
        assert_eq!(own_pull_request("Merge pull request #7 from a/b"), Some(7));
        assert_eq!(own_pull_request("Follow up (#7) (#8)"), Some(8));
        assert_eq!(own_pull_request("Close #7"), None);
    }

    #[test]
    fn fixes_are_known_by_whole_words() {
        for subject in [
            "Fixes a crash",
            "Hotfix",
            "A bug in the cache",
            "Resolve a race",
        ] {
            assert!(is_fix(subject), "{subject}");
        }
        for subject in ["Add fixtures", "Debug output", "Add a prefix"] {
            assert!(!is_fix(subject), "{subject}");
        }
    }
}
