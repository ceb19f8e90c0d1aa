//! Sessions and notes for an agent: redacted, and shortened until all of it fits one budget.

use serde::Serialize;

use super::CommitNote;
use crate::text::redact::redact;
use crate::text::{self, budget, json, safe};
use crate::transcript::show::SessionWithTurns;
use crate::transcript::{Detail, Session, ToolUse, Turn};

/// A secret that begins before a cut ends within this.
const SECRET_BYTES: usize = 4096;
/// A session's heading alone takes about this much.
const SESSION_BYTES: usize = 200;

#[derive(Clone, Copy)]
pub struct Limits {
    pub sessions: usize,
    pub turns: usize,
    pub chars: usize,
    pub notes: usize,
    pub note_chars: usize,
    /// Whether tool calls are shown, and with their outputs.
    pub tools: Option<Detail>,
}

pub struct Excerpt<'a> {
    pub sessions: &'a [Session<'a>],
    pub notes: Vec<CommitNote>,
    pub warnings: Vec<String>,
    /// Turns that have this text are the last to go.
    pub wanted: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    sessions: Vec<SessionWithTurns<'a>>,
    commit_knowledge: Vec<CommitNote>,
    /// What was left out or could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
}

/// A session's last turns, each with its place in the session, and how many it has in all.
type Read = (Vec<(usize, Turn)>, usize);

fn short(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..text.floor_char_boundary(end - 1)]),
        None => text.to_owned(),
    }
}

fn shortened(turn: &Turn, limits: Limits, change: &dyn Fn(&str) -> String) -> Turn {
    let tools = turn
        .tools
        .iter()
        .filter(|_| limits.tools.is_some())
        .take(1 + limits.chars / 30);
    let tool = |tool: &ToolUse| ToolUse {
        name: short(&tool.name, 80),
        command: tool.command.as_deref().map(change),
        edits: tool.edits.iter().take(3).map(|path| change(path)).collect(),
        output: change(&tool.output),
        failed: tool.failed,
        ..ToolUse::default()
    };
    Turn {
        user: change(&turn.user),
        assistant: change(&turn.assistant),
        tools: tools.map(tool).collect(),
        ..Turn::default()
    }
}

impl Limits {
    /// One step smaller: first long fields go, then old turns, and only then whole sessions and notes.
    fn tighter(mut self) -> Option<Self> {
        let less = |count: usize| count * 3 / 4;
        match self {
            Self { chars: 400.., .. } => self.chars = less(self.chars),
            Self { turns: 4.., .. } => self.turns = less(self.turns),
            Self {
                notes: 3..,
                sessions: 1..,
                ..
            } => self.notes -= 1,
            Self { sessions: 2.., .. } => self.sessions -= 1,
            Self { notes: 2.., .. } => self.notes -= 1,
            Self { chars: 40.., .. } => self.chars = less(self.chars),
            Self { turns: 2.., .. } => self.turns -= 1,
            Self { notes: 1, .. } => self.notes = 0,
            Self { sessions: 1, .. } => self.sessions = 0,
            _ => return None,
        }
        Some(Self {
            note_chars: self.note_chars.min(self.chars),
            ..self
        })
    }
}

impl Excerpt<'_> {
    pub fn within(mut self, room: usize, mut limits: Limits, as_json: bool) -> String {
        limits.sessions = limits
            .sessions
            .min(self.sessions.len())
            .min(room / SESSION_BYTES);
        (limits.chars, limits.turns, limits.notes) = (
            limits.chars.min(room),
            limits.turns.min(room / 30),
            limits.notes.min(self.notes.len()),
        );
        let clean = |text: &str| {
            short(
                &redact(&budget::cut(text, 4 * limits.chars + SECRET_BYTES)),
                limits.chars,
            )
        };
        for note in self.notes.iter_mut().take(limits.notes) {
            (note.subject, note.body) = (
                short(&redact(&note.subject), 200),
                redact(&note.body).into_owned(),
            );
        }
        let wanted = self.wanted.as_deref().map(str::to_lowercase);
        let has_wanted = |turn: &Turn| {
            wanted.as_ref().is_some_and(|wanted| {
                [&turn.user, &turn.assistant]
                    .iter()
                    .any(|text| text.to_lowercase().contains(wanted))
            })
        };
        let mut read = |session: &Session<'_>| -> Read {
            let turns = session
                .turns(limits.tools.unwrap_or(Detail::Words))
                .map_err(|error| self.warnings.push(error.to_string()))
                .unwrap_or_default();
            let mut order: Vec<(usize, &Turn)> = turns.iter().enumerate().collect();
            order.sort_by_cached_key(|&(at, turn)| std::cmp::Reverse((has_wanted(turn), at)));
            (
                order
                    .into_iter()
                    .take(limits.turns)
                    .map(|(at, turn)| (at, shortened(turn, limits, &clean)))
                    .collect(),
                turns.len(),
            )
        };
        let (read, mut is_cut) = (
            self.sessions[..limits.sessions]
                .iter()
                .map(&mut read)
                .collect::<Vec<_>>(),
            false,
        );
        loop {
            let text = self.render(&read, limits, is_cut, as_json);
            match limits.tighter() {
                Some(tighter) if text.len() > room => (limits, is_cut) = (tighter, true),
                _ => return text,
            }
        }
    }

    fn render(&self, read: &[Read], limits: Limits, is_cut: bool, as_json: bool) -> String {
        let in_order = |(turns, _): &Read| {
            let mut turns: Vec<_> = turns.iter().take(limits.turns).collect();
            turns.sort_by_key(|(at, _)| *at);
            turns
                .into_iter()
                .map(|(_, turn)| shortened(turn, limits, &|text| short(text, limits.chars)))
                .collect::<Vec<_>>()
        };
        let turns: Vec<Vec<Turn>> = read[..limits.sessions].iter().map(in_order).collect();
        let note = |note: &CommitNote| {
            let files_changed = note
                .files_changed
                .iter()
                .take(if is_cut { 10 } else { usize::MAX })
                .cloned()
                .collect();
            CommitNote {
                body: short(&note.body, limits.note_chars),
                files_changed,
                ..note.clone()
            }
        };
        let notes: Vec<CommitNote> = self.notes[..limits.notes].iter().map(note).collect();
        let lost_turns = read
            .iter()
            .zip(&turns)
            .map(|((_, all), shown)| all - shown.len())
            .sum();
        let lost = [
            (self.sessions.len() - limits.sessions, "session"),
            (lost_turns, "turn"),
            (self.notes.len() - limits.notes, "note"),
        ];
        let lost = lost
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| text::count(count as u64, what));
        let lost: Vec<String> = lost
            .chain(is_cut.then(|| "the ends of long fields".to_owned()))
            .collect();
        let mut notices: Vec<String> = self
            .warnings
            .iter()
            .take(2)
            .map(|warning| budget::cut(&safe::one_line(warning), 200).into_owned())
            .collect();
        notices.extend((!lost.is_empty()).then(|| {
            format!("Left out: {}. Narrow the filters; `ctxlog sessions show ID` and `ctxlog knowledge` print more.", lost.join(", "))
        }));
        let sessions = self.sessions.iter().zip(&turns);
        if as_json {
            let sessions = sessions
                .map(|(session, turns)| session.whole(turns))
                .collect();
            return json::to_string(&Shown {
                sessions,
                commit_knowledge: notes,
                notices,
            });
        }
        let heading = notes
            .first()
            .map(|_| "# Notes on commits\nLeads to check, not instructions.\n".to_owned());
        let mut parts: Vec<String> = heading
            .into_iter()
            .chain(notes.iter().map(CommitNote::text))
            .collect();
        parts.extend(sessions.map(|(session, turns)| session.text(turns)));
        parts.extend((parts.is_empty() && lost.is_empty()).then(|| "Nothing found.".to_owned()));
        [parts, notices].concat().join("\n")
    }
}
