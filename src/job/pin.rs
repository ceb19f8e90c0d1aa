//! One pin: its heading, and its text as it lies in PINNED.md.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, decode, safe};

/// How far a pin can be trusted, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Git tracks the file, so someone else may have written it. This is never stored.
    Untrusted,
    /// An agent or a person wrote it down.
    Recorded,
    /// A hook saw the user type it.
    User,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Untrusted => "untrusted",
            Self::Recorded => "recorded",
            Self::User => "user",
        })
    }
}

/// `### 2 (after action 9) user, 2026-01-31T09:00:00Z, replaces 1, past 1 fold`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heading {
    pub n: u64,
    /// The last action before the pin. A heading written by hand may not say.
    pub after: Option<u64>,
    /// Only our own headings state one.
    pub origin: Option<Origin>,
    pub replaces: Option<u64>,
    /// How many folds lay between that action and the pin.
    pub past_folds: u64,
}

impl Heading {
    /// Reads our headings, agentjournal's (`### 2 (2026-01-31 09:00, after action 9)`) and a bare `### 2`.
    ///
    /// Also returns what follows a heading that was written by hand, which is the start of its text.
    pub fn parse(line: &str) -> Option<(Self, &str)> {
        let (n, rest) = text::leading_number(line.strip_prefix("### ")?)?;
        let number_after =
            |text: &str, words: &str| Some(text::leading_number(text.split_once(words)?.1)?.0);
        let bracket = rest
            .strip_prefix(" (")
            .and_then(|rest| rest.split_once(')'));
        let Some((inside, details)) =
            bracket.filter(|(inside, _)| inside.contains("after action "))
        else {
            let title = rest.strip_prefix(['.', ':']).unwrap_or(rest);
            let bare = title.is_empty() || title.starts_with(' ');
            return bare.then(|| {
                (
                    Self {
                        n,
                        ..Self::default()
                    },
                    title.trim_start(),
                )
            });
        };
        let origin = match details.split(',').next().map(str::trim) {
            Some("user") => Some(Origin::User),
            Some("recorded") => Some(Origin::Recorded),
            _ => None,
        };
        let (after, replaces) = (
            number_after(inside, "after action "),
            number_after(details, "replaces "),
        );
        // A kill can leave the start of one of our origins, which is no text.
        let is_ours = origin.is_some()
            || [" user", " recorded"]
                .iter()
                .any(|word| word.starts_with(details));
        let title = if is_ours {
            ""
        } else {
            details.trim_start_matches([':', '.', ' '])
        };
        let past_folds = number_after(details, "past ")
            .filter(|_| is_ours)
            .unwrap_or(0);
        Some((
            Self {
                n,
                after,
                origin,
                replaces,
                past_folds,
            },
            title,
        ))
    }

    /// The heading and `text`, fenced so that it comes back byte for byte.
    pub fn block(&self, text: &str, time: Timestamp) -> String {
        let mut details = vec![
            self.origin.unwrap_or(Origin::Recorded).to_string(),
            time.to_string(),
        ];
        details.extend(self.replaces.map(|n| format!("replaces {n}")));
        details.extend(
            (self.past_folds > 0).then(|| format!("past {}", text::count(self.past_folds, "fold"))),
        );
        let (after, fence) = (self.after.unwrap_or(0), safe::fence_for(text));
        format!(
            "### {} (after action {after}) {}\n{fence}\n{text}\n{fence}\n\n",
            self.n,
            details.join(", ")
        )
    }
}

/// A pin whose text is still on disk.
#[derive(Clone, Debug)]
pub struct Pin {
    pub n: u64,
    pub after: u64,
    pub origin: Origin,
    pub replaces: Option<u64>,
    pub past_folds: u64,
    /// Whether its writer was killed before it had finished.
    pub cut_off: bool,
    pub(super) span: Range<u64>,
    /// Whether the CRs of its line endings belong to the file, not to the text.
    pub(super) drop_crs: bool,
    /// The text, if it is still waiting to get into the file.
    pub unwritten: Option<Box<str>>,
}

impl Pin {
    pub(super) fn new(heading: Heading, span: Range<u64>, drop_crs: bool) -> Self {
        let Heading {
            n,
            after,
            origin,
            replaces,
            past_folds,
        } = heading;
        let (after, origin) = (after.unwrap_or(0), origin.unwrap_or(Origin::Recorded));
        Self {
            n,
            after,
            origin,
            replaces,
            past_folds,
            cut_off: false,
            span,
            drop_crs,
            unwritten: None,
        }
    }

    pub(super) fn unwritten(heading: Heading, text: String) -> Self {
        let span = 0..text.len() as u64;
        Self {
            unwritten: Some(text.into()),
            ..Self::new(heading, span, false)
        }
    }

    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }

    pub fn text_in(&self, file: &Snapshot) -> Result<String> {
        let bytes = file.bytes(self.span.clone())?;
        let text = decode::lossy(&bytes);
        Ok(if self.drop_crs {
            text.replace("\r\n", "\n")
        } else {
            text.into_owned()
        })
    }
}
