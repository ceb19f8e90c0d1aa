//! agent-history's two tools, under its names and arguments.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::schema;
use super::tool::{Call, Tool, non_blank};
use crate::config;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::knowledge::excerpt::{Excerpt, Limits, MAX_WARNINGS};
use crate::knowledge::{CommitNote, NoteQuery};
use crate::ops::Reporter;
use crate::ops::notes::{self, Repositories};
use crate::ops::sessions::{self, Folders, SessionFilter, SessionRequest};
use crate::platform;
use crate::text::time::When;
use crate::transcript::{Detail, Source};

/// The value of `repo` that means every repository.
const ALL_REPOS: &str = "*";

/// agent-history's limits for notes: beside sessions, by themselves, and in length.
const NOTES_WITH_SESSIONS: usize = 5;
const DEFAULT_NOTES: usize = 10;
const MAX_NOTES: usize = 20;
const DEFAULT_NOTE_CHARS: usize = 1500;
const MAX_NOTE_CHARS: usize = 2000;

/// A search goes on for this many matches beyond those that it can show, in order to count them.
/// To count all would mean reading every transcript, however common the text.
const MAX_COUNTED_BEYOND_LIMIT: usize = 20;

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Markdown,
    Json,
}

/// These tools may answer with one JSON document, so their warnings go inside the answer.
#[derive(Default)]
struct Notices(Vec<String>);

impl Notices {
    /// An excerpt shows only its first few warnings, so the last of those counts the others.
    fn into_shown(self) -> Vec<String> {
        let mut notices = self.0;
        if notices.len() > MAX_WARNINGS {
            let left_out = notices.split_off(MAX_WARNINGS - 1).len();
            notices.push(format!(
                "{left_out} more warnings left out; see `ctxlog doctor`"
            ));
        }
        notices
    }
}

impl Reporter for Notices {
    fn warn(&mut self, warning: String) {
        self.0.push(warning);
    }

    fn fail(&mut self, error: Error) {
        self.warn(error.in_full_for_tool("; "));
    }
}

fn parse_time(name: &str, text: &Option<String>) -> Result<Option<When>> {
    let time = text.as_deref().map(str::parse::<When>).transpose();
    time.map_err(|why| Error::invalid(format!("invalid {name}: {why}")))
}

fn given_or(given: Option<NonZeroUsize>, default: usize) -> usize {
    given.map_or(default, NonZeroUsize::get)
}

fn find_notes(
    call: &Call<'_>,
    mut query: NoteQuery,
    notices: &mut Notices,
) -> Result<Vec<CommitNote>> {
    let context = call.context;
    let mut repositories = Repositories::Current;
    if query.repo.as_deref() == Some(ALL_REPOS) {
        query.repo = None;
        repositories = Repositories::All;
    } else if query.repo.is_none() && Repository::discover(context.env.cwd()?).is_none() {
        // Unlike a user at the shell, a model gets other projects' notes only if it asks for them.
        notices.warn(format!(
            "This is no repository; repo \"{ALL_REPOS}\" looks in all."
        ));
        return Ok(Vec::new());
    }
    let settings = &call.settings.knowledge;
    notes::find(context, settings, repositories, &query, notices)
}

/// Past agent sessions in this repository, the newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AgentHistory {
    #[serde(default)]
    #[schemars(schema_with = "schema::names::<Source>")]
    source: Option<Source>,
    /// YYYY-MM-DD
    date: Option<String>,
    /// Folder name, path or *
    repo: Option<String>,
    /// Text to find
    query: Option<String>,
    max_sessions: Option<NonZeroUsize>,
    max_turns_per_session: Option<NonZeroUsize>,
    max_chars_per_field: Option<NonZeroUsize>,
    include_tool_calls: Option<bool>,
    include_tool_outputs: Option<bool>,
    include_commit_knowledge: Option<bool>,
    #[serde(default, rename = "response_format")]
    format: Format,
}

impl Tool for AgentHistory {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let context = call.context;
        let limits = self.limits(&call.settings.mcp);
        let filter = self.filter(context)?;
        let folder = self.folder(context)?;
        let text = non_blank(&self.query);
        let request = SessionRequest {
            filter,
            folders: match (&folder, self.repo.as_deref()) {
                (Some(folder), _) => Folders::Around(folder),
                (None, None | Some(ALL_REPOS)) => Folders::All,
                (None, Some(name)) => Folders::Named(name),
            },
            texts: text.as_slice(),
            max_matches: limits.sessions.saturating_add(MAX_COUNTED_BEYOND_LIMIT),
        };
        let mut notices = Notices::default();
        let catalog = sessions::open(context, &mut notices)?;
        let selection = sessions::select(&catalog, &request)?;
        if selection.has_uncounted {
            // Only the first few notices are shown, and this one must be among them.
            let notice = format!(
                "More sessions match than are counted here: the search stopped after {}.",
                selection.sessions.len()
            );
            notices.0.insert(0, notice);
        }

        // The excerpt is given all that was found, so that it can count what it leaves out.
        let excerpt = Excerpt {
            sessions: &selection.sessions,
            notes: self.notes(call, &mut notices),
            warnings: notices.into_shown(),
            wanted: text.map(str::to_owned),
        };
        let as_json = self.format == Format::Json;
        Ok(vec![excerpt.within(call.budget(), limits, as_json)])
    }
}

impl AgentHistory {
    fn filter(&self, context: &Context<'_>) -> Result<SessionFilter> {
        let day = parse_time("date", &self.date)?;
        Ok(SessionFilter {
            source: self.source,
            since: day.map(|day| day.resolve(context.now)),
            until: day.map(|day| day.resolve_end(context.now)),
        })
    }

    /// The folder to look around, unless `repo` is only a name or means all.
    fn folder(&self, context: &Context<'_>) -> Result<Option<PathBuf>> {
        let path = self.repo.as_deref().unwrap_or(".");
        if path != "." && !path.contains('/') {
            return Ok(None);
        }
        match platform::canonical(context.env.cwd()?.join(path)) {
            Ok(folder) => Ok(Some(folder)),
            Err(cause) => Err(Error::not_found(format!("there is no folder {path:?}"))
                .with_hint("repo is a folder's name, its path, or *")
                .with_source(cause)),
        }
    }

    fn limits(&self, defaults: &config::Mcp) -> Limits {
        let has_calls = self
            .include_tool_calls
            .unwrap_or(defaults.include_tool_calls);
        let has_outputs = self
            .include_tool_outputs
            .unwrap_or(defaults.include_tool_outputs);
        let detail = if has_outputs {
            Detail::Full
        } else {
            Detail::Words
        };
        Limits {
            sessions: given_or(self.max_sessions, defaults.max_sessions),
            turns: given_or(self.max_turns_per_session, defaults.max_turns_per_session),
            chars: given_or(self.max_chars_per_field, defaults.max_chars_per_field),
            notes: NOTES_WITH_SESSIONS,
            note_chars: DEFAULT_NOTE_CHARS,
            tools: has_calls.then_some(detail),
        }
    }

    /// The sessions are what was asked for, so notes that cannot be read are only a notice.
    fn notes(&self, call: &Call<'_>, notices: &mut Notices) -> Vec<CommitNote> {
        if self.include_commit_knowledge == Some(false) {
            return Vec::new();
        }
        let query = NoteQuery {
            text: non_blank(&self.query).map(str::to_owned),
            repo: self.repo.clone(),
            ..NoteQuery::default()
        };
        let notes = find_notes(call, query, notices);
        notices.attempt(notes).unwrap_or_default()
    }
}

/// Notes on why commits were made, the newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CommitKnowledge {
    /// Folder name, path or *
    repo: Option<String>,
    /// ISO date
    since: Option<String>,
    until: Option<String>,
    query: Option<String>,
    limit: Option<NonZeroUsize>,
    max_chars_per_entry: Option<NonZeroUsize>,
    #[serde(default, rename = "response_format")]
    format: Format,
}

impl Tool for CommitKnowledge {
    fn run(self, call: &mut Call<'_>) -> Result<Vec<String>> {
        let now = call.context.now;
        let query = NoteQuery {
            text: self.query,
            repo: self.repo,
            since: parse_time("since", &self.since)?.map(|when| when.resolve(now)),
            until: parse_time("until", &self.until)?.map(|when| when.resolve_end(now)),
        };
        let mut notices = Notices::default();
        let excerpt = Excerpt {
            sessions: &[],
            notes: find_notes(call, query, &mut notices)?,
            warnings: notices.into_shown(),
            wanted: None,
        };

        let note_chars = given_or(self.max_chars_per_entry, DEFAULT_NOTE_CHARS).min(MAX_NOTE_CHARS);
        let limits = Limits {
            sessions: 0,
            turns: 0,
            chars: note_chars,
            notes: given_or(self.limit, DEFAULT_NOTES).min(MAX_NOTES),
            note_chars,
            tools: None,
        };
        let as_json = self.format == Format::Json;
        Ok(vec![excerpt.within(call.budget(), limits, as_json)])
    }
}
