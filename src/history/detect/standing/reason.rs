//! Why a commit was undone, in the words of whoever undid it.

use std::sync::LazyLock;

use regex::Regex;

use crate::history::detect::message;
use crate::text::quote;

const MAX_BYTES: usize = 400;
/// A shorter body, such as "Oops.", explains too little to stand without the subject.
const MIN_BODY_BYTES: usize = 20;
/// How the lines of a body begin that explain nothing.
const BOILERPLATE: &[&str] = &[
    "differential revision:",
    "reviewed by:",
    "reviewers:",
    "(cherry picked",
    "# conflicts",
    "#\t",
    "; ",
    ";\t",
    "conflicts:",
    "## ",
    "### ",
    "- [x]",
    "- [ ]",
    "cc @",
    "/cc ",
    "[skip ci]",
    "[ci skip]",
    "original change's description",
    "---",
];
/// A sentence with no other words than these only points at commits and issues.
const POINTING_WORDS: &str = "a also and basically by close closes commit commits effectively fix \
    fixes follow follow-up from is issue it merge pull request of part partial partially pr ref \
    refs resolves revert reverted reverting reverts see the this to up";
/// Parts of the words with which people give a cause.
const CAUSES: &[&str] = &[
    "because",
    "regress",
    "broke",
    "break",
    "caus",
    "fail",
    "slow",
    "due to",
    "ended up",
    "turns out",
    "crash",
    "leak",
    "result",
    "problem",
    "reason",
];

/// Git's own sentence, for a commit or a merge. People go on writing right after it.
static GIT_SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
    let merge = "(, reversing changes made to [0-9a-f]+)?";
    let pattern = format!(
        "(This reverts commit [0-9a-f]{{7,}}{merge}|changes made to [0-9a-f]{{7,}})[.,]? ?"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});
/// The subject and day with which `git show --format=reference` follows an id.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r" \(([^()]|\([^()]*\))*, [0-9]{4}-[0-9]{2}-[0-9]{2}\)";
    Regex::new(pattern).expect("the pattern is valid")
});

static HTML_COMMENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?s)<!--.*?-->").expect("the pattern is valid"));
static CHANGELOG_ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "Add|Added|Bump|Remove|Removed|Revert|Update|Updated";
    let pattern = format!(r"^- ([a-z]+(\([^)]*\))?: |({verbs}) |.*\(#[0-9]+\)$)");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The body, or of a long one the sentences that name a cause. It is empty if none is given.
pub fn of_revert(subject: &str, body: &str) -> String {
    let prose = without_pointers(&prose_of(body), subject);
    let reason = if prose.len() < MIN_BODY_BYTES {
        join_sentences(remark_in(subject), &prose)
    } else if prose.len() > MAX_BYTES {
        causes_in(&prose).unwrap_or(prose)
    } else {
        prose
    };
    quote::excerpt(&reason, MAX_BYTES)
}

/// What a person wrote in a body, on one line.
fn prose_of(body: &str) -> String {
    let mut lines = Vec::new();
    let mut is_in_sentence = false;
    let mut introduces_quote = false;
    let body = HTML_COMMENT.replace_all(body, "");
    for mut line in body.lines().map(str::trim) {
        // A quote is mostly the old message, unless the writer has just introduced it.
        if let Some(quoted) = line.strip_prefix('>') {
            line = if introduces_quote { quoted.trim() } else { "" };
        } else if !line.is_empty() {
            introduces_quote = line.ends_with(':') && !is_boilerplate(line);
        }
        // Where a sentence is wrapped, its next line may begin with anything.
        let is_skipped = is_boilerplate(line) || (!is_in_sentence && is_no_prose(line));
        if !is_skipped {
            lines.extend(line.split_whitespace());
        }
        is_in_sentence =
            !is_skipped && line.ends_with(|last: char| last.is_alphanumeric() || last == ',');
    }
    let prose = lines.join(" ");
    let prose = CITATION.replace_all(&prose, "");
    GIT_SENTENCE.replace_all(&prose, "").into_owned()
}

fn is_boilerplate(line: &str) -> bool {
    let lowercase = line.to_ascii_lowercase();
    // A squash lists its commits with stars, and a changelog its entries with dashes.
    let is_listed = line.starts_with("* ") || CHANGELOG_ENTRY.is_match(line);
    (is_listed && !names_cause(&lowercase))
        || is_trailer(line)
        || BOILERPLATE.iter().any(|start| lowercase.starts_with(start))
}

/// Such as `Signed-off-by: Ada` or `Bug: 123`, but not `Reason: it hangs`.
fn is_trailer(line: &str) -> bool {
    let Some((key, value)) = line.split_once(": ") else {
        return false;
    };
    let is_key = key.starts_with(char::is_uppercase)
        && key
            .chars()
            .all(|letter| letter.is_ascii_alphabetic() || letter == '-');
    let is_one_item = !value.contains(' ') && !names_cause(&line.to_ascii_lowercase());
    is_key && (key.contains('-') || is_one_item)
}

/// A line of a log, or one such as "This is a partial revert of #12" with no full stop to end it.
fn is_no_prose(line: &str) -> bool {
    let first_word = line.trim_start_matches("- ").split(' ').next();
    let is_from_log = first_word.is_some_and(is_commit_id) && !names_cause(line);
    let only_names_commits = line.contains(' ') && !line.ends_with(',') && only_points(line);
    is_from_log || (line.starts_with(char::is_uppercase) && only_names_commits)
}

/// Each has its full stop and the space after it. The number of an item in a list ends none.
fn sentences(prose: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    let mut start = 0;
    for (index, mark) in prose.match_indices(". ") {
        let last_word = prose[start..index].rsplit(' ').next().unwrap_or_default();
        if last_word.len() > 1 && !["e.g", "i.e"].contains(&last_word.trim_start_matches('(')) {
            sentences.push(&prose[start..index + mark.len()]);
            start = index + mark.len();
        }
    }
    sentences.push(&prose[start..]);
    sentences
}

fn is_commit_id(word: &str) -> bool {
    let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
    message::commit_ids(word).next() == Some(bare)
}

/// Leaves out the sentences that only say what is reverted, or repeat the subject.
fn without_pointers(prose: &str, subject: &str) -> String {
    let mut kept = String::new();
    for sentence in sentences(prose) {
        let bare = sentence.trim_end_matches(['.', ' ']);
        // "This reverts commit 1a2b3c4, which added a cache" only describes the change.
        let only_describes = bare.starts_with("which ") && !names_cause(bare);
        if !only_describes
            && !subject.contains(bare)
            && !only_points(bare)
            && !only_says_what_it_reverts(bare)
        {
            kept += sentence;
        }
    }
    kept.trim_end().to_owned()
}

/// Such as "This basically reverts the last of 1a2b3c4".
fn only_says_what_it_reverts(sentence: &str) -> bool {
    const MAX_OTHER_WORDS: usize = 5;
    const EXPLAINING: &[&str] = &[" as ", " since ", " which ", " so ", " for ", ": ", ", "];

    let lowercase = sentence.to_ascii_lowercase();
    let words = sentence.split_whitespace();
    lowercase.contains("revert")
        && words
            .clone()
            .any(|word| word.contains('#') || is_commit_id(word))
        && words.filter(|word| !is_pointer(word)).count() <= MAX_OTHER_WORDS
        && !names_cause(&lowercase)
        && !EXPLAINING.iter().any(|mark| lowercase.contains(mark))
}

fn only_points(sentence: &str) -> bool {
    sentence.split_whitespace().all(is_pointer)
}

fn is_pointer(word: &str) -> bool {
    let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
    let mut known = POINTING_WORDS.split(' ');
    bare.is_empty()
        || word.contains('#')
        || word.starts_with(['!', '@'])
        || word.contains("://")
        || is_commit_id(word)
        || known.any(|known| bare.eq_ignore_ascii_case(known))
}

/// What a subject says besides naming what it reverts, if that gives a cause.
fn remark_in(subject: &str) -> &str {
    let subject = message::without_pull_request(subject);
    match message::quoted_subject(subject) {
        Some(quoted) => {
            let (_, rest) = subject.split_once(quoted).unwrap_or_default();
            let remark = rest.trim_start_matches(['"', ' ', '-', ':', ',']);
            if only_points(remark) { "" } else { remark }
        }
        None if names_cause(&subject.to_ascii_lowercase()) => subject,
        None => "",
    }
}

fn names_cause(text: &str) -> bool {
    CAUSES.iter().any(|cause| text.contains(cause))
}

fn causes_in(prose: &str) -> Option<String> {
    let causes: String = sentences(prose)
        .into_iter()
        .filter(|sentence| names_cause(&sentence.to_ascii_lowercase()))
        .collect();
    if causes.is_empty() {
        return None;
    }
    Some(causes.trim_end().to_owned())
}

fn join_sentences(first: &str, second: &str) -> String {
    if first.is_empty() || second.is_empty() {
        format!("{first}{second}")
    } else {
        format!("{first}. {second}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_explains_is_kept() {
        let revert = "Revert \"Add a cache\"";
        let long = format!(
            "{}It broke the login. That is all.",
            "We talked it over. ".repeat(25)
        );
        let cases = [
            (revert, "This reverts commit abc1234.", ""),
            (
                revert,
                "This reverts commit abc1234, reversing\nchanges made to def5678.",
                "",
            ),
            (
                revert,
                "This reverts commit abc1234. It was stale.",
                "It was stale.",
            ),
            (
                revert,
                "Edits went\nunnoticed.\n\nSigned-off-by: A",
                "Edits went unnoticed.",
            ),
            (revert, &long, "It broke the login."),
            (revert, "This reverts #12.", ""),
            (revert, "This kind of reverts the rest of #12.", ""),
            (
                revert,
                "This is a partial revert of #12\n\nIt was far too eager.",
                "It was far too eager.",
            ),
            ("Make it quicker", "", ""),
            (
                revert,
                "This reverts merge request !12\n\ncc @ada\nRefs: SHOP-7",
                "",
            ),
            (
                revert,
                "<!-- Say\nwhy here. -->\n- [x] Tests pass\n- feat: a cache (#3)",
                "",
            ),
            (
                revert,
                "Users report:\n\n> It hangs.",
                "Users report: It hangs.",
            ),
            (
                revert,
                "Original change's description:\n> Add a cache to the loader",
                "",
            ),
            (
                revert,
                "The lock came with commit\nabc1234 (io: lock (twice), 2020-01-02).  It hangs.",
                "The lock came with commit abc1234. It hangs.",
            ),
            (
                revert,
                "This reverts commit abc1234,\nreversing changes made to def5678.\n\n\
                 It was far too eager.",
                "It was far too eager.",
            ),
            (
                revert,
                "It is too eager, see\nhttps://a.test/#c-391791164",
                "It is too eager, see https://a.test/#c-391791164",
            ),
            (
                revert,
                "This reverts #12. It was far too eager.",
                "It was far too eager.",
            ),
            (
                revert,
                "Reverts owner/name#12\nFixes https://example.test/9",
                "",
            ),
            (revert, "abc1234 Add a cache\ndef5678 Test the cache", ""),
            (revert, "* Take it out\n\n* Add changelog\n\n* Fix lint", ""),
            (revert, "Revert \"Add a cache\".", ""),
            ("Revert \"Add a cache\" (#12)", "", ""),
            ("Revert \"Add a cache\": stale", "Sorry.", "stale. Sorry."),
            ("Revert the cache", "", ""),
            ("Revert the slow cache", "", "Revert the slow cache"),
        ];
        for (subject, body, expected) in cases {
            assert_eq!(of_revert(subject, body), expected, "{subject}: {body}");
        }
    }
}
