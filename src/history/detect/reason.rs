//! Why a commit was undone, in the words of whoever undid it.

use super::message;
use crate::text::quote;

const MAX_BYTES: usize = 400;
/// A shorter body, such as "Oops.", explains too little to stand without the subject.
const MIN_BODY_BYTES: usize = 20;
/// How the lines of a body begin that explain nothing.
const BOILERPLATE: &[&str] = &[
    "this reverts commit",
    "changes made to",
    "signed-off-by:",
    "co-authored-by:",
    "reviewed-",
    "change-id:",
    "acked-by:",
    "tested-by:",
    "(cherry picked",
    "# conflicts",
    "#\t",
    "; ",
    "> ",
    "---",
];
/// A sentence with no other words than these only points at commits and issues.
const POINTING_WORDS: &str = "a also and by close closes commit commits fix fixes is issue of \
    partial partially pr ref refs resolves revert reverted reverts see the this";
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
    let lines: Vec<&str> = body
        .lines()
        .map(|line| after_git_sentence(line.trim()))
        .filter(|line| !line.is_empty() && !is_boilerplate(line))
        .collect();
    lines.join(" ")
}

/// People go on writing right after git's own sentence, on the same line.
fn after_git_sentence(line: &str) -> &str {
    let Some(from_id) = line.strip_prefix("This reverts commit ") else {
        return line;
    };
    let rest = from_id
        .trim_start_matches(|c: char| c.is_ascii_hexdigit())
        .trim_start_matches(['.', ',', ' ']);
    // In the revert of a merge, git's own sentence goes on with this word.
    if rest == "reversing" { "" } else { rest }
}

fn is_boilerplate(line: &str) -> bool {
    let lowercase = line.to_ascii_lowercase();
    // A squash lists its commits with stars, and a log begins each line with an id.
    let first_word = line.trim_start_matches("- ").split(' ').next();
    let is_listed = line.starts_with("* ") || first_word.is_some_and(is_commit_id);
    (is_listed && !names_cause(&lowercase))
        || BOILERPLATE.iter().any(|start| lowercase.starts_with(start))
}

fn is_commit_id(word: &str) -> bool {
    let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
    message::commit_ids(word).next() == Some(bare)
}

/// Leaves out the sentences that only say what is reverted, or repeat the subject.
fn without_pointers(prose: &str, subject: &str) -> String {
    let mut kept = String::new();
    for sentence in prose.split_inclusive(". ") {
        let bare = sentence.trim_end_matches(['.', ' ']);
        if !subject.contains(bare) && !bare.split_whitespace().all(is_pointer) {
            kept += sentence;
        }
    }
    kept.trim_end().to_owned()
}

fn is_pointer(word: &str) -> bool {
    let bare = word.trim_matches(|letter: char| !letter.is_alphanumeric());
    let mut known = POINTING_WORDS.split(' ');
    bare.is_empty()
        || word.contains('#')
        || word.contains("://")
        || is_commit_id(word)
        || known.any(|known| bare.eq_ignore_ascii_case(known))
}

/// What a subject says besides naming what it reverts.
fn remark_in(subject: &str) -> &str {
    let remark = match message::quoted_subject(subject) {
        Some(quoted) => {
            let (_, rest) = subject.split_once(quoted).unwrap_or_default();
            rest.trim_start_matches(['"', ' ', '-', ':', ','])
        }
        None => subject,
    };
    let is_pull_request = remark.starts_with("(#");
    let only_names_it =
        remark == subject && message::plainly_reverts(subject) && !names_cause(subject);
    if is_pull_request || only_names_it {
        ""
    } else {
        remark
    }
}

fn names_cause(text: &str) -> bool {
    CAUSES.iter().any(|cause| text.contains(cause))
}

fn causes_in(prose: &str) -> Option<String> {
    let causes: String = prose
        .split_inclusive(". ")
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
