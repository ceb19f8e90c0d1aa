//! Agents' sessions, read from the transcripts that their hosts keep, and linked to commits.
//!
//! A session may lie in several files, and a turn in several sessions. Each turn counts once, in the oldest that has it.

pub mod link;
mod outline;
mod scope;
mod search;
pub mod show;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rustc_hash::FxHashSet;

pub use crate::hosts::common::reader::Source;
pub use crate::hosts::common::session_builder::{Detail, ToolUse, Turn};
pub use scope::SessionScope;

use self::outline::{Committing, Outline, Unit};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::hosts::common::reader::Request;
use crate::hosts::common::session_builder;
use crate::hosts::common::session_builder::Header;
use crate::store::{Store, cache};
use crate::text::time::Timestamp;

/// Raise the number whenever a reader would make another outline of the same file.
const VERSION: &str = "sessions 2";

/// Every session on this machine.
pub struct SessionCatalog {
    units: Vec<Unit>,
}

#[derive(Clone, Copy)]
struct Part<'a> {
    unit: &'a Unit,
    outline: &'a Outline,
}

/// A session, with its subagents.
pub struct Session<'a> {
    pub source: Source,
    pub header: Header,
    parts: Vec<Part<'a>>,
    /// The turns that are its own.
    keys: FxHashSet<u64>,
}

/// What `doctor` says of a source.
pub struct Health {
    pub source: Source,
    pub sessions: usize,
    pub problems: Vec<String>,
}

fn discover(env: &Env) -> Vec<(Source, PathBuf)> {
    let mut found: Vec<_> = Source::value_variants()
        .iter()
        .flat_map(|&source| {
            source
                .reader()
                .discover(env)
                .into_iter()
                .map(move |path| (source, path))
        })
        .collect();
    found.sort();
    found.dedup();
    found
}

impl SessionCatalog {
    /// The cache lies in the store, unless that would start one in some folder that is no repository.
    pub fn open(store: &Store, env: &Env) -> Self {
        let has_place = store.repository().is_some() || !store.is_found() || store.root().exists();
        let (local, file) = (
            store.local(),
            store
                .local()
                .path("cache/sessions")
                .ok()
                .filter(|_| has_place),
        );
        let cached = file
            .as_ref()
            .and_then(|file| cache::read(file, VERSION))
            .unwrap_or_default();
        let (units, is_new) = outline::refresh(discover(env), cached);
        file.filter(|_| is_new)
            .inspect(|file| cache::write(local, file, VERSION, &units));
        Self { units }
    }

    /// A sentence for each file that could not be read, and one for the records that were skipped.
    pub fn warnings(&self) -> Vec<String> {
        let skipped: u32 = self.units.iter().map(|unit| unit.skipped).sum();
        let skipped = (skipped > 0).then(|| {
            format!(
                "skipped {} in transcripts; `ctxlog doctor` says where",
                crate::text::count(skipped.into(), "bad record")
            )
        });
        self.units
            .iter()
            .filter_map(|unit| unit.error.clone())
            .take(5)
            .chain(skipped)
            .collect()
    }

    /// The newest first.
    pub fn sessions(&self) -> Vec<Session<'_>> {
        let mut parts: Vec<Part<'_>> = self
            .units
            .iter()
            .flat_map(|unit| {
                unit.outlines
                    .iter()
                    .map(move |outline| Part { unit, outline })
            })
            .collect();
        parts.sort_by_key(
            |Part {
                 outline: Outline { header, .. },
                 ..
             }| {
                (
                    header.parent.is_some(),
                    header.cwd.is_none(),
                    header.started,
                    header.replaces_from,
                    header.ended,
                )
            },
        );
        let parents: HashMap<(Source, &str), &str> = parts
            .iter()
            .filter_map(|part| {
                Some((
                    (part.unit.source, part.outline.header.id.as_str()),
                    part.outline.header.parent.as_deref()?,
                ))
            })
            .collect();
        let (mut sessions, mut seen) = (
            BTreeMap::<(Source, &str), Session<'_>>::new(),
            FxHashSet::default(),
        );
        for part @ Part {
            unit: &Unit { source, .. },
            outline,
        } in parts
        {
            let header = &outline.header;
            let mut ancestors = std::iter::successors(header.parent.as_deref(), |id| {
                parents.get(&(source, *id)).copied()
            })
            .take(20);
            let id = ancestors
                .find(|id| sessions.contains_key(&(source, *id)))
                .unwrap_or(&header.id);
            let listed = sessions.entry((source, id)).or_insert_with(|| Session {
                source,
                header: header.clone(),
                parts: Vec::new(),
                keys: FxHashSet::default(),
            });
            if header.parent.is_none() {
                let replaced = listed
                    .parts
                    .iter()
                    .flat_map(|part| &part.outline.turns)
                    .filter(|(_, ordinal)| {
                        header.replaces_from.is_some_and(|from| *ordinal >= from)
                    });
                for (key, _) in replaced {
                    listed.keys.remove(key);
                }
                listed.keys.extend(
                    outline
                        .turns
                        .iter()
                        .map(|(key, _)| *key)
                        .filter(|&key| key != 0 && seen.insert((source, key))),
                );
                listed.header.title = header.title.clone().or(listed.header.title.take());
            }
            listed.header.ended = listed.header.ended.max(header.ended);
            listed.parts.push(part);
        }
        let mut sessions: Vec<Session<'_>> = sessions
            .into_values()
            .filter(|listed| {
                listed.turn_count() > 0
                    || listed.header.parent.is_some()
                    || listed.edits().next().is_some()
                    || listed.commits().next().is_some()
            })
            .collect();
        sessions.sort_by_key(|listed| std::cmp::Reverse(listed.header.started));
        sessions
    }

    /// The session whose id is `id`, or the only one whose id begins so.
    pub fn find(&self, id: &str) -> Result<Session<'_>> {
        let mut found = self.sessions();
        let is_whole = found.iter().any(|listed| listed.header.id == id);
        found.retain(|listed| {
            if is_whole {
                listed.header.id == id
            } else {
                listed.header.id.starts_with(id)
            }
        });
        match found.len() {
            0 => Err(Error::new(format!("there is no session {id:?}"))
                .with_hint("`ctxlog sessions --all` lists them")),
            count if count > 1 && !is_whole => {
                Err(Error::new(format!("{count} sessions begin with {id:?}"))
                    .with_hint("give more of the id"))
            }
            _ => Ok(found.swap_remove(0)),
        }
    }

    /// Reads every record of every file afresh, as listing passes over some.
    pub fn health(env: &Env) -> Vec<Health> {
        let library = Self {
            units: crate::parallel::map(discover(env), |(source, path)| {
                Unit::read(source, &path, Detail::Full)
            }),
        };
        let sessions = library.sessions();
        let of_source =
            |&source: &Source| {
                let flaw = |unit: &Unit| {
                    unit.error.clone().or_else(|| {
                        (unit.skipped > 0).then(|| {
                            format!(
                                "{} has {}",
                                unit.path,
                                crate::text::count(unit.skipped.into(), "bad record")
                            )
                        })
                    })
                };
                let mut problems: Vec<String> = library
                    .units
                    .iter()
                    .filter(|unit| unit.source == source)
                    .filter_map(flaw)
                    .collect();
                problems.extend(source.reader().unreadable(env).iter().map(|path| {
                    format!("{} is not read, as its layout is unknown", path.display())
                }));
                Health {
                    source,
                    sessions: sessions
                        .iter()
                        .filter(|listed| listed.source == source)
                        .count(),
                    problems,
                }
            };
        Source::value_variants().iter().map(of_source).collect()
    }
}

impl Session<'_> {
    pub fn turn_count(&self) -> usize {
        self.keys.len()
    }

    /// The host's, or else the start of the first prompt.
    pub fn title(&self) -> &str {
        let first = self
            .parts
            .iter()
            .filter(|part| part.outline.header.parent.is_none())
            .find_map(|part| part.outline.first_prompt.as_deref());
        self.header.title.as_deref().or(first).unwrap_or_default()
    }

    /// Whether it ran in or below a folder of this name.
    pub fn is_in_folder_named(&self, name: &str) -> bool {
        self.header
            .cwd
            .iter()
            .flat_map(|cwd| cwd.split(['/', '\\']))
            .any(|part| part == name)
            || self
                .header
                .folder_key
                .as_ref()
                .is_some_and(|key| key.ends_with(&format!("-{name}")))
    }

    fn owns(&self, part: &Part<'_>, key: u64) -> bool {
        key == 0 || part.outline.header.parent.is_some() || self.keys.contains(&key)
    }

    /// Each edit's path and time.
    pub fn edits(&self) -> impl Iterator<Item = (&str, Option<Timestamp>)> {
        self.parts.iter().flat_map(move |part| {
            part.outline.edits.iter().flat_map(move |(path, times)| {
                times
                    .iter()
                    .filter(move |(key, _)| self.owns(part, *key))
                    .map(|(_, time)| (path.as_str(), *time))
            })
        })
    }

    fn commits(&self) -> impl Iterator<Item = &Committing> {
        self.parts.iter().flat_map(move |part| {
            part.outline
                .commits
                .iter()
                .filter(move |commit| self.owns(part, commit.turn))
        })
    }

    /// Reads its turns. A subagent's calls join the turn in which they were made.
    pub fn turns(&self, detail: Detail) -> Result<Vec<Turn>> {
        let (mut turns, mut seen): (Vec<Turn>, _) = (Vec::new(), FxHashSet::default());
        for part in &self.parts {
            let (header, mut read) = (&part.outline.header, Vec::new());
            let take = &mut |session: session_builder::SessionBuilder| {
                read.extend(
                    session
                        .turns
                        .into_iter()
                        .filter(|_| session.header.id == header.id),
                )
            };
            self.source.reader().read(
                Path::new(&part.unit.path),
                &mut Request {
                    detail,
                    only: Some(&[&header.id]),
                    take,
                },
            )?;
            if header.parent.is_none() {
                turns.extend(
                    read.into_iter()
                        .filter(|turn| self.owns(part, turn.key) && seen.insert(turn.key)),
                );
                continue;
            }
            turns.extend(turns.is_empty().then(Turn::default));
            for tool in read.into_iter().flat_map(|turn| turn.tools) {
                let during = turns
                    .iter()
                    .rposition(|turn| turn.time <= tool.time)
                    .unwrap_or(0);
                turns[during].tools.push(tool);
            }
        }
        Ok(turns)
    }
}
