//! What a commit's message claims. The diff has to agree before any of it counts.

use serde::{Deserialize, Serialize};

use crate::text::budget;
use crate::text::terms::identifiers;

/// How plainly a message says that its commit undoes another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Signal {
    None,
    /// "Add it back", "restore", "again".
    Hint,
    /// A word such as "revert" occurs somewhere.
    Mention,
    /// The subject begins with such a word.
    Imperative,
    /// `Revert "…"`, as tools write it.
    Formal,
}

const UNDOING: &[&str] = &[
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
const REDOING: &[&str] = &[
    "reland",
    "relands",
    "relanding",
    "reapply",
    "reapplies",
    "redo",
    "reintroduce",
];
const HINTS: &[&str] = &[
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
/// Lines of a body that explain nothing.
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
    "> ",
    "---",
];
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
const REASON_BYTES: usize = 400;

/// A message's first paragraph on one line, and the rest.
pub fn split(message: &str) -> (String, &str) {
    let message = message.trim();
    let end = message
        .split_inclusive('\n')
        .take_while(|line| !line.trim().is_empty())
        .map(str::len)
        .sum();
    (
        message[..end]
            .lines()
            .map(str::trim_end)
            .collect::<Vec<_>>()
            .join(" "),
        message[end..].trim(),
    )
}

fn lower_words(text: &str) -> Vec<String> {
    identifiers(text).map(str::to_ascii_lowercase).collect()
}

fn undoes(words: &[String]) -> bool {
    words
        .first()
        .is_some_and(|word| UNDOING.contains(&word.as_str()))
        || UNDOING_PAIRS
            .iter()
            .any(|pair| words.get(..2).is_some_and(|start| start == pair))
}

/// A subject without `scope:` or `[tag]` in front.
fn bare(subject: &str) -> &str {
    let prefix = subject
        .split_once(": ")
        .or(subject.split_once("] "))
        .filter(|(prefix, _)| prefix.len() < 40 && !prefix.contains('"'));
    prefix.map_or(subject, |(_, rest)| rest)
}

pub fn signal(subject: &str, body: &str) -> Signal {
    let (title, text) = (lower_words(subject), lower_words(body));
    let mentions = |words: &[String]| (0..words.len()).any(|at| undoes(&words[at..]));
    let starts = |text: &str| {
        undoes(
            &lower_words(text)
                .into_iter()
                .skip_while(|word| word.starts_with("partial"))
                .collect::<Vec<_>>(),
        )
    };
    let is_imperative = starts(subject) || starts(bare(subject));
    if quoted_subject(subject).is_some() || (is_imperative && !trailer_targets(body).is_empty()) {
        Signal::Formal
    } else if is_imperative {
        Signal::Imperative
    } else if mentions(&title) || mentions(&text) {
        Signal::Mention
    } else if title.iter().any(|word| HINTS.contains(&word.as_str())) || says_reland(subject) {
        Signal::Hint
    } else {
        Signal::None
    }
}

/// `Revert the short circuit`, but not `Revert to the default when it is missing`, which tells of behaviour.
pub fn plainly_reverts(subject: &str) -> bool {
    let words = lower_words(bare(subject));
    words.first().is_some_and(|word| word == "revert")
        && words.len() > 1
        && !words
            .iter()
            .any(|word| ["to", "when", "if", "on", "after", "button"].contains(&word.as_str()))
}

pub fn says_reland(subject: &str) -> bool {
    lower_words(&subject.replace('-', ""))
        .iter()
        .any(|word| REDOING.contains(&word.as_str()))
}

/// The `X` of `Revert "X"`.
pub fn quoted_subject(subject: &str) -> Option<&str> {
    [subject, bare(subject)].into_iter().find_map(|subject| {
        let (verb, rest) = subject.split_once(" \"")?;
        ["revert", "revert:", "reapply", "back out"]
            .iter()
            .any(|known| verb.eq_ignore_ascii_case(known))
            .then_some(())?;
        Some(rest.rsplit_once('"').map_or(rest, |(quoted, _)| quoted))
    })
}

/// What may be abbreviated commit ids.
pub fn hashes(text: &str) -> impl Iterator<Item = &str> {
    identifiers(text).filter(|word| {
        (7..=64).contains(&word.len())
            && word
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}

/// The ids after "reverts commit", or in a `Reverts:` trailer.
pub fn trailer_targets(body: &str) -> Vec<&str> {
    let is_trailer = |line: &&str| {
        let line = line.trim_start().to_ascii_lowercase();
        [
            "this reverts",
            "this partially reverts",
            "reverts commit",
            "reverts:",
            "revert:",
            "original commit changeset",
        ]
        .iter()
        .any(|start| line.starts_with(start))
    };
    body.lines()
        .filter(is_trailer)
        .flat_map(|line| hashes(line.split(", reversing").next().unwrap_or(line)))
        .collect()
}

/// The numbers of the pull requests that a line about reverting names.
pub fn reverted_requests(text: &str) -> impl Iterator<Item = u64> {
    let after_verb = text
        .lines()
        .filter_map(|line| Some(&line[line.to_ascii_lowercase().find("revert")?..]));
    after_verb
        .flat_map(|line| line.split('#').skip(1))
        .filter_map(|rest| Some(crate::text::leading_number(rest)?.0))
}

/// The pull request that a squash or a merge is for.
pub fn own_request(subject: &str) -> Option<u64> {
    let number = subject
        .strip_prefix("Merge pull request #")
        .or_else(|| Some(subject.strip_suffix(')')?.rsplit_once("(#")?.1))?;
    Some(crate::text::leading_number(number)?.0)
}

pub fn without_request(subject: &str) -> &str {
    subject
        .rsplit_once(" (#")
        .map_or(subject, |(before, _)| before)
}

pub fn has_word(subject: &str, starts: &[&str]) -> bool {
    lower_words(subject)
        .iter()
        .any(|word| starts.iter().any(|start| word.starts_with(start)))
}

pub fn is_fix(subject: &str) -> bool {
    lower_words(subject).iter().any(|word| {
        (word.starts_with("fix") && !word.starts_with("fixture"))
            || (word.ends_with("bug") && !word.ends_with("debug"))
            || ["bugfix", "hotfix"].contains(&word.as_str())
            || word.contains("resolve")
            || word.contains("repair")
    })
}

/// Why the author says a commit was undone: the body, or of a long one, the sentences that name a cause.
pub fn reason(subject: &str, body: &str) -> String {
    let explains = |line: &&str| {
        !BOILERPLATE
            .iter()
            .any(|start| line.to_ascii_lowercase().starts_with(start))
    };
    // People go on writing right after git's own sentence.
    let after_trailer = |line: &'_ str| {
        Some(
            line.strip_prefix("This reverts commit ")?
                .trim_start_matches(|c: char| c.is_ascii_hexdigit())
                .trim_start_matches(['.', ',', ' '])
                .to_owned(),
        )
    };
    let lines = body.lines().map(str::trim).map(|line| {
        after_trailer(line)
            .filter(|rest| rest != "reversing")
            .unwrap_or_else(|| line.to_owned())
    });
    let text = lines
        .filter(|line| !line.is_empty() && explains(&line.as_str()))
        .collect::<Vec<_>>()
        .join(" ");
    let aside = quoted_subject(subject).map_or(subject, |quoted| {
        subject.split_once(quoted).map_or("", |(_, rest)| {
            rest.trim_start_matches(['"', ' ', '-', ':', ','])
        })
    });
    if text.len() < 20 {
        let only_names_it = aside == subject
            && plainly_reverts(subject)
            && !CAUSES.iter().any(|cause| subject.contains(cause));
        let aside = if aside.starts_with("(#") || only_names_it {
            ""
        } else {
            aside
        };
        return budget::cut(
            [aside, &text]
                .join(if aside.is_empty() || text.is_empty() {
                    ""
                } else {
                    ". "
                })
                .as_str(),
            REASON_BYTES,
        )
        .into_owned();
    }
    let names_cause = |sentence: &&str| {
        CAUSES
            .iter()
            .any(|cause| sentence.to_ascii_lowercase().contains(cause))
    };
    let causes: String = text.split_inclusive(". ").filter(names_cause).collect();
    budget::cut(
        if text.len() <= REASON_BYTES || causes.is_empty() {
            &text
        } else {
            causes.trim_end()
        },
        REASON_BYTES,
    )
    .into_owned()
}
