//! The little of each file that listing and linking need, cached by the file's size and time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::hosts::common::prompt::LEARN_OPENING;
use crate::hosts::common::reader::{Request, Source};
use crate::hosts::common::session_builder::{Detail, Header, SessionBuilder};
use crate::hosts::common::transcript_files;
use crate::text::redact::redact;
use crate::text::time::Timestamp;

#[derive(Clone, Serialize, Deserialize)]
pub struct Outline {
    pub header: Header,
    pub first_prompt: Option<String>,
    /// The key and the ordinal of each turn. What came before any prompt has the key 0.
    pub turns: Vec<(u64, u64)>,
    /// Each file, with the turn and the time of its last edit in each turn.
    pub edits: Vec<(String, Vec<Edit>)>,
    pub commits: Vec<Committing>,
}

type Edit = (u64, Option<Timestamp>);

/// A command that makes commits.
#[derive(Clone, Serialize, Deserialize)]
pub struct Committing {
    pub turn: u64,
    pub command: String,
    pub folder: Option<String>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    /// The abbreviated ids that it printed.
    pub reported: Vec<String>,
    pub failed: bool,
}

/// One file of a host's.
#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub source: Source,
    pub path: String,
    stamp: [(u64, u128); 2],
    pub outlines: Vec<Outline>,
    pub skipped: u32,
    pub error: Option<String>,
}

impl Outline {
    /// `None` for the session in which a command wrote a note for us.
    fn of(session: SessionBuilder) -> Option<Self> {
        let first_prompt = session
            .turns
            .iter()
            .map(|turn| &turn.user)
            .find(|text| !text.is_empty())
            .cloned();
        if first_prompt
            .as_ref()
            .is_some_and(|text| text.starts_with(LEARN_OPENING))
        {
            return None;
        }
        let (mut edits, mut commits) = (
            std::collections::BTreeMap::<String, Vec<_>>::new(),
            Vec::new(),
        );
        let turns = session
            .turns
            .iter()
            .map(|turn| (turn.key, turn.ordinal))
            .collect();
        for (turn, tool) in session
            .turns
            .into_iter()
            .flat_map(|turn| turn.tools.into_iter().map(move |tool| (turn.key, tool)))
        {
            for path in tool.edits.into_iter().filter(|_| !tool.failed) {
                let times = edits.entry(path).or_default();
                // An edit on either side of a commit counts for that side.
                times.pop_if(|(last, time)| {
                    *last == turn
                        && commits
                            .last()
                            .is_none_or(|commit: &Committing| commit.started < *time)
                });
                times.push((turn, tool.time));
            }
            let command = tool
                .command
                .filter(|_| tool.commits.is_some())
                .map(|text| redact(&text).into_owned())
                .unwrap_or_default();
            commits.extend(tool.commits.map(|reported| Committing {
                turn,
                command,
                folder: tool.folder,
                started: tool.time,
                finished: tool.finished,
                reported,
                failed: tool.failed,
            }));
        }
        Some(Self {
            header: Header {
                title: session
                    .header
                    .title
                    .as_deref()
                    .map(|title| redact(title).into_owned()),
                ..session.header
            },
            first_prompt,
            turns,
            edits: edits.into_iter().collect(),
            commits,
        })
    }
}

/// A database may change in its log alone.
fn stamp(path: &Path) -> [(u64, u128); 2] {
    let of = |path: &Path| {
        path.metadata().ok().and_then(|file| {
            Some((
                file.len(),
                file.modified()
                    .ok()?
                    .duration_since(std::time::UNIX_EPOCH)
                    .ok()?
                    .as_nanos(),
            ))
        })
    };
    let is_text = transcript_files::name(path).contains(".json");
    [
        of(path),
        (!is_text)
            .then(|| of(&transcript_files::wal_of(path)))
            .flatten(),
    ]
    .map(Option::unwrap_or_default)
}

impl Unit {
    pub fn read(source: Source, path: &Path, detail: Detail) -> Self {
        let (stamp, mut outlines) = (stamp(path), Vec::new());
        let read = source.reader().read(
            path,
            &mut Request {
                detail,
                only: None,
                take: &mut |session| outlines.extend(Outline::of(session)),
            },
        );
        let (skipped, error) = read.map_or_else(
            |error| (0, Some(error.to_string())),
            |skipped| (skipped, None),
        );
        Self {
            source,
            path: path.to_string_lossy().into_owned(),
            stamp,
            outlines,
            skipped,
            error,
        }
    }
}

/// A unit for each file, of which only those that changed are read. Also says whether any was, or has gone.
pub fn refresh(found: Vec<(Source, PathBuf)>, cached: Vec<Unit>) -> (Vec<Unit>, bool) {
    let mut cached: HashMap<String, Unit> = cached
        .into_iter()
        .map(|unit| (unit.path.clone(), unit))
        .collect();
    let (mut units, mut changed) = (Vec::with_capacity(found.len()), Vec::new());
    for (source, path) in found {
        match cached.remove(&*path.to_string_lossy()) {
            Some(unit) if unit.stamp == stamp(&path) && unit.error.is_none() => units.push(unit),
            _ => changed.push((source, path)),
        }
    }
    let is_new = !changed.is_empty() || !cached.is_empty();
    units.extend(crate::parallel::map(changed, |(source, path)| {
        Unit::read(source, &path, Detail::Outline)
    }));
    units.sort_by(|a, b| a.path.cmp(&b.path));
    (units, is_new)
}
