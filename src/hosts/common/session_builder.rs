//! The one session type, and how readers build it.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::tool::Arguments;
use super::{prompt, shell};
use crate::text::redact::redact;
use crate::text::time::Timestamp;
use crate::text::{self, budget};

/// Text past these sizes is cut, so that memory does not grow with what tools printed.
const TEXT_BYTES: usize = 100_000;
const OUTPUT_BYTES: usize = 2000;
const TITLE_BYTES: usize = 100;

/// How much a reader keeps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// What a listing and linking need.
    Outline,
    /// And what the user and the agent said.
    Words,
    /// And what tools printed.
    Full,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub title: Option<String>,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    /// The session that this one is a subagent of.
    pub parent: Option<String>,
    /// What stands for the folder, where the host keeps only a slug or a hash of it.
    pub folder_key: Option<String>,
    /// This part takes the place of earlier parts' turns from this ordinal on.
    pub replaces_from: Option<u64>,
}

#[derive(Default)]
pub struct Turn {
    /// The same in every copy of this turn.
    pub key: u64,
    pub ordinal: u64,
    pub time: Option<Timestamp>,
    /// Empty for what the agent did before any prompt.
    pub user: String,
    pub assistant: String,
    pub tools: Vec<ToolUse>,
}

#[derive(Default)]
pub struct ToolUse {
    pub name: String,
    pub time: Option<Timestamp>,
    pub command: Option<String>,
    /// Absolute, where the session's folder is known.
    pub edits: Vec<String>,
    /// The paths that it only looked at.
    pub reads: Vec<String>,
    pub output: String,
    pub failed: bool,
    /// Whether it makes commits, and those that it reported.
    pub commits: Option<Vec<String>>,
    /// The folder in which it makes them, where that is known.
    pub folder: Option<String>,
    pub finished: Option<Timestamp>,
}

impl ToolUse {
    /// Its command, or else its files as seen from the folder `cwd`.
    pub fn target(&self, cwd: Option<&str>) -> String {
        let within = |path: &String| {
            Path::new(path)
                .strip_prefix(cwd?)
                .ok()
                .map(|path| path.display().to_string())
        };
        let files = self
            .edits
            .iter()
            .chain(&self.reads)
            .map(|path| within(path).unwrap_or_else(|| path.clone()));
        self.command
            .clone()
            .unwrap_or_else(|| files.collect::<Vec<_>>().join(", "))
    }
}

pub struct SessionBuilder {
    pub header: Header,
    pub turns: Vec<Turn>,
    pub detail: Detail,
    /// The time and the folder of the record that is being read.
    now: Option<Timestamp>,
    here: Option<String>,
    /// Where each call is, by its id.
    calls: FxHashMap<String, (usize, usize)>,
    prompts: FxHashMap<u64, u32>,
    awaits_commit: bool,
}

/// Titles are cached and listed, so they are redacted.
fn title_of(text: &str) -> String {
    budget::cut(&redact(&budget::cut(text, OUTPUT_BYTES)), TITLE_BYTES).into_owned()
}

fn both_ends(text: &str) -> String {
    let (start, rest) = text.split_at(text.floor_char_boundary(OUTPUT_BYTES / 2));
    format!("{start}{}", budget::cut_start(rest, OUTPUT_BYTES / 2))
}

fn commit_folder(start: &Path, command: &str) -> Option<String> {
    Some(start.join(shell::commit_folder(command)?))
        .filter(|path| path.is_absolute())
        .map(|path| path.to_string_lossy().into_owned())
}

impl SessionBuilder {
    pub fn new(id: impl Into<String>, detail: Detail) -> Self {
        let header = Header {
            id: id.into(),
            ..Header::default()
        };
        Self {
            header,
            turns: Vec::new(),
            detail,
            now: None,
            here: None,
            calls: FxHashMap::default(),
            prompts: FxHashMap::default(),
            awaits_commit: false,
        }
    }

    pub fn at(&mut self, time: Option<Timestamp>) {
        self.now = time.or(self.now);
        self.header.started = self.header.started.into_iter().chain(time).min();
        self.header.ended = self.header.ended.max(time);
    }

    pub fn in_folder(&mut self, cwd: Option<String>) {
        if let Some(cwd) = cwd.map(|cwd| super::transcript_files::path_of_uri(&cwd)) {
            self.header.cwd.get_or_insert_with(|| cwd.clone());
            self.here = Some(cwd);
        }
    }

    pub fn on_branch(&mut self, branch: Option<String>) {
        self.header.branch = branch.or(self.header.branch.take());
    }

    /// Begins a turn if the user typed any of `text`. `identity` is what copies of the record in other sessions share.
    pub fn prompt(&mut self, text: &str, identity: Option<&str>) {
        let Some(typed) = prompt::typed(text).map(str::trim) else {
            return;
        };
        let hash = text::short_hash(typed.as_bytes());
        let key = match identity {
            Some(identity) => format!("{identity} {hash}"),
            None => format!(
                "{} {hash} {}",
                self.header.id,
                self.prompts
                    .entry(hash)
                    .and_modify(|count| *count += 1)
                    .or_default()
            ),
        };
        let user = match self.detail {
            Detail::Outline if self.turns.iter().all(|turn| turn.user.is_empty()) => {
                title_of(typed)
            }
            Detail::Outline => budget::cut(typed, TITLE_BYTES).into_owned(),
            _ => budget::cut(typed, TEXT_BYTES).into_owned(),
        };
        self.turns.push(Turn {
            key: text::short_hash(key.as_bytes()),
            time: self.now,
            user,
            ..Turn::default()
        });
    }

    fn turn(&mut self) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn {
                time: self.now,
                ..Turn::default()
            });
        }
        self.turns.last_mut().expect("there is one now")
    }

    pub fn reply(&mut self, text: impl FnOnce() -> String) {
        let text = if self.detail > Detail::Outline {
            text()
        } else {
            return;
        };
        if !text.trim().is_empty() {
            let said = &mut self.turn().assistant;
            // The end is kept, as it says how things were left.
            *said = budget::cut_start(
                format!("{said}\n\n{}", text.trim()).trim_start(),
                TEXT_BYTES,
            )
            .into_owned();
        }
    }

    /// A call whose arguments are in one of `record`'s fields.
    pub fn call(
        &mut self,
        id: Option<String>,
        name: Option<String>,
        record: &Fields<'_>,
        keys: &[&str],
    ) {
        let name = name.unwrap_or_default();
        let arguments = Arguments::in_field(&name, record, keys, |arguments, _| arguments);
        self.call_with(id, name, arguments);
    }

    /// A second record of the same call is ignored.
    pub fn call_with(&mut self, id: Option<String>, name: String, arguments: Arguments) {
        if id.as_ref().is_some_and(|id| self.calls.contains_key(id)) {
            return;
        }
        let here = Path::new(self.here.as_deref().unwrap_or(""));
        let edits = arguments
            .paths
            .iter()
            .filter(|_| arguments.edits)
            .map(|path| here.join(path).to_string_lossy().into_owned())
            .collect();
        let commits = arguments
            .command
            .as_deref()
            .filter(|command| shell::makes_commits(command))
            .map(|_| Vec::new());
        self.awaits_commit |= commits.is_some();
        let start = here.join(arguments.workdir.unwrap_or_default());
        let folder = arguments
            .command
            .as_deref()
            .filter(|_| commits.is_some())
            .and_then(|command| commit_folder(&start, command));
        let command = arguments
            .command
            .filter(|_| self.detail > Detail::Outline || commits.is_some());
        let tool = ToolUse {
            name,
            time: self.now,
            command: command.map(|text| both_ends(&text)),
            edits,
            reads: if arguments.edits || self.detail == Detail::Outline {
                Vec::new()
            } else {
                arguments.paths
            },
            folder,
            commits,
            ..ToolUse::default()
        };
        self.turn().tools.push(tool);
        let place = (self.turns.len() - 1, self.turn().tools.len() - 1);
        self.calls.extend(id.map(|id| (id, place)));
    }

    /// Whether a tool's output is of any use now. It is most of a transcript, so readers pass over it unparsed.
    pub fn wants_output(&self) -> bool {
        self.detail == Detail::Full || self.awaits_commit
    }

    /// The result of the call with this id, or with none, of the first that has had no result.
    pub fn result(&mut self, id: Option<&str>, failed: bool, output: impl FnOnce() -> String) {
        let unanswered = || {
            Some((
                self.turns.len().checked_sub(1)?,
                self.turns
                    .last()?
                    .tools
                    .iter()
                    .position(|tool| tool.finished.is_none())?,
            ))
        };
        let Some((turn, at)) = id.map_or_else(unanswered, |id| self.calls.get(id).copied()) else {
            return;
        };
        let Some(tool) = self
            .turns
            .get_mut(turn)
            .and_then(|turn| turn.tools.get_mut(at))
        else {
            return;
        };
        (tool.failed, tool.finished) = (failed, self.now.or(Some(Timestamp(0))));
        let output = if self.detail == Detail::Full || tool.commits.is_some() {
            output()
        } else {
            return;
        };
        if let Some(commits) = &mut tool.commits {
            commits.extend(shell::reported_commits(&output).map(str::to_owned));
        }
        if self.detail == Detail::Full {
            tool.output = both_ends(&output);
        }
        self.awaits_commit = self.turns[turn]
            .tools
            .iter()
            .any(|tool| tool.commits.is_some() && tool.finished.is_none());
    }

    /// A commit that the host itself says the call with this id made.
    pub fn made(&mut self, id: &str, commit: String) {
        let tool = self
            .calls
            .get(id)
            .and_then(|&(turn, at)| self.turns.get_mut(turn)?.tools.get_mut(at));
        tool.into_iter()
            .for_each(|tool| tool.commits.get_or_insert_default().push(commit.clone()));
    }

    /// The host says where the call with this id started.
    pub fn ran_in(&mut self, id: &str, cwd: &str) {
        let tool = self
            .calls
            .get(id)
            .and_then(|&(turn, at)| self.turns.get_mut(turn)?.tools.get_mut(at));
        if let Some(tool) = tool.filter(|tool| tool.commits.is_some()) {
            tool.folder = tool
                .command
                .as_deref()
                .and_then(|command| commit_folder(cwd.as_ref(), command));
        }
    }

    pub fn knows_call(&self, id: &str) -> bool {
        self.calls.contains_key(id)
    }
}
