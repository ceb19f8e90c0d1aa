//! Adding an annotation to `annotations.jsonl`, and bringing the digest up to date with it.

use serde::de::IgnoredAny;

use super::{artifacts, evidence};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::history::History;
use crate::history::annotations::{self, Annotations, Side, StoredAnnotation};
use crate::history::query::commit_row::SHORT_ID;
use crate::store::DEFAULT_LOCK_TIMEOUT;
use crate::store::lock::{Durability, WriteLock};
use crate::text::time::{Day, Timestamp};
use crate::text::{hidden, safe};

/// What a user asks to save.
#[derive(Default)]
pub struct NewAnnotation {
    pub commit: String,
    pub why: String,
    pub by: Option<String>,
    /// A quote that bears it out, the part of the commit that has it, and for a diff the file.
    pub span: Option<String>,
    pub side: Option<Side>,
    pub evidence_file: Option<String>,
}

/// A text that a user gives: its names at the shell and in the tool, and Logbook's limit for it.
struct Field {
    shell_name: &'static str,
    tool_name: &'static str,
    max_chars: usize,
}

const WHY: Field = Field {
    shell_name: "WHY",
    tool_name: "`why`",
    max_chars: 400,
};
const BY: Field = Field {
    shell_name: "--by",
    tool_name: "`by`",
    max_chars: 128,
};
const SPAN: Field = Field {
    shell_name: "--span",
    tool_name: "`span`",
    max_chars: 600,
};
const EVIDENCE_FILE: Field = Field {
    shell_name: "--evidence-file",
    tool_name: "`evidenceFile`",
    max_chars: 400,
};

impl Field {
    fn check(&self, text: &str) -> Result<()> {
        // Logbook counts characters as JavaScript does.
        let is_too_long = text.encode_utf16().count() > self.max_chars;
        if !text.trim().is_empty() && !is_too_long && !hides_something(text) {
            return Ok(());
        }
        let rule = format!(
            "must be one line of 1 to {} characters, with no control or invisible ones",
            self.max_chars
        );
        Err(Error::invalid(format!("{} {rule}", self.shell_name))
            .with_tool_message(format!("{} {rule}", self.tool_name)))
    }
}

fn hides_something(text: &str) -> bool {
    text.contains(|c| safe::is_unsafe(c) && c != '\t') || hidden::remove(text) != text
}

enum Outcome {
    Saved,
    AlreadyThere,
}

/// An annotation that is safely in its file.
pub struct Annotated {
    /// What was done, in words.
    pub status: String,
    /// Why the digest does not show the annotation yet, if it does not.
    pub digest_failure: Option<Error>,
}

impl History {
    /// Saves an annotation and refreshes the digest. An error means that nothing was saved.
    pub fn annotate(&self, new: NewAnnotation, now: Timestamp) -> Result<Annotated> {
        artifacts::check_writable(&self.repository)?;
        let annotation = validate(&self.repository, new, now)?;
        let done = match append(&self.repository, &annotation)? {
            Outcome::Saved => "saved an",
            Outcome::AlreadyThere => "already had this",
        };
        let sha = annotation.sha.as_str();
        Ok(Annotated {
            status: format!("{done} unreviewed note on {sha:.SHORT_ID$}"),
            digest_failure: self.refresh_digest().err(),
        })
    }

    fn refresh_digest(&self) -> Result<()> {
        // Under the lock, no refresh that has seen fewer annotations can come after ours.
        let path = self.repository.top.join(annotations::FILE);
        let lock = WriteLock::create(&path, DEFAULT_LOCK_TIMEOUT)?;
        self.write_artifacts(&Annotations::read(lock.contents())?)
    }
}

fn validate(
    repository: &Repository,
    new: NewAnnotation,
    now: Timestamp,
) -> Result<StoredAnnotation> {
    let annotation = StoredAnnotation {
        schema: Some(annotations::SCHEMA),
        r#type: Some(annotations::TYPE.to_owned()),
        sha: repository.commit_named(&new.commit)?,
        why: new.why,
        by: new.by.unwrap_or_else(annotations::default_author),
        date: Day::local(now).to_string(),
        side: new.side,
        evidence_file: new.evidence_file,
        span: new.span,
    };
    WHY.check(&annotation.why)?;
    BY.check(&annotation.by)?;
    if let Some(span) = &annotation.span {
        SPAN.check(span)?;
    }
    if let Some(file) = &annotation.evidence_file {
        EVIDENCE_FILE.check(file)?;
    }
    evidence::check(repository, &annotation)?;
    Ok(annotation)
}

/// An agent that retries a call must not add the same line twice.
fn append(repository: &Repository, annotation: &StoredAnnotation) -> Result<Outcome> {
    let path = annotations::checked_path(repository)?;
    let mut lock = WriteLock::create(&path, DEFAULT_LOCK_TIMEOUT)?;
    let text = annotations::read_text(lock.contents())?;
    if is_data_set(&text) {
        let message = format!(
            "{} holds other data than notes on commits",
            annotations::FILE
        );
        return Err(Error::new(message).with_hint("rename that file to keep notes here"));
    }
    let current = text
        .lines()
        .filter_map(StoredAnnotation::parse)
        .rfind(|old| old.sha == annotation.sha);
    if current.is_some_and(|current| say_the_same(&current, annotation)) {
        return Ok(Outcome::AlreadyThere);
    }
    // The line ends in a bare LF whatever the others do, since Logbook takes no CR after a row.
    let line = serde_json::to_string(annotation).expect("an annotation serializes") + "\n";
    if lock.contents().len() + line.len() as u64 >= annotations::MAX_FILE_BYTES {
        return Err(annotations::too_large());
    }
    lock.append(line.as_bytes(), Durability::Synced)?;
    Ok(Outcome::Saved)
}

/// The name is common for data sets too. Such a file has rows of JSON, and none has a note's fields.
fn is_data_set(text: &str) -> bool {
    let mut lines = text.lines();
    !text.contains("\"why\"") && lines.any(|line| serde_json::from_str::<IgnoredAny>(line).is_ok())
}

/// The date and the version of the format make no difference.
fn say_the_same(old: &StoredAnnotation, new: &StoredAnnotation) -> bool {
    old.why == new.why
        && old.by == new.by
        && old.span == new.span
        && old.side == new.side
        && old.evidence_file == new.evidence_file
}
