//! The tool `shard`.

use std::ffi::OsStr;
use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;

use super::lines::Lines;
use super::tool::{Call, Tool, failure_line, missing_argument, required_text};
use crate::error::{Error, Result};
use crate::ops::Reporter;
use crate::ops::shards::{self, NewEntry, ReadRequest, ShardVisitor};
use crate::shard::{
    EntryFilter, EntryId, EntryRef, EntrySelector, LineRange, Shard, ShardLine, Term,
};
use crate::store::lock::Durability;
use crate::text::page::Keep;
use crate::text::{budget, json};

/// A journal shared by agents, in shards such as tasks/auth.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShardTool {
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

impl Tool for ShardTool {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        self.refuse_unused_lists()?;
        let text = match self.action {
            Action::Append => self.append(call)?,
            Action::Read => self.read(call)?,
            Action::Search => self.search(call)?,
            Action::List => list(call)?,
            Action::Update => self.update(call)?,
            Action::Delete => self.delete(call)?,
        };
        Ok(vec![text])
    }
}

impl ShardTool {
    /// A model that passes these must not believe that they were stored or used.
    fn refuse_unused_lists(&self) -> Result<()> {
        let takes_files = self.action == Action::Append;
        let takes_tags = matches!(self.action, Action::Append | Action::Read | Action::Search);
        if (!takes_files && !self.files.is_empty()) || (!takes_tags && !self.tags.is_empty()) {
            return Err(Error::invalid(
                "files is only for append, and tags for append, read and search",
            ));
        }
        Ok(())
    }

    fn name(&self) -> Result<&str> {
        required_text("shard", &self.shard)
    }

    fn target(&self) -> Result<EntrySelector> {
        let id = self.id.as_deref().map(EntryId::parse).transpose()?;
        match (self.line, id) {
            (Some(line), Some(id)) => Ok(EntrySelector::LineWithId(line, id)),
            (Some(line), None) => Ok(EntrySelector::Line(line)),
            (None, Some(id)) => Ok(EntrySelector::Id(id)),
            (None, None) => Err(missing_argument("id or line")),
        }
    }

    fn append(&self, call: &mut Call<'_>) -> Result<String> {
        let default_agent = call.context.env.agent().and_then(OsStr::to_str);
        let entry = NewEntry {
            shard: self.name()?,
            msg: required_text("msg", &self.msg)?,
            agent: self.agent.as_deref().or(default_agent).unwrap_or_default(),
            tags: self.tags.clone(),
            files: self.files.clone(),
            durability: Durability::Cached,
        };
        let appended = shards::append(call.context, entry, call)?;
        let label = appended.shard.label();
        Ok(format!("ok: appended {} to {label}", appended.id))
    }

    fn update(&self, call: &mut Call<'_>) -> Result<String> {
        let name = self.name()?;
        let target = self.target()?;
        let msg = required_text("msg", &self.msg)?;
        let updated = shards::update(call.context, name, target, msg, call)?;
        Ok(format!(
            "ok: updated line {} in {}; its id is now {}",
            updated.line,
            updated.shard.label(),
            updated.id
        ))
    }

    fn delete(&self, call: &mut Call<'_>) -> Result<String> {
        shards::delete(call.context, self.name()?, self.target()?, call)
    }

    fn read(&self, call: &Call<'_>) -> Result<String> {
        let range = shards::range_to_read(self.after, self.lines.map(NonZeroU64::get));
        self.entries(Some(self.name()?), range, call)
    }

    /// Unlike a read, a search covers the whole shard, or all shards if none is named.
    fn search(&self, call: &Call<'_>) -> Result<String> {
        required_text("term", &self.term)?;
        let range = LineRange {
            after: self.after.unwrap_or(0),
            last: self.lines.map(NonZeroU64::get),
        };
        if self.shard.is_some() {
            return self.entries(Some(self.name()?), range, call);
        }
        // An unreadable shard is a warning among others, but a failure if it is the only one.
        match call.context.store()?.shard_names()?.as_slice() {
            [only] => self.entries(Some(only.as_str()), range, call),
            _ => self.entries(None, range, call),
        }
    }

    fn entries(&self, name: Option<&str>, range: LineRange, call: &Call<'_>) -> Result<String> {
        let filter = EntryFilter {
            agent: self.agent.clone(),
            tags: self.tags.clone(),
            since: None,
            term: self.term.as_deref().map(Term::literal),
        };
        let request = ReadRequest { range, filter };
        // Whoever reads on from a line must miss nothing after it. Anyone else wants the newest.
        let keep = match self.after {
            Some(_) => Keep::First,
            None => Keep::Last,
        };
        let mut rows = EntryRows(Lines::new(call.budget(), keep));
        match name {
            Some(name) => shards::read(call.context, name, &request, &mut rows)?,
            None => shards::read_all(call.context, &request, &mut rows)?,
        }
        let more = "`after` reads on from a line";
        Ok(rows.0.into_text("no entries", more))
    }
}

/// Entries as rows of JSON, with each warning where the entry would have been.
struct EntryRows(Lines);

impl ShardVisitor for EntryRows {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()> {
        match line {
            ShardLine::Entry(entry) => {
                let row = entry_row(entry, shard, self.0.max_line_bytes());
                self.0.add(&row);
            }
            ShardLine::Damaged { line, damage } => {
                self.warn(shards::damage_warning(shard, line, &damage));
            }
        }
        Ok(())
    }
}

impl Reporter for EntryRows {
    fn warn(&mut self, warning: String) {
        self.0.add(&format!("warning: {warning}"));
    }

    fn fail(&mut self, error: Error) {
        self.0.add(&failure_line(&error));
    }
}

/// An entry that is too long keeps the start of its message, and says how to get the rest.
fn entry_row(mut found: EntryRef<'_>, shard: &Shard<'_>, max_bytes: usize) -> String {
    let mut row = json::to_string(&found);
    if row.len() <= max_bytes {
        return row;
    }
    let message = std::mem::take(&mut found.entry.msg);
    let command = shard.command("read", &format!("--after {}", found.line - 1));
    found.entry.other.clear();
    found.entry.files.clear();
    // JSON's escapes take room too, so the length that fits is found by trying.
    let mut kept_bytes = message.len().min(max_bytes + 1);
    while row.len() > max_bytes && kept_bytes > 0 {
        kept_bytes = kept_bytes * 3 / 4;
        let start = budget::cut(&message, kept_bytes);
        found.entry.msg = format!("{start} [cut; `{command}` prints all]").into();
        row = json::to_string(&found);
    }
    row
}

fn list(call: &mut Call<'_>) -> Result<String> {
    let context = call.context;
    let mut list = ShardList {
        call,
        rows: Vec::new(),
    };
    shards::list(context, &mut list, |list, shard| {
        list.rows.push(json::to_string(&shard));
        Ok(())
    })?;
    // The rows are fitted last, when it is known how much room the warnings take.
    let mut lines = Lines::new(list.call.budget(), Keep::First);
    lines.add_all(list.rows);
    Ok(lines.into_text("no shards", "`ctxlog shards` lists all"))
}

/// A row for each shard. Warnings of damage are kept apart, as one shard may have thousands.
struct ShardList<'a, 'c> {
    call: &'a mut Call<'c>,
    rows: Vec<String>,
}

impl ShardVisitor for ShardList<'_, '_> {
    fn visit(&mut self, shard: &Shard<'_>, line: ShardLine<'_>) -> Result<()> {
        if let ShardLine::Damaged { line, damage } = line {
            self.warn(shards::damage_warning(shard, line, &damage));
        }
        Ok(())
    }
}

impl Reporter for ShardList<'_, '_> {
    fn warn(&mut self, warning: String) {
        self.call.warn(warning);
    }

    fn fail(&mut self, error: Error) {
        self.rows.push(failure_line(&error));
    }
}
