//! The tool `shard`.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Lines, Tool, required, required_text};
use crate::error::{Error, Result};
use crate::shard::{
    Entry, EntryFilter, EntryId, EntryRef, EntrySelector, LineRange, ShardLine, Term,
};
use crate::store::lock::Durability;
use crate::text::{budget, json};

/// A journal shared by agents, in shards such as tasks/auth.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Shard {
    action: Action,
    shard: Option<String>,
    msg: Option<String>,
    /// Text to search for
    term: Option<String>,
    /// Read the last N
    lines: Option<NonZeroU64>,
    /// Read after this line
    after: Option<u64>,
    /// Entry to update or delete
    id: Option<String>,
    line: Option<NonZeroU64>,
    agent: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Append,
    Read,
    Search,
    List,
    Update,
    Delete,
}

impl Tool for Shard {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let shard = || {
            call.store
                .shard(&required_text("shard", self.shard.clone())?)
        };
        let takes_tags = matches!(self.action, Action::Append | Action::Read | Action::Search);
        if (self.action != Action::Append && !self.files.is_empty())
            || (!takes_tags && !self.tags.is_empty())
        {
            return Err(Error::new(
                "files is only for append, and tags for append, read and search",
            ));
        }
        Ok(vec![match self.action {
            Action::Append => {
                let (shard, msg) = (shard()?, required_text("msg", self.msg)?.into());
                let agent = self
                    .agent
                    .as_deref()
                    .or(call.env.agent().and_then(std::ffi::OsStr::to_str))
                    .unwrap_or_default()
                    .into();
                let entry = Entry {
                    ts: call.now,
                    agent,
                    msg,
                    tags: self.tags,
                    files: self.files,
                    other: Vec::new(),
                };
                format!(
                    "ok: appended {} to {}",
                    shard.append(&entry, Durability::Cached)?,
                    shard.label()
                )
            }
            Action::Update => {
                let (shard, target) = (shard()?, self.target()?);
                let (line, id) =
                    shard.update(target, &required_text("msg", self.msg)?, call.now)?;
                format!(
                    "ok: updated line {line} in {}; its id is now {id}",
                    shard.label()
                )
            }
            Action::Delete => {
                format!(
                    "ok: deleted line {} from {}",
                    shard()?.delete(self.target()?)?,
                    shard()?.label()
                )
            }
            Action::Read | Action::Search => self.read(call)?,
            Action::List => {
                let mut lines = Lines::within(call.budget());
                for name in call.store.shard_names()? {
                    let summary = call
                        .store
                        .shard(name.as_str())
                        .and_then(|shard| shard.summary(&mut |_| Ok(())));
                    lines.extend(summary.map_or_else(
                        |error| Some(format!("warning: {error}")),
                        |summary| summary.as_ref().map(json::to_string),
                    ));
                }
                lines.text("no shards", "`ctxlog shards` lists all")
            }
        }])
    }
}

/// An entry that is too long keeps the start of its message, and says how to get the rest.
fn row(mut found: EntryRef<'_>, shard: &crate::shard::Shard<'_>, room: usize) -> String {
    let (mut row, whole) = (json::to_string(&found), found.entry.msg.to_string());
    let mut kept = whole.len().min(room);
    while row.len() >= room && kept > 0 {
        kept = kept * 3 / 4;
        let command = shard.command("read", &format!("--after {}", found.line - 1));
        found.entry.msg = format!(
            "{} [cut; `{command}` prints all]",
            budget::cut(&whole, kept)
        )
        .into();
        (found.entry.other, found.entry.files) = Default::default();
        row = json::to_string(&found);
    }
    row
}

impl Shard {
    fn target(&self) -> Result<EntrySelector> {
        let id = self
            .id
            .as_deref()
            .map(str::parse::<EntryId>)
            .transpose()
            .map_err(Error::new)?;
        match (self.line, id) {
            (Some(line), Some(id)) => Ok(EntrySelector::LineWithId(line, id)),
            (line, id) => required(
                "id or line",
                id.map(EntrySelector::Id).or(line.map(EntrySelector::Line)),
            ),
        }
    }

    fn read(self, call: &Call<'_>) -> Result<String> {
        let is_search = self.action == Action::Search;
        let term = if is_search {
            Some(required_text("term", self.term)?)
        } else {
            self.term
        };
        let names = match self.shard {
            None if is_search => call
                .store
                .shard_names()?
                .iter()
                .map(ToString::to_string)
                .collect(),
            name => vec![required_text("shard", name)?],
        };
        let filter = EntryFilter {
            agent: self.agent,
            tags: self.tags,
            since: None,
            term: term.as_deref().map(Term::literal),
        };
        let last = self
            .lines
            .map(u64::from)
            .or((self.after.is_none() && !is_search).then_some(10));
        let (window, mut lines) = (
            LineRange {
                after: self.after.unwrap_or(0),
                last,
            },
            Lines::within(call.budget()),
        );
        let room = lines.room;
        let keep = if self.after.is_some() {
            Lines::keep_first
        } else {
            Lines::keep_last
        };
        for name in &names {
            let read = call.store.shard(name).and_then(|shard| {
                shard.read(window, &filter, &mut |item| {
                    keep(
                        &mut lines,
                        &match item {
                            ShardLine::Entry(found) => row(found, &shard, room),
                            ShardLine::Damaged { line, damage } => {
                                format!(
                                    "warning: skipped line {line} of {}: {damage}",
                                    shard.label()
                                )
                            }
                        },
                    );
                    Ok(())
                })
            });
            match read {
                Err(error) if names.len() > 1 => keep(&mut lines, &format!("warning: {error}")),
                other => other?,
            }
        }
        Ok(lines.text("no entries", "`after` reads on from a line"))
    }
}
