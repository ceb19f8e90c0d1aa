//! Flags that several commands share, and turning raw values into usable ones.
//!
//! The flags that Go ctxlog has too are taken as any bytes and checked here, not by clap, so that a
//! missing one has that program's message and exit code.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::context::StoreOptions;
use crate::error::{Error, Result};
use crate::shard::{EntryFilter, EntryId, EntrySelector, Term};
use crate::store;
use crate::text::decode;
use crate::text::time::{Timestamp, When, parse_duration};

/// Text on stdin may end with a line ending that is not part of it.
const LINE_ENDING_BYTES: usize = "\r\n".len();

#[derive(Args)]
#[command(next_help_heading = "Store")]
pub struct StoreArgs {
    /// Use the store in ~/.ctxlog, not the repository's .ctxlog folder
    #[arg(long, global = true)]
    global: bool,
    /// Use this folder as the store [env: CTXLOG_DIR]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
    /// How long to wait for a file that another process has locked [default: 10s]
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse_duration)]
    lock_timeout: Option<Duration>,
}

impl StoreArgs {
    pub fn options(&self) -> StoreOptions {
        StoreOptions {
            global: self.global,
            dir: self.dir.clone(),
            lock_timeout: self.lock_timeout,
        }
    }
}

#[derive(Args)]
pub struct JobArgs {
    /// The job, which holds the instructions and the journal of one piece of work [default:
    /// CTXLOG_JOB, else the current agent session's job, else "default"]
    #[arg(long)]
    job: Option<String>,
    #[command(flatten)]
    pub store: StoreArgs,
}

impl JobArgs {
    /// An empty name, as from an unset shell variable, counts as none.
    pub fn name(&self) -> Option<&str> {
        self.job.as_deref().filter(|name| !name.is_empty())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only entries that this agent wrote
    #[arg(long)]
    agent: Option<OsString>,
    /// Only entries with this tag; repeat the flag to require several tags
    #[arg(long)]
    tag: Vec<OsString>,
    /// Only entries written since then: a duration ago (90s, 24h, 7d), or an ISO date or time
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
}

impl FilterArgs {
    pub fn filter(&self, term: Option<Term>, now: Timestamp) -> EntryFilter {
        EntryFilter {
            agent: non_empty(self.agent.as_deref()),
            tags: all_non_empty(&self.tag),
            since: self.since.map(|since| since.resolve(now)),
            term,
        }
    }
}

#[derive(Args)]
pub struct TermArgs {
    /// The text to find in messages, in any letter case
    #[arg(long)]
    term: Option<OsString>,
    /// Treat --term as a regular expression
    #[arg(long)]
    regex: bool,
}

impl TermArgs {
    /// The text, unless it is a regular expression.
    pub fn literal(&self) -> Option<String> {
        if self.regex {
            None
        } else {
            non_empty(self.term.as_deref())
        }
    }

    pub fn term(&self) -> Result<Term> {
        let term = required("term", self.term.as_deref())?;
        if self.regex {
            Term::regex(&term)
        } else {
            Ok(Term::literal(&term))
        }
    }
}

#[derive(Args)]
pub struct TargetArgs {
    /// The entry's line number, as `read` and `search` print it
    #[arg(long, value_name = "N")]
    line: Option<i64>,
    /// The entry's id, as `read --json` prints it. Line numbers shift when a line is deleted, but
    /// an id never points to another entry
    #[arg(long)]
    id: Option<EntryId>,
}

impl TargetArgs {
    pub fn selector(&self) -> Result<EntrySelector> {
        let Some(line) = self.line else {
            return self.id.map(EntrySelector::Id).ok_or_else(line_is_required);
        };
        let line = positive(line).ok_or_else(line_is_required)?;
        match self.id {
            Some(id) => Ok(EntrySelector::LineWithId(line, id)),
            None => Ok(EntrySelector::Line(line)),
        }
    }
}

fn line_is_required() -> Error {
    Error::invalid("-line is required (must be >= 1)")
}

pub fn positive(number: i64) -> Option<NonZeroU64> {
    NonZeroU64::new(u64::try_from(number).ok()?)
}

/// Any bytes as text, as Go ctxlog takes them.
pub fn text(value: &OsStr) -> String {
    decode::lossy(value.as_encoded_bytes()).into_owned()
}

/// An empty value counts as missing.
pub fn non_empty(value: Option<&OsStr>) -> Option<String> {
    value.filter(|value| !value.is_empty()).map(text)
}

/// A value of nothing but white space counts as missing too.
pub fn non_blank(value: Option<&OsStr>) -> Option<String> {
    value.map(text).filter(|text| !text.trim().is_empty())
}

pub fn all_non_empty(values: &[OsString]) -> Vec<String> {
    let given = values.iter().filter(|value| !value.is_empty());
    given.map(|value| text(value)).collect()
}

fn required(flag: &str, value: Option<&OsStr>) -> Result<String> {
    non_empty(value).ok_or_else(|| Error::invalid(format!("-{flag} is required")))
}

/// The `-shard` flag's value. Two names must not become one, so it has to be valid text.
pub fn shard_name(value: Option<&OsStr>) -> Result<String> {
    if let Some(name) = value
        && name.to_str().is_none()
    {
        let message = format!("invalid shard name {name:?}: it is not UTF-8");
        return Err(Error::invalid(message));
    }
    required("shard", value)
}

/// The same, for a command that can do without the flag.
pub fn optional_shard_name(value: Option<&OsStr>) -> Result<Option<String>> {
    match value {
        Some(_) => shard_name(value).map(Some),
        None => Ok(None),
    }
}

/// The value of `-msg`, or with `--stdin`, stdin without its final line ending.
pub fn message(flag: Option<&OsStr>, from_stdin: bool) -> Result<String> {
    if !from_stdin {
        return required("msg", flag);
    }
    if non_empty(flag).is_some() {
        return Err(Error::invalid(
            "give the message with -msg or with --stdin, not both",
        ));
    }
    let bytes = read_stdin("message")?;
    let message = bytes
        .strip_suffix(b"\r\n")
        .or(bytes.strip_suffix(b"\n"))
        .unwrap_or(&bytes);
    if message.is_empty() {
        return Err(Error::invalid("-msg is required: stdin was empty"));
    }
    Ok(decode::lossy(message).into_owned())
}

/// Reads stdin without its byte order mark. `what` names the text if it is too long.
pub fn read_stdin(what: &str) -> Result<Vec<u8>> {
    let bytes = read_stdin_up_to(store::MAX_TEXT_BYTES + LINE_ENDING_BYTES)?;
    store::check_size(what, bytes.len().saturating_sub(LINE_ENDING_BYTES))?;
    Ok(bytes)
}

/// Reads stdin without its byte order mark. The result is longer than `limit` if stdin is.
pub fn read_stdin_up_to(limit: usize) -> Result<Vec<u8>> {
    // Reading stops just past the longest input that is valid, so endless input is refused too.
    let max_bytes = limit + decode::BOM.len() + 1;
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(max_bytes as u64)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::caused_by("cannot read stdin", cause))?;
    if let Some(encoding) = decode::wide_encoding(&bytes) {
        let hint = format!("pipe it through `iconv -f {encoding} -t UTF-8`");
        return Err(Error::invalid(format!("stdin is {encoding} text")).with_hint(hint));
    }
    Ok(decode::strip_bom(&bytes).to_vec())
}

/// How many rows a list has. A person gets a screenful unasked, and a program gets all.
pub fn list_limit(limit: Option<usize>, json: bool, screenful: usize) -> usize {
    match limit {
        Some(limit) => limit,
        None if json => usize::MAX,
        None => screenful,
    }
}

/// `a, b or c`, for a help text.
pub fn alternatives(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}
