//! The tool `job`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Lines, Tool, required_text};
use crate::error::{Error, Result};
use crate::hook;
use crate::job::{self, ListChange, ListOp, NewPin, Origin, Sleep};
use crate::store::lock::Durability;
use crate::text::json;

/// Survives compaction. pin: keep the user's exact words. note: one action. sleep: close a topic. wake: get all back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Job {
    action: Action,
    text: Option<String>,
    /// Next step, for sleep
    next: Option<String>,
    /// Pin number
    replaces: Option<u64>,
    /// LIST=ITEM, for note
    #[serde(default)]
    add: Vec<String>,
    #[serde(default)]
    remove: Vec<String>,
    /// Default: this session's
    job: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Pin,
    Note,
    Sleep,
    Wake,
    Pins,
    List,
    Resume,
}

impl Tool for Job {
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let (store, given) = (call.store, |text: &Option<String>| {
            text.clone().filter(|text| !text.trim().is_empty())
        });
        let job = store.current_job(given(&self.job).as_deref(), call.env)?;
        Ok(vec![match self.action {
            Action::Pin => {
                let text = &required_text("text", self.text)?;
                job.pin(&NewPin {
                    text,
                    origin: Origin::Recorded,
                    replaces: self.replaces,
                    time: call.now,
                })?
                .report(&job)
            }
            Action::Note => {
                let changes = self
                    .remove
                    .iter()
                    .map(|text| ListChange::parse(ListOp::Remove, text))
                    .chain(
                        self.add
                            .iter()
                            .map(|text| ListChange::parse(ListOp::Add, text)),
                    );
                let changes = changes.collect::<Result<_, _>>().map_err(Error::new)?;
                let action = job::Action {
                    text: required_text("text", self.text)?.into(),
                    changes,
                    worker: None,
                };
                format!(
                    "ok: action {} in job {}",
                    job.add_action(&action, Durability::Cached)?,
                    job.name()
                )
            }
            Action::Sleep => {
                let (summary, next) = (given(&self.text), given(&self.next));
                let slept = job.sleep(&Sleep {
                    summary: summary.as_deref(),
                    next: next.as_deref(),
                    shard: None,
                    now: call.now,
                })?;
                return Ok([slept.report(&job, None)]
                    .into_iter()
                    .chain(hook::after_sleep(store, &job, call.env))
                    .collect());
            }
            Action::Wake | Action::Pins => {
                let (wake, mut pins) = (job.wake(None, call.budget())?, Vec::new());
                match self.action {
                    _ if wake.is_empty() => format!("job {} is empty", job.name()),
                    Action::Pins => wake
                        .write_pins(&mut pins)
                        .map(|()| String::from_utf8_lossy(&pins).into_owned())?,
                    _ => wake.text(call.budget())?,
                }
            }
            Action::List => {
                let mut lines = Lines::within(call.budget());
                lines.extend(store.jobs()?.iter().map(|job| {
                    job.summary().map_or_else(
                        |error| format!("warning: {error}"),
                        |row| json::to_string(&row),
                    )
                }));
                lines.text("no jobs", "`ctxlog jobs` lists all")
            }
            Action::Resume => {
                let job = store.existing_job(&required_text("job", self.job)?)?;
                let status = match store.resume(&job, call.env, call.now)? {
                    true => format!("ok: this session now continues job {}", job.name()),
                    false => {
                        format!(
                            "ok: this host names no session, so pass job {} from here on",
                            job.name()
                        )
                    }
                };
                let room = call.budget() - status.len();
                return Ok(vec![status, job.wake(None, room)?.text(room)?]);
            }
        }])
    }
}
