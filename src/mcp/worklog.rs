//! The tool `worklog`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Lines, Tool, required, required_text, schema};
use crate::error::{Error, Result};
use crate::text::time::parse_duration;
use crate::worklog::show::{self, LEADS, TEXT_BYTES};
use crate::worklog::{self, ActivityUpdate, Level, NewNotable, Status, UpdatedActivity};

/// start, update, done: announce your work on this branch. check: who else is on paths. notable: leave a caveat.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Worklog {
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

impl Tool for Worklog {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let (worklog, mut lines) = (
            worklog::Worklog::open(call.store, call.env.cwd()?, call.now),
            Lines::within(call.budget()),
        );
        let (who, paths) = (
            worklog.caller(self.agent.as_deref(), None, call.env)?,
            worklog.workspace.targets(&self.paths)?,
        );
        let ttl = self
            .ttl
            .as_deref()
            .map(parse_duration)
            .transpose()
            .map_err(|why| Error::new(format!("invalid ttl: {why}")))?;
        let announcement = |title| ActivityUpdate {
            title,
            paths: paths.clone(),
            risk: self.level,
            status: self.status,
            ttl,
        };
        let told = |announced: UpdatedActivity| {
            [announced.report()]
                .into_iter()
                .chain(show::overlap_lines(&announced.overlaps, call.now))
                .collect()
        };
        lines.extend::<Vec<String>>(match self.action {
            Action::Start => {
                told(worklog.start(&who, announcement(Some(required_text("text", self.text)?)))?)
            }
            Action::Update => told(worklog.update(&who, announcement(self.text))?),
            Action::Done => told(worklog.end(&who, self.status.unwrap_or(Status::Done))?),
            Action::Check | Action::List
                if matches!(self.action, Action::Check) || !paths.is_empty() =>
            {
                required("paths", paths.first())?;
                show::overlap_lines(&worklog.check(&paths, &who)?.0, call.now).collect()
            }
            Action::Check | Action::List => {
                let live = worklog
                    .load()?
                    .entries
                    .into_iter()
                    .filter(worklog::WorklogItem::is_live);
                let entries: Vec<String> =
                    live.map(|entry| entry.line(call.now, TEXT_BYTES)).collect();
                entries
                    .first()
                    .map(|_| LEADS.to_owned())
                    .into_iter()
                    .chain(entries)
                    .collect()
            }
            Action::Notable => {
                let (text, importance) = (
                    required_text("text", self.text)?,
                    self.level.unwrap_or_default(),
                );
                vec![format!(
                    "ok: added notable {}",
                    worklog
                        .add_notable(
                            &who,
                            NewNotable {
                                text,
                                paths,
                                area: String::new(),
                                importance,
                                ttl
                            }
                        )?
                        .id
                )]
            }
            Action::Resolve => {
                let id = required_text("id", self.id)?;
                worklog
                    .resolve(&id)
                    .map(|()| vec![format!("ok: resolved notable {id}")])?
            }
        });
        Ok(vec![lines.text(
            "no live work or notables",
            "`ctxlog activity list` and `ctxlog notable list` print all",
        )])
    }
}
