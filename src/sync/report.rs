//! What a sync did, or would do.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::error::Error;
use crate::shard::ShardName;
use crate::text::redact::redact;
use crate::text::{self, budget, safe};

/// More are only counted.
const MAX_REFUSALS: usize = 50;

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Tally {
    pub entries: usize,
    pub removals: usize,
    /// Activities and notables that began, changed or ended.
    pub worklog: usize,
    pub notes: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.entries += other.entries;
        self.removals += other.removals;
        self.worklog += other.worklog;
        self.notes += other.notes;
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = [
            (self.entries, "entry"),
            (self.removals, "removal"),
            (self.worklog, "worklog change"),
            (self.notes, "note"),
        ];
        let parts: Vec<String> = all
            .into_iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, what)| text::count(n as u64, what))
            .collect();
        if parts.is_empty() {
            f.write_str("nothing")
        } else {
            f.write_str(&parts.join(", "))
        }
    }
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Entry,
    Activity,
    Notable,
    Note,
}

text::display_by_name!(Kind);

/// Something that would go, or that is held back.
#[derive(Serialize)]
pub struct Item {
    pub kind: Kind,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub shard: String,
    pub id: String,
    /// Its start, with secrets redacted.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl Item {
    pub fn new(kind: Kind, shard: &str, id: impl Display, text: &str) -> Self {
        Self {
            kind,
            shard: shard.to_owned(),
            id: id.to_string(),
            text: budget::cut(&redact(text), 200).into_owned(),
        }
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, safe::one_line(&self.id))?;
        if !self.shard.is_empty() {
            write!(f, " of shard {}", self.shard)?;
        }
        if self.text.is_empty() {
            Ok(())
        } else {
            write!(f, ": {}", safe::quoted(&self.text, 220))
        }
    }
}

/// A `clear` that waits for the user's word.
#[derive(Serialize)]
pub struct Clear {
    pub shard: ShardName,
    pub entries: usize,
}

impl From<(ShardName, usize)> for Clear {
    fn from((shard, entries): (ShardName, usize)) -> Self {
        Self { shard, entries }
    }
}

#[derive(Default, Serialize)]
pub struct Report {
    pub remote: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub sent: Tally,
    pub received: Tally,
    /// What was ready to go, and did not.
    pub unsent: Tally,
    /// In a dry run, each of those.
    pub going: Vec<Item>,
    pub held: Vec<Item>,
    pub clears: Vec<Clear>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub by_shard: Vec<(ShardName, Tally)>,
    /// Whether nothing has been sent to this remote and ref before.
    #[serde(skip)]
    pub is_first: bool,
    #[serde(skip)]
    pub failures: Vec<Error>,
    #[serde(skip)]
    pub(super) refusals: usize,
}

impl Report {
    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub(super) fn refuse(&mut self, path: &str, why: &str) {
        self.refusals += 1;
        self.warn(match self.refusals {
            ..=MAX_REFUSALS => {
                format!("refused {} from the remote: {why}", safe::quoted(path, 200))
            }
            _ => format!("more was refused; only the first {MAX_REFUSALS} are named"),
        });
    }
}
