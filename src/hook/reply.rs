//! What a hook tells the model, in the shape and size that the host lets through.

use std::time::Duration;

use serde::Serialize;

use crate::error::Result;
use crate::hosts::Reply;
use crate::hosts::common::event::Event;
use crate::hosts::common::prompt::OUR_OPENING;
use crate::job::Job;
use crate::store::Store;
use crate::text::time::Timestamp;
use crate::text::{self, json, safe};

/// The whole reply stays within this. Past 10,000, Claude Code keeps only a fifth, and Codex drops the middle.
const CAP: usize = 9500;

/// A job that was written to longer ago is not worth a pointer.
const RECENT: Duration = Duration::from_secs(3 * 24 * 3600);

#[derive(Serialize)]
enum Wire<'a> {
    #[serde(rename = "hookSpecificOutput", rename_all = "camelCase")]
    Nested {
        hook_event_name: &'a str,
        additional_context: &'a str,
    },
    #[serde(rename = "additionalContext")]
    Flat(&'a str),
    #[serde(rename = "additional_context")]
    Snake(&'a str),
    /// Cursor's reply to a prompt must also say whether it goes on, as it does with no reply.
    #[serde(untagged)]
    SnakeForPrompt {
        r#continue: bool,
        additional_context: &'a str,
    },
}

pub fn encode(event: &Event, parts: &[&str]) -> Vec<u8> {
    let text = &parts
        .iter()
        .copied()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n");
    let wire = match event.host.reply {
        _ if text.is_empty() => return Vec::new(),
        Reply::Nested | Reply::NestedEscaped => Wire::Nested {
            hook_event_name: &event.name,
            additional_context: text,
        },
        Reply::Flat => Wire::Flat(text),
        Reply::Snake if event.name == "beforeSubmitPrompt" => Wire::SnakeForPrompt {
            r#continue: true,
            additional_context: text,
        },
        Reply::Snake => Wire::Snake(text),
    };
    [json::to_vec(&wire), b"\n".to_vec()].concat()
}

pub fn wake_up(event: &Event, job: &Job<'_>, for_worker: bool, leads: &str) -> Result<Vec<u8>> {
    let wake = job.wake(None, CAP)?;
    if wake.is_empty() {
        return Ok(encode(event, &[leads]));
    }
    // JSON's escapes take room too, and how much is known only afterwards.
    let mut budget = CAP;
    loop {
        let mut text = if for_worker {
            wake.text_for_worker(budget)?
        } else {
            wake.text(budget)?
        };
        if event.host.reply == Reply::NestedEscaped && text.contains(['<', '>']) {
            let exact = job.command("wake --pins");
            text += &format!(
                "\nThis host shows angle brackets as &lt; and &gt;. `{exact}` prints the pins as typed.\n"
            );
        }
        if event.host.session_var.is_none() && !text.is_empty() {
            text += &format!("\n{}\n", name_the_job(job));
        }
        let reply = encode(event, &[&text, leads]);
        if reply.len() <= CAP || budget == 0 {
            return Ok(reply);
        }
        budget = (budget * CAP / reply.len()).saturating_sub(32);
    }
}

/// At most one line before the leads, with nothing from inside any other job.
pub fn greeting(
    event: &Event,
    store: &Store,
    job: &Job<'_>,
    now: Timestamp,
    leads: &str,
) -> Result<Vec<u8>> {
    let is_recent = |other: &Job<'_>| {
        other
            .last_written()
            .is_some_and(|time| Timestamp::from(time) > now.minus(RECENT))
    };
    let recent = store
        .jobs()?
        .iter()
        .filter(|other| other.name() != job.name() && is_recent(other))
        .count();
    let pointer = (recent > 0).then(|| {
        let (count, list, resume) = (text::count(recent as u64, "recent job"), store.command("jobs"), store.command("jobs resume JOB"));
        format!("Other sessions left {count}; only if the user asks to continue one, `{list}` lists them and `{resume}` loads it.")
    });
    let parts: Vec<String> = event
        .host
        .session_var
        .is_none()
        .then(|| name_the_job(job))
        .into_iter()
        .chain(pointer)
        .collect();
    let line = (!parts.is_empty())
        .then(|| format!("{OUR_OPENING}{} is new. {}", job.name(), parts.join(" ")));
    Ok(encode(event, &[&line.unwrap_or_default(), leads]))
}

fn name_the_job(job: &Job<'_>) -> String {
    format!(
        "Pass `--job {}` to ctxlog's pin, note, sleep and wake.",
        safe::shell_word(job.name().as_str())
    )
}
