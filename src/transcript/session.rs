//! One conversation with an agent, together with its subagents.

use std::borrow::Cow;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::file::TranscriptFile;
use super::outline::{CommitCommand, Outline};
use crate::error::Result;
use crate::hosts::common::bookmark::Bookmark;
use crate::hosts::common::reader::ReadRequest;
use crate::hosts::common::session_builder::SessionHeader;
use crate::hosts::common::turn::{Detail, Turn, UNPROMPTED};
use crate::hosts::sources::Source;
use crate::text::time::Timestamp;

/// One change that a session made to a file.
pub struct SessionEdit<'a> {
    pub path: &'a str,
    pub time: Option<Timestamp>,
}

pub struct Session<'a> {
    pub source: Source,
    pub header: SessionHeader,
    /// The main agent's parts come first, and then the subagents'.
    pub(super) parts: Vec<Part<'a>>,
    /// The keys of the turns that it has neither copied from another session nor replaced.
    pub(super) own_turns: FxHashSet<u64>,
    pub(super) moved: Option<Move<'a>>,
}

/// Where the repository lay when a session ran in it, and where it lies now.
#[derive(Clone, Copy)]
pub(super) struct Move<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

/// What one file has of a session, or of one of its subagents.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub file: &'a TranscriptFile,
    pub outline: &'a Outline,
}

impl Part<'_> {
    fn read_turns(self, detail: Detail) -> Result<Vec<Turn>> {
        self.read_turns_at(detail, None)
    }

    pub(super) fn read_turns_at(
        self,
        detail: Detail,
        bookmark: Option<&mut Bookmark>,
    ) -> Result<Vec<Turn>> {
        let id = &self.outline.header.id;
        // The record that names the session may lie before the bookmark.
        let is_only_session = bookmark.is_some() && self.file.outlines.len() == 1;
        let mut turns = Vec::new();
        let mut request = ReadRequest {
            detail,
            only_id: Some(id),
            bookmark,
            receiver: &mut |session| {
                if session.header.id == *id || is_only_session {
                    turns.extend(session.turns);
                }
            },
        };
        let reader = self.file.source.reader;
        reader.read(Path::new(&self.file.path), &mut request)?;
        Ok(turns)
    }
}

impl<'a> Session<'a> {
    /// An empty session with the header of the part that is to be its first.
    pub(super) fn new(first: Part<'a>) -> Self {
        Self {
            source: first.file.source,
            header: first.outline.header.clone(),
            parts: Vec::new(),
            own_turns: FxHashSet::default(),
            moved: None,
        }
    }

    /// Where one of its paths lies today.
    pub(super) fn present_path<'p>(&self, path: &'p str) -> Cow<'p, Path> {
        let path = Path::new(path);
        if let Some(moved) = self.moved
            && let Ok(relative) = path.strip_prefix(moved.from)
        {
            return Cow::Owned(moved.to.join(relative));
        }
        Cow::Borrowed(path)
    }

    pub fn turn_count(&self) -> usize {
        self.own_turns.len()
    }

    /// The title that the host gave it, or else the start of its first prompt.
    pub fn title(&self) -> &str {
        if let Some(title) = &self.header.title {
            return title;
        }
        self.parts
            .iter()
            .filter(|part| !part.outline.is_subagent())
            .find_map(|part| part.outline.first_prompt.as_deref())
            .unwrap_or_default()
    }

    /// Whether it ran in or below a folder of this name.
    pub fn is_in_folder_named(&self, name: &str) -> bool {
        // The transcript may have been written on another system, with the other separator.
        if let Some(cwd) = &self.header.cwd
            && cwd.split(['/', '\\']).any(|folder| folder == name)
        {
            return true;
        }
        let key = self.header.folder_key.as_deref();
        key.is_some_and(|key| (self.source.key_is_for_name)(key, name))
    }

    /// Whether what happened in one of a part's turns is this session's doing. Only the main
    /// agent's prompted turns are ever copied.
    fn owns(&self, part: &Part<'_>, turn_key: u64) -> bool {
        turn_key == UNPROMPTED || part.outline.is_subagent() || self.own_turns.contains(&turn_key)
    }

    pub fn edits(&self) -> impl Iterator<Item = SessionEdit<'_>> {
        self.parts.iter().flat_map(move |part| {
            part.outline.edited_files.iter().flat_map(move |file| {
                file.edits
                    .iter()
                    .filter(move |edit| self.owns(part, edit.turn_key))
                    .map(|edit| SessionEdit {
                        path: &file.path,
                        time: edit.time,
                    })
            })
        })
    }

    pub(super) fn commit_commands(&self) -> impl Iterator<Item = &CommitCommand> {
        self.parts.iter().flat_map(move |part| {
            let commands = part.outline.commit_commands.iter();
            commands.filter(move |command| self.owns(part, command.turn_key))
        })
    }

    /// Reads its turns from the host's files.
    pub fn turns(&self, detail: Detail) -> Result<Vec<Turn>> {
        match self.parts.first() {
            Some(first) => self.turns_after(first.read_turns(detail)?, detail),
            None => Ok(Vec::new()),
        }
    }

    /// Its turns, given those that its first part has.
    pub(super) fn turns_after(&self, first_turns: Vec<Turn>, detail: Detail) -> Result<Vec<Turn>> {
        let mut first_turns = Some(first_turns);
        let mut turns = Vec::new();
        // Two of its files may have the same turn, as a transcript and its archived copy do.
        let mut seen_keys = FxHashSet::default();
        for part in &self.parts {
            let part_turns = match first_turns.take() {
                Some(known) => known,
                None => part.read_turns(detail)?,
            };
            if part.outline.is_subagent() {
                add_subagent_calls(&mut turns, part_turns);
                continue;
            }
            for turn in part_turns {
                if self.owns(part, turn.key) && seen_keys.insert(turn.key) {
                    turns.push(turn);
                }
            }
        }
        Ok(turns)
    }
}

/// Puts each of a subagent's calls in the turn during which it was made. The subagent's prompts
/// and replies are left out, since the user neither wrote nor read them.
fn add_subagent_calls(turns: &mut Vec<Turn>, subagent_turns: Vec<Turn>) {
    if turns.is_empty() {
        turns.push(Turn::default());
    }
    // The parent's own transcript may have recorded the same calls.
    let known_calls = turns.iter().flat_map(|turn| &turn.tools);
    let known_keys: FxHashSet<u64> = known_calls
        .filter(|tool| tool.by_subagent)
        .map(|tool| tool.key)
        .collect();
    for mut tool in subagent_turns.into_iter().flat_map(|turn| turn.tools) {
        if known_keys.contains(&tool.key) {
            continue;
        }
        let during = turns.iter().rposition(|turn| turn.time <= tool.time);
        let tools = &mut turns[during.unwrap_or(0)].tools;
        let previous = tools.iter().rposition(|earlier| earlier.time <= tool.time);
        tool.by_subagent = true;
        tool.words_before = previous.map_or(0, |index| tools[index].words_before);
        tools.insert(previous.map_or(0, |index| index + 1), tool);
    }
}
