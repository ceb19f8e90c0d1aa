//! `learn status`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use crate::cli::ui::Ui;
use crate::config::{Config, Knowledge};
use crate::context::Context;
use crate::error::Result;
use crate::knowledge::limits::Limits;
use crate::knowledge::provider;
use crate::ops::{self, Reporter};
use crate::text::redact::redact;
use crate::text::safe;

#[derive(Args)]
pub struct StatusArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonStatus<'a> {
    settings: &'a Path,
    provider: &'a str,
    model: &'a str,
    /// Where the key is from.
    key: Option<&'a str>,
    max_sessions: usize,
    max_prompt_chars: usize,
    max_output_tokens: u32,
    output_dir: &'a str,
    watched: &'a [PathBuf],
}

pub fn run(
    args: &StatusArgs,
    context: &Context<'_>,
    settings: &Knowledge,
    ui: &mut Ui,
) -> Result<()> {
    // Settings that cannot work are the very ones that the user wants to see.
    if let Err(error) = provider::check(settings) {
        ui.warn(error.to_string());
    }
    let key_origin = ops::settings::key_origin(context, settings)?;
    let file = Config::path(context.env)?;
    if !args.json {
        return ui.table(&table(settings, &file, key_origin));
    }
    let limits = Limits::of(settings);
    ui.json(&JsonStatus {
        settings: &file,
        provider: &settings.provider,
        model: &settings.model,
        key: key_origin,
        max_sessions: settings.max_sessions,
        max_prompt_chars: limits.prompt_chars,
        max_output_tokens: limits.output_tokens,
        output_dir: &settings.output_dir,
        watched: &settings.watched,
    })
}

fn table(settings: &Knowledge, file: &Path, key_origin: Option<&str>) -> Vec<Vec<String>> {
    let in_force = Limits::of(settings);
    let limits = format!(
        "{} sessions, {} characters in, {} tokens out, {} s",
        settings.max_sessions,
        in_force.prompt_chars,
        in_force.output_tokens,
        settings.timeout_seconds
    );
    let mut rows = Vec::new();
    add_row(&mut rows, "settings", &file.to_string_lossy());
    add_row(&mut rows, "provider", &settings.provider);
    add_row(&mut rows, "model", &settings.model);
    // An address may have a password or a key in it.
    add_row(&mut rows, "url", &redact(&settings.base_url));
    if let Some(origin) = key_origin {
        add_row(&mut rows, "key", &format!("from {origin}"));
    }
    add_row(&mut rows, "limits", &limits);
    add_row(&mut rows, "notes in", &settings.output_dir);
    for top in &settings.watched {
        add_row(&mut rows, "watched", &top.to_string_lossy());
    }
    rows
}

/// A setting that is empty gets no row.
fn add_row(rows: &mut Vec<Vec<String>>, name: &str, value: &str) {
    if !value.is_empty() {
        rows.push(vec![name.to_owned(), safe::one_line(value).into_owned()]);
    }
}
