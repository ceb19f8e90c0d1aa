//! Settings: one form, of which any button saves all that was changed.

mod edits;
mod field;

use std::path::PathBuf;

use askama::Template;

use self::edits::{Edits, Refusal, WAS};
use self::field::{Field, TICKED};
use super::render::Problems;
use crate::config::Config;
use crate::git::Repository;
use crate::hosts;
use crate::install;
use crate::knowledge::{provider, watch};
use crate::ops::learn_attempts::LearnAttempt;
use crate::ops::{Reporter, settings};
use crate::viewer::http_error::PageResult;
use crate::viewer::link::{Link, Params};
use crate::viewer::request::PageRequest;

/// How many commits the suggested command makes notes on.
const SUGGESTED_COMMITS: usize = 20;

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage<'a> {
    request: &'a PageRequest<'a>,
    problems: Problems,
    /// Those of a form that was refused, to show again as they were typed.
    edits: Edits,
    config: Config,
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
    /// What a box has until it is changed.
    fn was(&self, field: &Field) -> String {
        match field {
            Field::Folder => self.unwatched.clone(),
            _ => field.saved(&self.config),
        }
    }

    fn value(&self, field: &Field) -> String {
        match self.edits.typed.get(field) {
            Some(typed) => typed.clone(),
            None => self.was(field),
        }
    }

    fn fault(&self, field: &Field) -> Option<&String> {
        self.edits.faults.get(field)
    }

    /// A provider that the file names is offered even if it is unknown, so that it is not changed
    /// unseen.
    fn providers(&self) -> Vec<&str> {
        let mut names: Vec<&str> = provider::names();
        let saved = provider::name(&self.config.knowledge.provider);
        if !names.contains(&saved) {
            names.push(saved);
        }
        names
    }

    /// The command that makes notes on the latest commits, if there are any.
    fn learn_command(&self) -> Option<String> {
        let range = latest_commits(self.request.repository.as_ref()?)?;
        Some(self.request.command(&format!("learn --range {range}")))
    }
}

fn latest_commits(repository: &Repository) -> Option<String> {
    repository.head_commit().ok()??;
    let start = format!("HEAD~{SUGGESTED_COMMITS}");
    Some(match repository.commit_named(&start) {
        Ok(_) => format!("{start}..HEAD"),
        Err(_) => "HEAD".to_owned(),
    })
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
    let config = request.context.settings()?;
    page(request, config, Problems::default(), Edits::default())
}

fn page(
    request: &PageRequest<'_>,
    config: Config,
    mut problems: Problems,
    edits: Edits,
) -> PageResult {
    let context = &request.context;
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
    request.render(&SettingsPage {
        request,
        problems,
        edits,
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
    let context = &request.context;
    let name = request.get("form");
    // Saving reports a file that cannot be read. What was typed must still be shown again.
    let config = context.settings().unwrap_or_default();
    let mut edits = Edits::default();
    let message = match Edits::read(name, &Params::parse(form), &config) {
        Err(error) => format!("Nothing was saved: {}", error.in_full("; ")),
        Ok(read) => {
            edits = read;
            match edits.save(context) {
                Ok(()) => {
                    let saved = if edits.is_empty() { "nothing" } else { name };
                    let link = request.link(request.path).with("saved", saved);
                    return Ok(FormOutcome::Saved(link));
                }
                Err(Refusal::Boxes) => {
                    "Nothing was saved. Correct the marked boxes, and save again.".to_owned()
                }
                Err(Refusal::Other(error)) => format!("Saving failed: {}", error.in_full("; ")),
            }
        }
    };
    let mut problems = Problems::default();
    problems.warn(message);
    let html = page(request, config, problems, edits)?;
    Ok(FormOutcome::Refused { html })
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
