//! agent-history's two tools, under its names and arguments.

use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Call, Tool, schema};
use crate::error::{Error, Result};
use crate::git::Repository;
use crate::knowledge::excerpt::{Excerpt, Limits};
use crate::knowledge::{self, CommitNote, NoteQuery};
use crate::platform;
use crate::text::time::When;
use crate::transcript::{Detail, Session, SessionCatalog, SessionScope, Source};

/// As `repo`, every repository.
const ALL: &str = "*";
const NOTES_WITH_SESSIONS: usize = 5;
const NOTES: (usize, usize) = (10, 20);
const NOTE_CHARS: (usize, usize) = (1500, 2000);

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Markdown,
    Json,
}

fn when(name: &str, text: Option<&str>) -> Result<Option<When>> {
    text.map(|text| {
        text.parse()
            .map_err(|why| Error::new(format!("invalid {name}: {why}")))
    })
    .transpose()
}

fn notes(call: &Call<'_>, mut query: NoteQuery) -> Result<(Vec<CommitNote>, Vec<String>)> {
    let is_all = query.repo.take_if(|repo| repo == ALL).is_some();
    let own = Repository::discover(call.env.cwd()?).filter(|_| !is_all);
    if own.is_none() && !is_all && query.repo.is_none() {
        return Ok((
            Vec::new(),
            vec![format!(
                "This is no repository; repo \"{ALL}\" looks in all."
            )],
        ));
    }
    knowledge::find(call.store, own.as_ref(), &call.knowledge, &query, call.env)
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
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let (settings, or) = (&call.settings, |given: Option<NonZeroUsize>, usual| {
            given.map_or(usual, usize::from)
        });
        let (day, library) = (
            when("date", self.date.as_deref())?,
            SessionCatalog::open(call.store, call.env),
        );
        let folder =
            platform::canonical(call.env.cwd()?.join(self.repo.as_deref().unwrap_or(""))).ok();
        if let Some(path) = self
            .repo
            .as_ref()
            .filter(|repo| repo.contains('/') && folder.is_none())
        {
            return Err(Error::new(format!("there is no folder {path:?}"))
                .with_hint("repo is a folder's name, its path, or *"));
        }
        let scope = folder
            .filter(|_| {
                self.repo
                    .as_ref()
                    .is_none_or(|repo| repo.contains('/') || repo == ".")
            })
            .map(|folder| SessionScope::around(&folder));
        let is_in_repo = |session: &Session<'_>| match (&scope, self.repo.as_deref()) {
            (Some(scope), _) => scope.holds(session),
            (None, name) => {
                name.is_some_and(|name| name == ALL || session.is_in_folder_named(name))
            }
        };
        let is_on_day = |session: &Session<'_>, day: When| {
            session.header.ended >= Some(day.resolve(call.now))
                && session.header.started <= Some(day.resolve_end(call.now))
        };
        let mut sessions = library.sessions();
        sessions.retain(|session| {
            self.source.is_none_or(|source| session.source == source)
                && day.is_none_or(|day| is_on_day(session, day))
                && is_in_repo(session)
        });
        let (most, text) = (
            or(self.max_sessions, settings.max_sessions),
            self.query.filter(|text| !text.trim().is_empty()),
        );
        if let Some(text) = &text {
            sessions = Session::search(sessions, text, most)?;
        }
        let query = NoteQuery {
            text: text.clone(),
            repo: self.repo,
            ..NoteQuery::default()
        };
        let found = if self.include_commit_knowledge == Some(false) {
            Ok(Default::default())
        } else {
            notes(call, query)
        };
        let (mut notes, problems) =
            found.unwrap_or_else(|error| (Vec::new(), vec![error.to_string()]));
        notes.truncate(NOTES_WITH_SESSIONS);
        let has_outputs = self
            .include_tool_outputs
            .unwrap_or(settings.include_tool_outputs);
        let limits = Limits {
            sessions: most,
            turns: or(self.max_turns_per_session, settings.max_turns_per_session),
            chars: or(self.max_chars_per_field, settings.max_chars_per_field),
            notes: NOTES_WITH_SESSIONS,
            note_chars: NOTE_CHARS.0,
            tools: self
                .include_tool_calls
                .unwrap_or(settings.include_tool_calls)
                .then_some(if has_outputs {
                    Detail::Full
                } else {
                    Detail::Words
                }),
        };
        let excerpt = Excerpt {
            sessions: &sessions,
            notes,
            warnings: [library.warnings(), problems].concat(),
            wanted: text,
        };
        Ok(vec![excerpt.within(
            call.budget(),
            limits,
            self.format == Format::Json,
        )])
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
    fn run(self, call: &Call<'_>) -> Result<Vec<String>> {
        let since = when("since", self.since.as_deref())?.map(|when| when.resolve(call.now));
        let until = when("until", self.until.as_deref())?.map(|when| when.resolve_end(call.now));
        let (notes, warnings) = notes(
            call,
            NoteQuery {
                text: self.query,
                repo: self.repo,
                since,
                until,
            },
        )?;
        let within = |given: Option<NonZeroUsize>, (usual, most): (usize, usize)| {
            given.map_or(usual, usize::from).min(most)
        };
        let (count, chars) = (
            within(self.limit, NOTES),
            within(self.max_chars_per_entry, NOTE_CHARS),
        );
        let limits = Limits {
            sessions: 0,
            turns: 0,
            chars,
            notes: count,
            note_chars: chars,
            tools: None,
        };
        Ok(vec![
            Excerpt {
                sessions: &[],
                notes,
                warnings,
                wanted: None,
            }
            .within(call.budget(), limits, self.format == Format::Json),
        ])
    }
}
