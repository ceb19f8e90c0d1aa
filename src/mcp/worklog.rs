//! The tool `worklog`.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::lines::Lines;
use super::schema;
use super::tool::{Call, Tool, missing_argument, required_text};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ops::worklog::{self, ActivityRequest, Identity, ListRequest, NotableRequest};
use crate::text::page::Keep;
use crate::text::time::parse_duration;
use crate::worklog::show::{self, LEADS, TEXT_BYTES};
use crate::worklog::{Level, Status, UpdatedActivity};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(
    description = "start, update, done: announce your work on this branch. \
                          check: who else is on paths. notable: leave a caveat."
)]
pub struct WorklogTool {
    action: Action,
    /// Title or caveat
    text: Option<String>,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    #[schemars(schema_with = "schema::names::<Level>")]
    level: Option<Level>,
    #[serde(default)]
    #[schemars(schema_with = "schema::names::<Status>")]
    status: Option<Status>,
    /// Such as 24h
    ttl: Option<String>,
    /// Notable to resolve
    id: Option<String>,
    agent: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Start,
    Update,
    Done,
    Check,
    List,
    Notable,
    Resolve,
}

impl Tool for WorklogTool {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let ttl = self.ttl()?;
        let answer = match self.action {
            Action::Start => self.start(call, ttl)?,
            Action::Update => self.update(call, ttl)?,
            Action::Done => self.end(call)?,
            Action::List if self.paths.is_empty() => list(call)?,
            // Whoever lists with paths wants to know about those paths.
            Action::Check | Action::List => self.check(call)?,
            Action::Notable => vec![self.add_notable(call, ttl)?],
            Action::Resolve => vec![self.resolve_notable(call)?],
        };
        let mut lines = Lines::new(call.budget(), Keep::First);
        lines.add_all(answer);
        Ok(vec![lines.into_text(
            "no live work or notables",
            "`ctxlog activity list` and `ctxlog notable list` print all",
        )])
    }
}

impl WorklogTool {
    fn ttl(&self) -> Result<Option<Duration>> {
        let ttl = self.ttl.as_deref().map(parse_duration).transpose();
        ttl.map_err(|why| Error::invalid(format!("invalid ttl: {why}")))
    }

    fn identity(&self) -> Identity<'_> {
        Identity {
            agent: self.agent.as_deref(),
            branch: None,
        }
    }

    fn activity_request(&self, ttl: Option<Duration>) -> ActivityRequest<'_> {
        ActivityRequest {
            identity: self.identity(),
            title: self.text.clone(),
            paths: &self.paths,
            risk: self.level,
            status: self.status,
            ttl,
        }
    }

    fn start(&self, call: &mut Call<'_>, ttl: Option<Duration>) -> Result<Vec<String>> {
        required_text("text", &self.text)?;
        let started = worklog::start_activity(call.context, self.activity_request(ttl), call)?;
        Ok(activity_lines(&started, call.context))
    }

    fn update(&self, call: &mut Call<'_>, ttl: Option<Duration>) -> Result<Vec<String>> {
        let updated = worklog::update_activity(call.context, self.activity_request(ttl), call)?;
        Ok(activity_lines(&updated, call.context))
    }

    fn end(&self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let status = self.status.unwrap_or(Status::Done);
        let ended = worklog::end_activity(call.context, self.identity(), status, call)?;
        Ok(activity_lines(&ended, call.context))
    }

    fn check(&self, call: &mut Call<'_>) -> Result<Vec<String>> {
        if self.paths.is_empty() {
            return Err(missing_argument("paths"));
        }
        let overlaps = worklog::check(call.context, self.identity(), &self.paths, call)?;
        Ok(show::overlap_lines(&overlaps, call.context.now).collect())
    }

    fn add_notable(&self, call: &mut Call<'_>, ttl: Option<Duration>) -> Result<String> {
        let request = NotableRequest {
            agent: self.agent.as_deref(),
            text: required_text("text", &self.text)?.to_owned(),
            paths: &self.paths,
            area: None,
            importance: self.level.unwrap_or_default(),
            ttl,
        };
        let notable = worklog::add_notable(call.context, request, call)?;
        Ok(format!("ok: added notable {}", notable.id))
    }

    fn resolve_notable(&self, call: &mut Call<'_>) -> Result<String> {
        let id = required_text("id", &self.id)?;
        worklog::resolve_notable(call.context, id, call)?;
        Ok(format!("ok: resolved notable {id}"))
    }
}

fn activity_lines(updated: &UpdatedActivity, context: &Context<'_>) -> Vec<String> {
    let mut lines = vec![updated.report()];
    lines.extend(show::overlap_lines(&updated.overlaps, context.now));
    lines
}

fn list(call: &mut Call<'_>) -> Result<Vec<String>> {
    let request = ListRequest {
        kind: None,
        archived: false,
    };
    let items = worklog::list(call.context, &request, call)?;
    let mut lines = Vec::new();
    if !items.is_empty() {
        lines.push(LEADS.to_owned());
    }
    for item in &items {
        lines.push(item.line(call.context.now, TEXT_BYTES));
    }
    Ok(lines)
}
