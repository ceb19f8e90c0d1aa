//! The tool `job`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::lines::Lines;
use super::tool::{Call, Tool, failure_line, non_blank, required_text};
use crate::error::{Error, Result};
use crate::job::{ListChange, ListOp};
use crate::ops::jobs::{self, NoteRequest, PinRequest, SleepRequest, WakeRequest};
use crate::store::lock::Durability;
use crate::text::json;
use crate::text::page::Keep;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(
    description = "Survives compaction. pin: keep the user's exact words. \
                          note: one action. sleep: close a topic. wake: get all back."
)]
pub struct JobTool {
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

impl Tool for JobTool {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        match self.action {
            Action::Pin => Ok(vec![self.pin(call)?]),
            Action::Note => Ok(vec![self.note(call)?]),
            Action::Sleep => self.sleep(call),
            Action::Wake | Action::Pins => Ok(vec![self.wake(call)?]),
            Action::List => Ok(vec![list(call)?]),
            Action::Resume => self.resume(call),
        }
    }
}

impl JobTool {
    fn pin(&self, call: &mut Call<'_>) -> Result<String> {
        let request = PinRequest {
            job: non_blank(&self.job),
            text: required_text("text", &self.text)?,
            replaces: self.replaces,
        };
        jobs::pin(call.context, &request, call)
    }

    fn note(&self, call: &mut Call<'_>) -> Result<String> {
        let request = NoteRequest {
            job: non_blank(&self.job),
            removals: parse_changes(ListOp::Remove, &self.remove)?,
            additions: parse_changes(ListOp::Add, &self.add)?,
            text: required_text("text", &self.text)?,
            durability: Durability::Cached,
        };
        jobs::note(call.context, request, call)
    }

    fn sleep(&self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let request = SleepRequest {
            job: non_blank(&self.job),
            summary: non_blank(&self.text),
            next: non_blank(&self.next),
            shard: None,
        };
        let outcome = jobs::sleep(call.context, &request, call)?;
        let mut blocks = vec![outcome.status];
        if let Some(advice) = outcome.advice {
            blocks.push(advice);
        }
        Ok(blocks)
    }

    fn wake(&self, call: &mut Call<'_>) -> Result<String> {
        let request = WakeRequest {
            job: non_blank(&self.job),
            shard: None,
        };
        let source = jobs::wake(call.context, &request, call)?;
        let wake = source.read(call.budget())?;
        if wake.is_empty() && wake.rules().is_empty() {
            return Ok(format!("job {} is empty", source.job.name()));
        }
        call.shows_pins = true;
        if self.action == Action::Wake {
            return wake.text(call.budget());
        }
        // This action is how an agent gets the pins that a wake-up cut, so it has no budget.
        let mut pins = Vec::new();
        wake.write_pins(&[], &mut pins)?;
        Ok(String::from_utf8_lossy(&pins).into_owned())
    }

    fn resume(&self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let resumed = jobs::resume(call.context, non_blank(&self.job), call)?;
        let name = resumed.source.job.name();
        let status = if resumed.has_session {
            format!("ok: this session now continues job {name}")
        } else {
            format!("ok: this host names no session, so pass job {name} from here on")
        };
        let room = call.budget() - status.len();
        let wake_up = resumed.source.read(room)?.text(room)?;
        call.shows_pins = true;
        Ok(vec![status, wake_up])
    }
}

fn parse_changes(op: ListOp, typed: &[String]) -> Result<Vec<ListChange<'static>>> {
    typed
        .iter()
        .map(|text| ListChange::parse(op, text).map_err(Error::invalid))
        .collect()
}

fn list(call: &mut Call<'_>) -> Result<String> {
    let jobs = jobs::list(call.context, call)?;
    let mut lines = Lines::new(call.budget(), Keep::First);
    for job in jobs {
        lines.add_if_open(|| match job.summary() {
            Ok(summary) => json::to_string(&summary),
            Err(error) => failure_line(&error),
        });
    }
    Ok(lines.into_text("no jobs", "`ctxlog jobs --all` lists all"))
}
