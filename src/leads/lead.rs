//! A lead, and the leads that the sources have found so far.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::Result;
use crate::recall::Place;
use crate::text::time::Timestamp;

/// The most bytes of a stored text, such as a reason or a message, that a brief quotes.
pub const TEXT_BYTES: usize = 260;
/// The same for a commit's subject or a session's title, and for a path.
pub const SUBJECT_BYTES: usize = 110;
pub const PATH_BYTES: usize = 160;

/// How the notice begins that a search of history would find more.
pub const OTHER_COMMITS: &str = "Other commits have these words";

/// A brief names the kinds that it left out in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LeadKind {
    Activity,
    Notable,
    Revert,
    Decision,
    #[serde(rename = "note")]
    CommitNote,
    Entry,
    Suppression,
    Session,
    #[serde(rename = "change")]
    LastChange,
    Hotspot,
}

impl LeadKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Activity => "activity",
            Self::Notable => "notable",
            Self::Revert => "revert",
            Self::Decision => "decision",
            Self::CommitNote => "note",
            Self::Entry => "entry",
            Self::Suppression => "suppression",
            Self::Session => "session",
            Self::LastChange => "change",
            Self::Hotspot => "hotspot",
        }
    }

    /// The arguments of the command that lists everything of this kind.
    pub fn list_arguments(self) -> &'static str {
        match self {
            Self::Activity => "activity list",
            Self::Notable => "notable list",
            Self::Revert => "history context --revert",
            Self::Decision => "history search",
            Self::CommitNote => "knowledge",
            Self::Entry => "shards",
            Self::Suppression => "history audit",
            Self::Session => "sessions",
            Self::LastChange | Self::Hotspot => "history context",
        }
    }
}

#[derive(Serialize)]
pub struct Lead {
    pub kind: LeadKind,
    pub time: Option<Timestamp>,
    /// Where it is from, such as `git 1a2b3c4`.
    pub source: String,
    /// One line, in which all stored text is quoted.
    pub text: String,
    /// Whether its files have changed since it was written.
    pub stale: bool,
    /// The command that shows more.
    pub more: String,
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub score: f32,
}

/// A source that could not answer.
#[derive(Serialize)]
pub struct SourceFailure {
    pub part: &'static str,
    pub error: String,
}

#[derive(Default)]
pub struct Gathered {
    pub leads: Vec<Lead>,
    /// How many more a source has, which it did not word because they could not make the page.
    pub passed_over: BTreeMap<LeadKind, usize>,
    pub notices: Vec<String>,
    pub failures: Vec<SourceFailure>,
}

impl Gathered {
    pub fn pass_over(&mut self, kind: LeadKind) {
        *self.passed_over.entry(kind).or_default() += 1;
    }

    /// Records a failure under the name of its part, so that the other sources can still answer.
    pub fn carry_on<T>(&mut self, part: &'static str, outcome: Result<T>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.failures.push(SourceFailure {
                    part,
                    error: error.to_string(),
                });
                None
            }
        }
    }
}
