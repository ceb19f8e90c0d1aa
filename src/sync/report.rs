//! What a sync did, or would do. The names of the fields are those of `sync --json`.
//!
//! Invariant: text from entries is redacted before it gets here, since reports end up in CI logs.

use std::fmt::{self, Display};
use std::ops::AddAssign;

use serde::Serialize;

use crate::error::Error;
use crate::shard::ShardName;
use crate::text::{self, quote, safe};

/// A hostile ref could have millions of files to refuse.
const MAX_NAMED_REFUSALS: usize = 50;
const MAX_QUOTED_PATH_BYTES: usize = 200;
/// How much of an item's text is kept, and how much is shown, which leaves room for escapes.
const MAX_EXCERPT_BYTES: usize = 200;
const MAX_QUOTED_EXCERPT_BYTES: usize = 220;

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub struct Tally {
    pub entries: usize,
    pub removals: usize,
    /// Activities and notables that began, changed or ended.
    pub worklog: usize,
    pub notes: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.entries += other.entries;
        self.removals += other.removals;
        self.worklog += other.worklog;
        self.notes += other.notes;
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.entries, "entry"),
            (self.removals, "removal"),
            (self.worklog, "worklog change"),
            (self.notes, "note"),
        ];
        let mut parts = Vec::new();
        for (count, noun) in counts {
            if count > 0 {
                parts.push(text::count(count as u64, noun));
            }
        }
        if parts.is_empty() {
            f.write_str("nothing")
        } else {
            f.write_str(&parts.join(", "))
        }
    }
}

#[derive(Clone, Copy, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ReportItemKind {
    Entry,
    Activity,
    Notable,
    Note,
}

text::display_by_name!(ReportItemKind);

/// Something that would go, or that is held back.
#[derive(Serialize)]
pub struct ReportItem {
    pub kind: ReportItemKind,
    /// Only an entry has one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub shard: String,
    pub id: String,
    /// Its start, with secrets redacted. Nothing is shown of what is held back.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl ReportItem {
    pub(super) fn new(kind: ReportItemKind, id: impl Display) -> Self {
        Self {
            kind,
            shard: String::new(),
            id: id.to_string(),
            text: String::new(),
        }
    }

    pub(super) fn with_text(mut self, text: &str) -> Self {
        self.text = quote::excerpt(text, MAX_EXCERPT_BYTES);
        self
    }
}

impl Display for ReportItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, safe::one_line(&self.id))?;
        if !self.shard.is_empty() {
            write!(f, " of shard {}", self.shard)?;
        }
        if !self.text.is_empty() {
            write!(
                f,
                ": {}",
                safe::quoted(&self.text, MAX_QUOTED_EXCERPT_BYTES)
            )?;
        }
        Ok(())
    }
}

/// A `clear` that spreads to other clones only once the user agrees.
#[derive(Serialize)]
pub struct PendingClear {
    pub shard: ShardName,
    pub entries: usize,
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
    /// In a dry run, each thing that would go.
    pub going: Vec<ReportItem>,
    /// What stays here because it looks like it holds a secret.
    pub held: Vec<ReportItem>,
    pub clears: Vec<PendingClear>,
    pub warnings: Vec<String>,
    /// What sync has changed here that the user did not ask for.
    #[serde(skip)]
    pub notices: Vec<String>,
    /// What went or would go, for each shard that has anything.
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
    /// Adds a warning once, although each round may come upon it again.
    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Warns that a file on the ref was not taken in.
    pub(super) fn refuse(&mut self, path: &str, reason: &str) {
        self.refusals += 1;
        let warning = if self.refusals <= MAX_NAMED_REFUSALS {
            format!("refused {} from the remote: {reason}", quote_path(path))
        } else {
            format!("more was refused; only the first {MAX_NAMED_REFUSALS} are named")
        };
        self.warn(warning);
    }
}

/// A path on the ref, made safe to show.
pub(super) fn quote_path(path: &str) -> String {
    safe::quoted(path, MAX_QUOTED_PATH_BYTES)
}
