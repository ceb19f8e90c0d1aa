//! The actions of the tool `shard` that deal with tasks.

use super::lines::Lines;
use super::tool::Call;
use crate::error::Result;
use crate::ops::tasks::{self, AddRequest, ClaimRequest};
use crate::task::{Claim, Status, Task};
use crate::text::page::Keep;
use crate::text::{self, budget, json};

/// How much of a text or a result a row of the list has.
const LISTED_BYTES: usize = 300;

/// Room for the line that stands above a list.
const HEADING_BYTES: usize = 250;

pub fn add(request: &AddRequest<'_>, call: &mut Call<'_>) -> Result<String> {
    let ids = tasks::add(call.context, request, call)?;
    let mut lines = Lines::new(call.budget(), Keep::First);
    lines.add(&format!(
        "ok: added {}",
        text::count(ids.len() as u64, "task")
    ));
    for (id, text) in ids.iter().zip(request.texts) {
        lines.add(&format!(
            "{id} {}",
            json::to_string(&budget::cut(text, LISTED_BYTES))
        ));
    }
    Ok(lines.into_text("", "they were added too"))
}

pub fn claim(request: &ClaimRequest<'_>, call: &mut Call<'_>) -> Result<String> {
    match tasks::claim(call.context, request, call)? {
        Claim::Taken(task) => Ok(whole_or_cut(task, call.budget())),
        Claim::Refused { reason, .. } => Ok(format!("nothing to claim: {reason}")),
    }
}

/// A task as a row of JSON. A text that does not fit keeps its start.
fn whole_or_cut(mut task: Task, max_bytes: usize) -> String {
    let text = std::mem::take(&mut task.text);
    let mut kept_bytes = text.len();
    task.text.clone_from(&text);
    // JSON's escapes take room too, so the length that fits is found by trying.
    while json::to_string(&task).len() > max_bytes && kept_bytes > 0 {
        kept_bytes = kept_bytes.min(max_bytes) * 3 / 4;
        let start = budget::cut(&text, kept_bytes);
        task.text = format!("{start} [cut; `ctxlog task list` as JSON prints all]");
    }
    json::to_string(&task)
}

/// The tally, and then the tasks. Those that are done come last, so they are the first to be cut.
pub fn list(shard: &str, call: &mut Call<'_>) -> Result<String> {
    let mut listed = Vec::new();
    let tally = tasks::list(call.context, shard, None, call, |_, mut task| {
        task.text = budget::cut(&task.text, LISTED_BYTES).into_owned();
        if let Some(result) = &mut task.result {
            *result = budget::cut(result, LISTED_BYTES).into_owned();
        }
        listed.push(task);
        Ok(())
    })?;
    listed.sort_by_key(|task| match task.status {
        Status::Failed => 0,
        Status::Claimed => 1,
        Status::Open => 2,
        Status::Blocked => 3,
        Status::Done => 4,
    });
    let mut lines = Lines::new(call.budget().saturating_sub(HEADING_BYTES), Keep::First);
    for task in &listed {
        lines.add_if_open(|| json::to_string(task));
    }
    let rows = lines.into_text("", "`ctxlog task list` prints all");
    Ok(format!("{tally}\n{rows}").trim_end().to_owned())
}
