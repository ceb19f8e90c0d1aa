//! The tool `shard`.

use std::ffi::OsStr;
use std::num::NonZeroU64;
use std::ops::ControlFlow;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::lines::Lines;
use super::shard_rows::{EntryRows, list};
use super::shard_tasks;
use super::tool::{Call, Tool, missing_argument, non_blank, required_text};
use crate::error::{Error, Result};
use crate::ops::shard_reader::{self, NewRequest};
use crate::ops::shards::{self, NewEntry, ReadRequest};
use crate::ops::tasks::{self, AddRequest, ChangeRequest, ClaimRequest};
use crate::shard::{EntryFilter, EntryId, EntrySelector, LineRange, Term};
use crate::store::lock::Durability;
use crate::task::{self, Change};
use crate::text::page::Keep;
use crate::text::time::parse_duration;

/// A journal and task queue shared by agents. add: a task per line of msg. claim one, then done it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShardTool {
    action: Action,
    shard: Option<String>,
    msg: Option<String>,
    term: Option<String>,
    /// Last N
    #[serde(alias = "limit")]
    lines: Option<NonZeroU64>,
    /// Line to read after
    after: Option<u64>,
    /// Entry or task
    id: Option<String>,
    line: Option<NonZeroU64>,
    agent: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
    /// Reader: only what it has not had
    new: Option<String>,
    #[serde(default)]
    needs: Vec<String>,
    lease: Option<String>,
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
    Add,
    Claim,
    Done,
    Fail,
    Release,
    Renew,
    Tasks,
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
            Action::Add => self.add_tasks(call)?,
            Action::Claim => self.claim(call)?,
            Action::Done => self.change_task(Change::Done, call)?,
            Action::Fail => self.change_task(Change::Fail, call)?,
            Action::Release => self.change_task(Change::Release, call)?,
            Action::Renew => self.change_task(Change::Renew(self.lease()?), call)?,
            Action::Tasks => shard_tasks::list(self.name()?, call)?,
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
        if self.action != Action::Add && !self.needs.is_empty() {
            return Err(Error::invalid("needs is only for add"));
        }
        if self.action != Action::Read && non_blank(&self.new).is_some() {
            return Err(Error::invalid("new is only for read"));
        }
        Ok(())
    }

    fn lease(&self) -> Result<Option<Duration>> {
        let lease = non_blank(&self.lease).map(parse_duration).transpose();
        lease.map_err(|why| Error::invalid(format!("invalid lease: {why}")))
    }

    fn add_tasks(&self, call: &mut Call<'_>) -> Result<String> {
        let request = AddRequest {
            shard: self.name()?,
            texts: &task::one_to_a_line(required_text("msg", &self.msg)?),
            needs: &self.needs,
            agent: non_blank(&self.agent),
        };
        shard_tasks::add(&request, call)
    }

    fn claim(&self, call: &mut Call<'_>) -> Result<String> {
        let request = ClaimRequest {
            shard: self.name()?,
            id: non_blank(&self.id),
            agent: non_blank(&self.agent),
            lease: self.lease()?,
            // A call that waited would hold up every later one that writes.
            waits: false,
        };
        shard_tasks::claim(&request, call)
    }

    fn change_task(&self, change: Change, call: &mut Call<'_>) -> Result<String> {
        let request = ChangeRequest {
            shard: self.name()?,
            id: required_text("id", &self.id)?,
            change,
            agent: non_blank(&self.agent),
            msg: self.msg.as_deref().unwrap_or_default(),
        };
        tasks::change(call.context, &request, call)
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

    fn read_new(&self, reader: &str, call: &Call<'_>) -> Result<String> {
        if self.after.is_some() {
            return Err(Error::invalid("give new or after, not both"));
        }
        let request = NewRequest {
            shard: self.name()?,
            reader,
            filter: &self.filter(),
            limit: self.lines.map(NonZeroU64::get),
        };
        let mut rows = EntryRows(Lines::new(call.budget(), Keep::First));
        let was_all = shard_reader::read_new(call.context, &request, &mut rows, |_| {
            Ok(ControlFlow::Break(()))
        })?;
        let mut lines = rows.0.into_kept();
        if !was_all {
            lines.push("there are more new entries; read again to get them".to_owned());
        } else if lines.is_empty() {
            lines.push("nothing new".to_owned());
        }
        Ok(lines.join("\n"))
    }

    fn read(&self, call: &Call<'_>) -> Result<String> {
        if let Some(reader) = non_blank(&self.new) {
            return self.read_new(reader, call);
        }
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
        if let Some(limit) = self.lines
            && self.after.is_none()
        {
            return self.newest_matches(limit, call);
        }
        if self.shard.is_some() {
            return self.entries(Some(self.name()?), range, call);
        }
        // An unreadable shard is a warning among others, but a failure if it is the only one.
        match call.context.store()?.shard_names()?.as_slice() {
            [only] => self.entries(Some(only.as_str()), range, call),
            _ => self.entries(None, range, call),
        }
    }

    fn newest_matches(&self, limit: NonZeroU64, call: &Call<'_>) -> Result<String> {
        let request = ReadRequest {
            range: LineRange {
                after: 0,
                last: None,
            },
            filter: self.filter(),
        };
        let name = self.shard.as_deref();
        let limit = usize::try_from(limit.get()).unwrap_or(usize::MAX);
        let mut rows = EntryRows(Lines::new(call.budget(), Keep::Last));
        let older = shard_reader::search_newest(call.context, name, &request, limit, &mut rows)?;
        rows.0.count_left_out(older);
        Ok(rows
            .0
            .into_text("no entries", "`after` reads on from a line"))
    }

    fn filter(&self) -> EntryFilter {
        EntryFilter {
            agent: self.agent.clone(),
            tags: self.tags.clone(),
            since: None,
            term: self.term.as_deref().map(Term::literal),
        }
    }

    fn entries(&self, name: Option<&str>, range: LineRange, call: &Call<'_>) -> Result<String> {
        let filter = self.filter();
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
        Ok(rows.0.into_text(
            "no entries; the tool `recall` finds words in any order and form",
            more,
        ))
    }
}
