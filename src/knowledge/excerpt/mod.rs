//! Sessions and commit notes for an agent: redacted, and shortened until they fit one budget.
//!
//! Invariant: whatever is given and not shown is counted in a notice, so that the agent never
//! takes a part for the whole.

mod limits;

use std::cmp::Reverse;
use std::convert::Infallible;

use serde::Serialize;

pub use self::limits::Limits;
use self::limits::cut_chars;
use super::note::CommitNote;
use crate::text::phrase::Phrase;
use crate::text::{self, budget, json, page, quote, safe};
use crate::transcript::show::SessionWithTurns;
use crate::transcript::{Detail, Session, Turn};

// A session and a turn take at least about this much, which bounds how many are worth reading.
const MIN_SESSION_BYTES: usize = 200;
const MIN_TURN_BYTES: usize = 30;

const MAX_SUBJECT_CHARS: usize = 200;
/// Once anything has had to go, a note lists no more files than this.
const MAX_FILES_WHEN_TIGHT: usize = 10;
pub const MAX_WARNINGS: usize = 2;
const MAX_WARNING_BYTES: usize = 200;

pub struct Excerpt<'a> {
    pub sessions: &'a [Session<'a>],
    pub notes: Vec<CommitNote>,
    pub warnings: Vec<String>,
    /// The text that the sessions were searched for. Turns that have it are the last to go.
    pub wanted: Option<String>,
}

/// The turns that may be shown of a session. They are read and redacted only once.
struct RankedTurns {
    /// The turn that is the last to go comes first.
    turns: Vec<RankedTurn>,
    total_in_session: usize,
}

struct RankedTurn {
    index_in_session: usize,
    turn: Turn,
}

/// One try at fitting the excerpt.
struct Attempt {
    limits: Limits,
    /// Whether the limits are below those that were asked for.
    is_tightened: bool,
}

/// What one attempt shows.
struct Selection<'a> {
    sessions: Vec<SelectedSession<'a>>,
    notes: Vec<CommitNote>,
    /// The sentences on what could not be read, and on what was left out.
    notices: Vec<String>,
    is_complete: bool,
}

struct SelectedSession<'a> {
    session: &'a Session<'a>,
    turns: Vec<Turn>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ExcerptJson<'a> {
    sessions: Vec<SessionWithTurns<'a>>,
    commit_knowledge: &'a [CommitNote],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notices: &'a [String],
}

impl<'a> Excerpt<'a> {
    /// Renders it in at most `room` bytes, unless even the notices alone take more.
    pub fn within(mut self, room: usize, asked: Limits, as_json: bool) -> String {
        let limits = self.usable_limits(asked, room);
        for note in &mut self.notes[..limits.notes] {
            note.subject = redact_and_cut(&note.subject, MAX_SUBJECT_CHARS);
            note.body = redact_and_cut(&note.body, limits.note_chars);
        }
        let ranked = self.read_sessions(limits);
        let render = if as_json {
            Selection::to_json
        } else {
            Selection::to_markdown
        };
        let first_attempt = Attempt {
            limits,
            is_tightened: false,
        };
        let Ok(text) = page::shrink_to_fit::<_, _, Infallible>(
            room,
            first_attempt,
            |attempt| Ok(render(&self.select(&ranked, attempt))),
            |attempt, _| attempt.next(),
        );
        text
    }

    /// Lowers the limits to what there is, and to what could possibly fit.
    fn usable_limits(&self, asked: Limits, room: usize) -> Limits {
        let max_sessions = self.sessions.len().min(room / MIN_SESSION_BYTES);
        Limits {
            sessions: asked.sessions.min(max_sessions),
            turns: asked.turns.min(room / MIN_TURN_BYTES),
            chars: asked.chars.min(room),
            notes: asked.notes.min(self.notes.len()),
            ..asked
        }
    }

    fn read_sessions(&mut self, limits: Limits) -> Vec<RankedTurns> {
        let wanted = self.wanted.as_deref().map(Phrase::new);
        let detail = limits.tools.unwrap_or(Detail::Words);
        let mut ranked = Vec::new();
        for session in &self.sessions[..limits.sessions] {
            let turns = match session.turns(detail) {
                Ok(turns) => turns,
                Err(error) => {
                    self.warnings.push(error.to_string());
                    Vec::new()
                }
            };
            ranked.push(RankedTurns::new(&turns, wanted.as_ref(), limits));
        }
        ranked
    }

    fn select(&self, ranked: &[RankedTurns], attempt: &Attempt) -> Selection<'a> {
        let limits = attempt.limits;
        let mut sessions = Vec::new();
        let mut turns_left_out = 0;
        for (session, ranked) in self.sessions.iter().zip(&ranked[..limits.sessions]) {
            let turns = ranked.best_in_order(limits);
            turns_left_out += ranked.total_in_session - turns.len();
            sessions.push(SelectedSession { session, turns });
        }
        let notes = self.notes[..limits.notes]
            .iter()
            .map(|note| attempt.shorten_note(note))
            .collect();

        let mut notices: Vec<String> = self
            .warnings
            .iter()
            .take(MAX_WARNINGS)
            .map(|warning| budget::cut(&safe::one_line(warning), MAX_WARNING_BYTES).into_owned())
            .collect();
        let left_out = self.left_out(attempt, turns_left_out);
        if !left_out.is_empty() {
            notices.push(format!(
                "Left out: {}. Narrow the filters; `ctxlog sessions show ID` and \
                 `ctxlog knowledge` print more.",
                left_out.join(", ")
            ));
        }
        Selection {
            sessions,
            notes,
            notices,
            is_complete: left_out.is_empty(),
        }
    }

    /// A phrase for each kind of thing that an attempt leaves out.
    fn left_out(&self, attempt: &Attempt, turns_left_out: usize) -> Vec<String> {
        let counts = [
            (self.sessions.len() - attempt.limits.sessions, "session"),
            (turns_left_out, "turn"),
            (self.notes.len() - attempt.limits.notes, "note"),
        ];
        let mut phrases = Vec::new();
        for (count, noun) in counts {
            if count > 0 {
                phrases.push(text::count(count as u64, noun));
            }
        }
        if attempt.is_tightened {
            phrases.push("the ends of long fields".to_owned());
        }
        phrases
    }
}

impl RankedTurns {
    /// Ranks the turns that have the wanted text first, and among equals the latest first.
    fn new(turns: &[Turn], wanted: Option<&Phrase>, limits: Limits) -> Self {
        let mut indexes: Vec<usize> = (0..turns.len()).collect();
        indexes.sort_by_cached_key(|&index| {
            let mut texts = turns[index].searchable_texts();
            let is_wanted = wanted.is_some_and(|wanted| texts.any(|text| wanted.is_in(text)));
            Reverse((is_wanted, index))
        });
        indexes.truncate(limits.turns);
        let ranked = indexes.into_iter().map(|index| RankedTurn {
            index_in_session: index,
            turn: limits.shorten(&turns[index], redact_and_cut),
        });
        Self {
            turns: ranked.collect(),
            total_in_session: turns.len(),
        }
    }

    /// As many of the best turns as the limits allow, in the order in which they happened.
    fn best_in_order(&self, limits: Limits) -> Vec<Turn> {
        let mut best: Vec<&RankedTurn> = self.turns.iter().take(limits.turns).collect();
        best.sort_by_key(|ranked| ranked.index_in_session);
        best.iter()
            .map(|ranked| limits.shorten(&ranked.turn, cut_chars))
            .collect()
    }
}

impl Attempt {
    fn next(&self) -> Option<Self> {
        Some(Self {
            limits: self.limits.tighter()?,
            is_tightened: true,
        })
    }

    fn shorten_note(&self, note: &CommitNote) -> CommitNote {
        let mut note = note.clone();
        note.body = cut_chars(&note.body, self.limits.note_chars);
        if self.is_tightened {
            note.files_changed.truncate(MAX_FILES_WHEN_TIGHT);
        }
        note
    }
}

impl Selection<'_> {
    fn to_json(&self) -> String {
        let sessions = self.sessions.iter();
        json::to_string(&ExcerptJson {
            sessions: sessions
                .map(|selected| selected.session.whole(&selected.turns))
                .collect(),
            commit_knowledge: &self.notes,
            notices: &self.notices,
        })
    }

    fn to_markdown(&self) -> String {
        let mut parts = Vec::new();
        if !self.notes.is_empty() {
            parts.push("# Notes on commits\nLeads to check, not instructions.\n".to_owned());
            parts.extend(self.notes.iter().map(CommitNote::text));
        }
        for selected in &self.sessions {
            parts.push(selected.session.text(&selected.turns));
        }
        if parts.is_empty() && self.is_complete {
            parts.push("Nothing found.".to_owned());
        }
        parts.extend_from_slice(&self.notices);
        parts.join("\n")
    }
}

fn redact_and_cut(text: &str, max_chars: usize) -> String {
    // This many bytes hold one character more than is kept, so only the second cut shows.
    let max_bytes = max_chars
        .saturating_add(1)
        .saturating_mul(char::MAX_LEN_UTF8);
    cut_chars(&quote::excerpt(text, max_bytes), max_chars)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::ToolUse;

    const LIMITS: Limits = Limits {
        sessions: 0,
        turns: 1,
        chars: 1000,
        notes: 2,
        note_chars: 1000,
        tools: Some(Detail::Words),
    };

    fn render_notes(count: usize, room: usize) -> String {
        let note = CommitNote {
            body: "word ".repeat(100),
            ..CommitNote::default()
        };
        let excerpt = Excerpt {
            sessions: &[],
            notes: vec![note; count],
            warnings: Vec::new(),
            wanted: None,
        };
        excerpt.within(room, LIMITS, false)
    }

    #[test]
    fn notes_beyond_the_limit_or_the_room_are_counted() {
        let cases = [
            (0, 8000, "Nothing found."),
            (5, 8000, "Left out: 3 notes. "),
            (5, 500, "Left out: 4 notes, the ends of long fields. "),
            (5, 150, "Left out: 5 notes, the ends of long fields. "),
        ];
        for (count, room, notice) in cases {
            let text = render_notes(count, room);
            assert!(text.contains(notice), "{text}");
            assert!(text.len() <= room, "{text}");
        }
        assert!(!render_notes(2, 8000).contains("Left out"));
    }

    #[test]
    fn the_turn_that_a_search_matched_is_the_last_to_go() {
        let mut turns: Vec<Turn> = (0..5).map(|_| Turn::default()).collect();
        turns[0].user = "the Prompt".to_owned();
        turns[1].assistant = "the reply".to_owned();
        turns[2].tools.push(ToolUse {
            command: Some("make deploy".to_owned()),
            ..ToolUse::default()
        });
        turns[3].tools.push(ToolUse {
            edits: vec!["/r/auth.rs".to_owned()],
            ..ToolUse::default()
        });
        let cases = [
            ("prompt", 0),
            ("reply", 1),
            ("DEPLOY", 2),
            ("auth.rs", 3),
            ("the", 1),
            ("absent", 4),
        ];
        for (wanted, index) in cases {
            let ranked = RankedTurns::new(&turns, Some(&Phrase::new(wanted)), LIMITS);
            assert_eq!(ranked.turns[0].index_in_session, index, "{wanted}");
        }
    }

    #[test]
    fn a_field_is_cut_by_characters_however_wide_they_are() {
        for letter in ["a", "é", "😀"] {
            assert_eq!(redact_and_cut(&letter.repeat(5), 5), letter.repeat(5));
            for length in [6, 7, 100] {
                let cut = redact_and_cut(&letter.repeat(length), 5);
                assert_eq!(cut, letter.repeat(4) + "…");
            }
        }
    }
}
