//! One pin: its heading, and its text as it lies in PINNED.md.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::snapshot::Snapshot;
use crate::text::time::Timestamp;
use crate::text::{self, decode, safe};

const AFTER_ACTION: &str = "after action ";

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
pub struct PinHeading {
    pub number: u64,
    /// The last action before the pin. A heading written by hand may not say.
    pub after: Option<u64>,
    /// Only our own headings state one.
    pub origin: Option<Origin>,
    pub replaces: Option<u64>,
    /// How many folds lay between that action and the pin.
    pub past_folds: u64,
    /// The time that a heading of ours was read with.
    pub time: Option<Timestamp>,
}

impl PinHeading {
    /// A heading that says nothing but its number.
    pub fn bare(number: u64) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// The heading and `text`, fenced so that it comes back byte for byte.
    pub fn block(&self, text: &str, time: Timestamp) -> String {
        let origin = self.origin.unwrap_or(Origin::Recorded);
        let mut details = vec![origin.to_string(), time.to_string()];
        if let Some(replaced) = self.replaces {
            details.push(format!("replaces {replaced}"));
        }
        if self.past_folds > 0 {
            details.push(format!("past {}", text::count(self.past_folds, "fold")));
        }
        let fence = safe::fence_for(text);
        format!(
            "### {} (after action {}) {}\n{fence}\n{text}\n{fence}\n\n",
            self.number,
            self.after.unwrap_or(0),
            details.join(", ")
        )
    }
}

/// The line that a pin begins with.
pub struct HeadingLine<'a> {
    pub heading: PinHeading,
    /// The start of the pin's text, which may follow a heading that was written by hand.
    pub text: &'a str,
}

impl<'a> HeadingLine<'a> {
    /// Reads our headings, agentjournal's (`### 2 (2026-01-31 09:00, after action 9)`) and a bare
    /// `### 2`.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (number, rest) = text::leading_number(line.strip_prefix("### ")?)?;
        if let Some(opened) = rest.strip_prefix(" (")
            && let Some((in_brackets, details)) = opened.split_once(')')
            && in_brackets.contains(AFTER_ACTION)
        {
            let after = number_following(in_brackets, AFTER_ACTION);
            return Some(Self::with_details(number, after, details));
        }

        // The number must end there: `### 2nd try` and `### 2.1` are ordinary Markdown.
        let text = rest.strip_prefix(['.', ':']).unwrap_or(rest);
        if !text.is_empty() && !text.starts_with(' ') {
            return None;
        }
        Some(Self {
            heading: PinHeading::bare(number),
            text: text.trim_start(),
        })
    }

    /// `details` is what follows the closing bracket.
    fn with_details(number: u64, after: Option<u64>, details: &'a str) -> Self {
        let origin = match details.split(',').next().map(str::trim) {
            Some("user") => Some(Origin::User),
            Some("recorded") => Some(Origin::Recorded),
            _ => None,
        };
        let mut heading = PinHeading {
            number,
            after,
            origin,
            replaces: number_following(details, "replaces "),
            past_folds: 0,
            time: details
                .split(',')
                .nth(1)
                .and_then(|time| Timestamp::from_iso(time.trim())),
        };
        // A kill can leave the start of one of our origins, which is not the pin's text.
        let is_torn = " user".starts_with(details) || " recorded".starts_with(details);
        if origin.is_none() && !is_torn {
            let text = details.trim_start_matches([':', '.', ' ']);
            return Self { heading, text };
        }
        heading.past_folds = number_following(details, "past ").unwrap_or(0);
        Self { heading, text: "" }
    }
}

fn number_following(text: &str, words: &str) -> Option<u64> {
    let (_, rest) = text.split_once(words)?;
    let (number, _) = text::leading_number(rest)?;
    Some(number)
}

/// Whom the CRs of the line endings in a pin belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CarriageReturns {
    /// They were typed, and are kept.
    OfText,
    /// An editor has put them there, and they are dropped.
    OfFile,
}

/// A pin. Its text may be a megabyte, so it is read only when it is wanted.
#[derive(Clone, Debug)]
pub struct Pin {
    pub number: u64,
    /// The number of the last action before it.
    pub after: u64,
    pub origin: Origin,
    pub replaces: Option<u64>,
    /// How many folds lay between that action and the pin.
    pub past_folds: u64,
    /// When it was pinned, if its heading says.
    pub time: Option<Timestamp>,
    /// Whether its writer was killed before it had finished.
    pub is_cut_off: bool,
    text: PinText,
}

#[derive(Clone, Debug)]
enum PinText {
    InFile {
        span: Range<u64>,
        carriage_returns: CarriageReturns,
    },
    /// The pin has only just been written, or is still waiting for the lock.
    InMemory(String),
}

impl Pin {
    pub(super) fn in_file(
        heading: PinHeading,
        span: Range<u64>,
        carriage_returns: CarriageReturns,
    ) -> Self {
        let text = PinText::InFile {
            span,
            carriage_returns,
        };
        Self::new(heading, text)
    }

    pub(super) fn in_memory(heading: PinHeading, text: String) -> Self {
        Self::new(heading, PinText::InMemory(text))
    }

    fn new(heading: PinHeading, text: PinText) -> Self {
        Self {
            number: heading.number,
            after: heading.after.unwrap_or(0),
            origin: heading.origin.unwrap_or(Origin::Recorded),
            replaces: heading.replaces,
            past_folds: heading.past_folds,
            time: heading.time,
            is_cut_off: false,
            text,
        }
    }

    /// How many bytes its text takes as it is stored, with any CRs that reading drops.
    pub fn size(&self) -> u64 {
        match &self.text {
            PinText::InFile { span, .. } => span.end - span.start,
            PinText::InMemory(text) => text.len() as u64,
        }
    }

    /// Where its text lies in the pin file, if it has been written.
    pub(super) fn span(&self) -> Option<Range<u64>> {
        match &self.text {
            PinText::InFile { span, .. } => Some(span.clone()),
            PinText::InMemory(_) => None,
        }
    }

    /// `file` is the pin file that it was found in, if the job has one.
    pub(super) fn read_text(&self, file: Option<&Snapshot>) -> Result<String> {
        match &self.text {
            PinText::InMemory(text) => Ok(text.clone()),
            PinText::InFile {
                span,
                carriage_returns,
            } => {
                let file = file.expect("a pin with a span was found in a file");
                let bytes = file.bytes(span.clone())?;
                let text = decode::lossy(&bytes);
                Ok(match carriage_returns {
                    CarriageReturns::OfText => text.into_owned(),
                    CarriageReturns::OfFile => text.replace("\r\n", "\n"),
                })
            }
        }
    }
}
