//! Settings, and the forms that change them.
//!
//! No form has a field for a key, a command or an API's address: whoever could set those could run
//! a program, or have a key sent to them.

use std::path::PathBuf;

use askama::Template;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::render::{Problems, render};
use crate::config::{Config, Mcp};
use crate::context::Context;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts;
use crate::install;
use crate::knowledge::limits::Limits;
use crate::knowledge::setup::SettingsChange;
use crate::knowledge::{provider, watch};
use crate::ops::learn_attempts::LearnAttempt;
use crate::ops::{Reporter, settings};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::{Link, Params};
use crate::viewer::request::PageRequest;

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    /// A form that was refused, to show again as it was filled in.
    refused: Params,
    config: Config,
    limits: Limits,
    file: PathBuf,
    /// Where the key is from.
    key: Option<&'static str>,
    /// This repository's folder, if it is not watched.
    unwatched: String,
    attempts: Vec<LearnAttempt>,
    snippets: Vec<HostSnippet>,
}

/// What to paste into a host's settings to register the MCP server.
struct HostSnippet {
    host: &'static str,
    text: String,
}

impl SettingsPage<'_> {
    /// What a box shows: what was typed into it if its form was refused, or else what is saved.
    fn value(&self, form: &str, name: &str, saved: impl ToString) -> String {
        if self.request.get("form") == form
            && let Some(typed) = self.refused.find(name)
        {
            return typed.to_owned();
        }
        saved.to_string()
    }
}

/// A key may be anywhere in an address's path, query or user, so only the host is shown.
fn host_of(url: &str) -> &str {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or("");
    authority.rsplit('@').next().unwrap_or("")
}

/// A key may also be among a command's arguments or variables, so only the program is shown.
fn program_of(command: &str) -> String {
    let words = shlex::split(command).unwrap_or_default();
    let program = words.iter().find(|word| !word.contains('='));
    let mut shown = program.cloned().unwrap_or_default();
    if words.len() > 1 {
        shown += " …";
    }
    shown
}

pub fn show(request: &PageRequest<'_>) -> PageResult {
    page(request, Problems::default(), Params::default())
}

fn page(request: &PageRequest<'_>, mut problems: Problems, refused: Params) -> PageResult {
    let context = &request.context;
    let config = context.settings()?;
    if let Err(error) = provider::check(&config.knowledge) {
        problems.fail(error);
    }
    let key = problems.attempt(settings::key_origin(context, &config.knowledge));
    let program = problems.attempt(context.env.program());
    let file = problems.attempt(Config::path(context.env));

    let mut unwatched = String::new();
    if let Some(repository) = &request.repository
        && !watch::is_watched(repository, &config.knowledge)
    {
        unwatched = repository.top.display().to_string();
    }
    render(&SettingsPage {
        request,
        problems,
        refused,
        limits: Limits::of(&config.knowledge),
        config,
        file: file.unwrap_or_default(),
        key: key.flatten(),
        unwatched,
        attempts: request.site.learn_attempts.newest_first(),
        snippets: snippets(program.as_deref().unwrap_or("ctxlog")),
    })
}

fn snippets(program: &str) -> Vec<HostSnippet> {
    let snippets = hosts::all().map(|host| HostSnippet {
        host: host.name,
        text: install::snippet(host, program),
    });
    snippets.collect()
}

pub enum FormOutcome {
    /// The link leads to the page that says so.
    Saved(Link),
    /// The page says why, and has the form as it was filled in.
    Refused { html: String },
}

pub fn submit(request: &PageRequest<'_>, form: &[u8]) -> PageResult<FormOutcome> {
    let name = request.get("form");
    let Err(error) = save(&request.context, name, form) else {
        let link = request.link(request.path).with("saved", name);
        return Ok(FormOutcome::Saved(link));
    };
    let mut problems = Problems::default();
    problems.warn(format!("Nothing was changed: {}", error.in_full("; ")));
    let html = page(request, problems, Params::parse(form))?;
    Ok(FormOutcome::Refused { html })
}

fn save(context: &Context<'_>, name: &str, form: &[u8]) -> Result<()> {
    match name {
        "notes" => {
            let shown = Limits::of(&context.settings()?.knowledge);
            let change = parse::<NotesForm>(form)?.into_change(shown);
            settings::edit_note_settings(context, change)
        }
        "mcp" => settings::save_mcp_settings(context, &parse::<McpForm>(form)?.into()),
        "watch" => {
            let folder = expand_home(parse::<FolderForm>(form)?.path, context.env);
            settings::watch(context, &folder)
        }
        "unwatch" => settings::forget_watched(context, &parse::<FolderForm>(form)?.path),
        _ => Err(Error::invalid("there is no such form")),
    }
}

fn parse<T: DeserializeOwned>(form: &[u8]) -> Result<T> {
    let fields = serde_urlencoded::Deserializer::new(form_urlencoded::parse(form));
    serde_path_to_error::deserialize(fields).map_err(|cause| {
        Error::invalid(cause.to_string())
            .with_hint(
                "limits are whole numbers, and only `ctxlog learn setup` sets keys, commands and \
                 addresses",
            )
            .with_source(cause)
    })
}

/// People type `~` into a box as they would at a shell, but no shell has expanded it.
fn expand_home(path: PathBuf, env: &Env) -> PathBuf {
    if let Ok(rest) = path.strip_prefix("~")
        && let Ok(home) = env.home()
    {
        return home.join(rest);
    }
    path
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NotesForm {
    provider: Option<String>,
    model: Option<String>,
    max_sessions: Option<u32>,
    max_prompt_chars: Option<u32>,
    max_output_tokens: Option<u32>,
    timeout_seconds: Option<u32>,
}

impl NotesForm {
    /// A limit that was left as it was `shown` is not saved, so that it still follows the provider.
    fn into_change(self, shown: Limits) -> SettingsChange {
        SettingsChange {
            provider: self.provider,
            model: self.model.map(|model| model.trim().to_owned()),
            max_sessions: self.max_sessions,
            max_prompt_chars: self
                .max_prompt_chars
                .filter(|&chars| chars as usize != shown.prompt_chars),
            max_output_tokens: self
                .max_output_tokens
                .filter(|&tokens| tokens != shown.output_tokens),
            timeout_seconds: self.timeout_seconds,
            ..SettingsChange::default()
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct McpForm {
    max_bytes: usize,
    max_sessions: usize,
    max_turns_per_session: usize,
    max_chars_per_field: usize,
    // A box that is not ticked sends nothing.
    include_tool_calls: Option<String>,
    include_tool_outputs: Option<String>,
}

impl From<McpForm> for Mcp {
    fn from(form: McpForm) -> Self {
        Self {
            max_bytes: form.max_bytes,
            max_sessions: form.max_sessions,
            max_turns_per_session: form.max_turns_per_session,
            max_chars_per_field: form.max_chars_per_field,
            include_tool_calls: form.include_tool_calls.is_some(),
            include_tool_outputs: form.include_tool_outputs.is_some(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FolderForm {
    path: PathBuf,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_shows_only_its_host() {
        let cases = [
            ("https://a.test/v1/KEY", "a.test"),
            ("https://me:KEY@a.test:8080?key=KEY", "a.test:8080"),
            ("a.test#KEY", "a.test"),
        ];
        for (url, host) in cases {
            assert_eq!(host_of(url), host);
        }
    }

    #[test]
    fn a_command_shows_only_its_program() {
        let cases = [
            ("llm", "llm"),
            ("llm --key KEY", "llm …"),
            ("API_KEY=KEY llm", "llm …"),
            ("llm 'KEY", ""),
        ];
        for (command, program) in cases {
            assert_eq!(program_of(command), program);
        }
    }
}
