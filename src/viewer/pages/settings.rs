//! Settings, and the forms that change them.
//!
//! No form has a field for a key, a command or an API's address: whoever could set those could run a program, or
//! have a key sent to them.

use std::path::PathBuf;

use askama::Template;
use axum::http::StatusCode;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Answer, Problems};
use crate::config::{Config, Mcp};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::hosts;
use crate::install;
use crate::knowledge::provider::{self, Preset};
use crate::knowledge::setup::SettingsChange;
use crate::knowledge::watch;
use crate::viewer::learning::Event;
use crate::viewer::request::{Params, Shown, Visit, render};

#[derive(Template)]
#[template(path = "settings.html")]
struct Settings<'a> {
    v: &'a Visit<'a>,
    problems: Problems,
    /// A form that was refused, to show again as it was filled in.
    refused: Params,
    config: Config,
    file: PathBuf,
    /// Where the key is from.
    key: Option<&'static str>,
    /// This repository, if it is not watched.
    unwatched: String,
    events: Vec<Event>,
    snippets: Vec<(&'static str, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Notes {
    provider: Option<String>,
    model: Option<String>,
    max_sessions: Option<u32>,
    max_prompt_chars: Option<u32>,
    max_output_tokens: Option<u32>,
    timeout_seconds: Option<u32>,
}

/// A box that is not ticked sends nothing.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Caps {
    max_bytes: usize,
    max_sessions: usize,
    max_turns_per_session: usize,
    max_chars_per_field: usize,
    include_tool_calls: Option<String>,
    include_tool_outputs: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Folder {
    path: PathBuf,
}

impl Settings<'_> {
    fn value(&self, form: &str, name: &str, saved: impl ToString) -> String {
        let typed = self
            .refused
            .0
            .iter()
            .find(|(key, _)| key == name && self.v.get("form") == form);
        typed.map_or_else(|| saved.to_string(), |(_, typed)| typed.clone())
    }
}

/// A key may be anywhere in an address's path, query or user, so only the host is shown.
fn host_of(url: &str) -> &str {
    let authority = url
        .split_once("://")
        .map_or(url, |(_, rest)| rest)
        .split(['/', '?', '#'])
        .next();
    authority
        .and_then(|authority| authority.rsplit('@').next())
        .unwrap_or_default()
}

/// The same for a command's arguments.
fn program_of(command: &str) -> String {
    let words = shlex::split(command).unwrap_or_default();
    words
        .iter()
        .find(|word| !word.contains('='))
        .cloned()
        .unwrap_or_default()
        + if words.len() > 1 { " …" } else { "" }
}

pub fn show(v: &Visit<'_>) -> Shown {
    page(v, Problems::default(), Params::default())
}

fn page(v: &Visit<'_>, mut problems: Problems, refused: Params) -> Shown {
    let env = &v.site.env;
    let config = Config::load(env)?;
    problems.attempt(provider::check(&config.knowledge));
    let key = Preset::named(&config.knowledge.provider)
        .and_then(|preset| problems.attempt(preset.key(env))?);
    let unwatched = v
        .repository
        .as_ref()
        .filter(|repository| !watch::is_watched(repository, &config.knowledge));
    let program = problems
        .attempt(env.program())
        .unwrap_or_else(|| "ctxlog".to_owned());
    let events = v.site.learning.events().iter().cloned().collect();
    render(&Settings {
        v,
        refused,
        file: problems.attempt(Config::path(env)).unwrap_or_default(),
        key: key.map(|(_, from)| from),
        unwatched: unwatched
            .map(|repository| repository.top.display().to_string())
            .unwrap_or_default(),
        events,
        snippets: hosts::all()
            .map(|host| (host.name, install::snippet(host, &program)))
            .collect(),
        config,
        problems,
    })
}

fn read<T: DeserializeOwned>(form: &[u8]) -> Result<T> {
    let fields = serde_urlencoded::Deserializer::new(form_urlencoded::parse(form));
    serde_path_to_error::deserialize(fields).map_err(|cause| {
        Error::new(cause.to_string()).with_hint(
            "limits are whole numbers, and only `ctxlog learn setup` sets keys, commands and addresses",
        )
    })
}

fn apply(v: &Visit<'_>, form: &[u8]) -> Result<()> {
    let env = &v.site.env;
    match v.get("form") {
        "notes" => {
            let Notes {
                provider,
                model,
                max_sessions,
                max_prompt_chars,
                max_output_tokens,
                timeout_seconds,
            } = read(form)?;
            // A box that was left alone must not carry one provider's model over to another.
            let old = Config::load(env)?.knowledge.model;
            let model = model
                .map(|model| model.trim().to_owned())
                .filter(|model| *model != old);
            SettingsChange {
                provider,
                model,
                max_sessions,
                max_prompt_chars,
                max_output_tokens,
                timeout_seconds,
                ..SettingsChange::default()
            }
            .apply(env)
        }
        "mcp" => {
            let caps @ Caps {
                max_bytes,
                max_sessions,
                max_turns_per_session,
                max_chars_per_field,
                ..
            } = read(form)?;
            let (include_tool_calls, include_tool_outputs) = (
                caps.include_tool_calls.is_some(),
                caps.include_tool_outputs.is_some(),
            );
            Mcp {
                max_bytes,
                max_sessions,
                max_turns_per_session,
                max_chars_per_field,
                include_tool_calls,
                include_tool_outputs,
            }
            .save(env)
        }
        "watch" => {
            let Folder { path } = read(form)?;
            let path = path
                .strip_prefix("~")
                .ok()
                .zip(env.home().ok())
                .map_or(path.clone(), |(rest, home)| home.join(rest));
            watch::set(&Repository::open(&env.absolute(&path)?)?, true, env)
        }
        "unwatch" => Config::set_watched(env, &read::<Folder>(form)?.path, false),
        _ => Err(Error::new("there is no such form")),
    }
}

pub fn change(v: &Visit<'_>, form: &[u8]) -> Shown<Answer> {
    let mut problems = Problems::default();
    if problems.attempt(apply(v, form)).is_some() {
        return Ok(Answer::SeeOther(
            v.link(v.path).with("saved", v.get("form")).to_string(),
        ));
    }
    problems.0[0].insert_str(0, "Nothing was changed: ");
    let refused = Params(serde_urlencoded::from_bytes(form).unwrap_or_default());
    page(v, problems, refused).map(|html| Answer::Page(StatusCode::BAD_REQUEST, html))
}
