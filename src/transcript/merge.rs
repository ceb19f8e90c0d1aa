//! Putting the outlines of files together as sessions.
//!
//! A session may lie in several files, and its subagents have files of their own. A turn may lie
//! in several sessions, because a fork begins with a copy of its original.
//!
//! Invariant: each turn counts once, in the oldest session that has it. Otherwise a fork would
//! seem to have made its original's commits.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use rustc_hash::{FxHashMap, FxHashSet};

use super::file::TranscriptFile;
use super::session::{Part, Session};
use crate::hosts::common::turn::UNPROMPTED;
use crate::hosts::sources::Source;

/// The search for a subagent's main session stops here, since damaged files may form a circle.
const MAX_SUBAGENT_DEPTH: usize = 20;

/// An id is unique only within its source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct SessionKey<'a> {
    source: Source,
    id: &'a str,
}

impl<'a> SessionKey<'a> {
    fn of(part: Part<'a>) -> Self {
        Self {
            source: part.file.source,
            id: &part.outline.header.id,
        }
    }

    fn parent_of(part: Part<'a>) -> Option<Self> {
        Some(Self {
            source: part.file.source,
            id: part.outline.header.parent.as_deref()?,
        })
    }
}

/// The sessions in these files, the newest first.
pub fn sessions(files: &[TranscriptFile]) -> Vec<Session<'_>> {
    let parts = parts_in_order(files);
    let parents: HashMap<SessionKey<'_>, SessionKey<'_>> = parts
        .iter()
        .filter_map(|&part| Some((SessionKey::of(part), SessionKey::parent_of(part)?)))
        .collect();

    let mut by_key: BTreeMap<SessionKey<'_>, Session<'_>> = BTreeMap::new();
    let mut claimed_turns: FxHashMap<Source, FxHashSet<u64>> = FxHashMap::default();
    for part in parts {
        // A subagent joins its nearest known ancestor. With none, it is listed on its own.
        let ancestors =
            std::iter::successors(SessionKey::parent_of(part), |key| parents.get(key).copied());
        let key = ancestors
            .take(MAX_SUBAGENT_DEPTH)
            .find(|key| by_key.contains_key(key))
            .unwrap_or(SessionKey::of(part));
        let session = by_key.entry(key).or_insert_with(|| Session::new(part));
        add_part(session, part, claimed_turns.entry(key.source).or_default());
    }

    let mut sessions: Vec<Session<'_>> = by_key.into_values().filter(is_worth_listing).collect();
    sessions.sort_by_key(|session| Reverse(session.header.started));
    sessions
}

/// Sorts the parts so that each comes after those that it depends on, or copies from.
fn parts_in_order(files: &[TranscriptFile]) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for file in files {
        for outline in &file.outlines {
            parts.push(Part { file, outline });
        }
    }
    parts.sort_by_key(|part| {
        let header = &part.outline.header;
        (
            // A main session must be there before its subagents can join it.
            part.outline.is_subagent(),
            // The first part gives the session its header, so one that knows its folder leads.
            header.cwd.is_none(),
            header.started,
            header.replaces_from,
            // A fork has its original's start time, but it ends later.
            header.ended,
        )
    });
    parts
}

fn add_part<'a>(session: &mut Session<'a>, part: Part<'a>, claimed_turns: &mut FxHashSet<u64>) {
    let header = &part.outline.header;
    if !part.outline.is_subagent() {
        if let Some(ordinal) = header.replaces_from {
            drop_turns_from(session, ordinal);
        }
        for turn in &part.outline.turns {
            if turn.key != UNPROMPTED && claimed_turns.insert(turn.key) {
                session.own_turns.insert(turn.key);
            }
        }
        if header.title.is_some() {
            session.header.title.clone_from(&header.title);
        }
    }
    session.header.ended = session.header.ended.max(header.ended);
    session.parts.push(part);
}

fn drop_turns_from(session: &mut Session<'_>, first_ordinal: u64) {
    for turn in session.parts.iter().flat_map(|part| &part.outline.turns) {
        if turn.ordinal >= first_ordinal {
            session.own_turns.remove(&turn.key);
        }
    }
}

/// Hosts leave files for sessions in which nothing happened. A subagent never has a prompt of the
/// user's, so one whose parent is missing is listed regardless.
fn is_worth_listing(session: &Session<'_>) -> bool {
    session.turn_count() > 0
        || session.header.parent.is_some()
        || session.edits().next().is_some()
        || session.commit_commands().next().is_some()
}
