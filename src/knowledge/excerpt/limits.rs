//! How much of each session and commit note an excerpt shows, and what it gives up first.

use crate::transcript::{Detail, ToolUse, Turn};

// Fields, turns and notes are first brought down to these amounts, at which each is still of use.
// They go lower only when a single session is left.
const AMPLE_CHARS: usize = 400;
const AMPLE_TURNS: usize = 4;
const AMPLE_NOTES: usize = 3;
/// A field that is shorter than this is not cut further.
const MIN_CHARS: usize = 40;

/// A turn shows one more tool call for each so many characters that a field may have.
const CHARS_PER_TOOL: usize = 30;
const MAX_TOOL_NAME_CHARS: usize = 80;
const MAX_EDITS_PER_TOOL: usize = 3;

#[derive(Clone, Copy)]
pub struct Limits {
    pub sessions: usize,
    /// The turns of each session.
    pub turns: usize,
    /// The characters of each prompt, reply, command, path and output.
    pub chars: usize,
    pub notes: usize,
    /// The characters of each note's body.
    pub note_chars: usize,
    /// `None` leaves tool calls out, and [`Detail::Full`] shows them with their outputs.
    pub tools: Option<Detail>,
}

impl Limits {
    /// The limits one step smaller, or `None` if nothing is left to give up.
    ///
    /// The ends of long fields go first, then old turns, and only then whole notes and sessions.
    pub(super) fn tighter(mut self) -> Option<Self> {
        if self.chars >= AMPLE_CHARS {
            self.chars = three_quarters(self.chars);
        } else if self.turns >= AMPLE_TURNS {
            self.turns = three_quarters(self.turns);
        } else if self.notes >= AMPLE_NOTES && self.sessions > 0 {
            self.notes -= 1;
        } else if self.sessions > 1 {
            self.sessions -= 1;
        } else if self.notes > 1 {
            self.notes -= 1;
        } else if self.chars >= MIN_CHARS {
            self.chars = three_quarters(self.chars);
        } else if self.turns > 1 {
            self.turns -= 1;
        } else if self.notes == 1 {
            self.notes = 0;
        } else if self.sessions == 1 {
            self.sessions = 0;
        } else {
            return None;
        }
        self.note_chars = self.note_chars.min(self.chars);
        Some(self)
    }

    /// A copy of a turn with only what is shown of it. `cut` brings a field down to a length.
    pub(super) fn shorten(self, turn: &Turn, cut: fn(&str, usize) -> String) -> Turn {
        let max_tools = match self.tools {
            Some(_) => 1 + self.chars / CHARS_PER_TOOL,
            None => 0,
        };
        let tools = turn.tools.iter().take(max_tools);
        Turn {
            user: cut(&turn.user, self.chars),
            assistant: cut(&turn.assistant, self.chars),
            tools: tools.map(|tool| self.shorten_tool(tool, cut)).collect(),
            ..Turn::default()
        }
    }

    fn shorten_tool(self, tool: &ToolUse, cut: fn(&str, usize) -> String) -> ToolUse {
        let command = tool.command.as_deref();
        let edits = tool.edits.iter().take(MAX_EDITS_PER_TOOL);
        ToolUse {
            name: cut_chars(&tool.name, MAX_TOOL_NAME_CHARS),
            command: command.map(|command| cut(command, self.chars)),
            edits: edits.map(|path| cut(path, self.chars)).collect(),
            output: cut(&tool.output, self.chars),
            subject: tool.subject.as_deref().map(|text| cut(text, self.chars)),
            reads: tool
                .reads
                .iter()
                .take(MAX_EDITS_PER_TOOL)
                .map(|path| cut(path, self.chars))
                .collect(),
            answer: tool.answer.as_deref().map(|text| cut(text, self.chars)),
            error: tool.error.as_deref().map(|text| cut(text, self.chars)),
            failed: tool.failed,
            words_before: tool.words_before,
            by_subagent: tool.by_subagent,
            ..ToolUse::default()
        }
    }
}

fn three_quarters(count: usize) -> usize {
    count * 3 / 4
}

/// Cuts a text to `max` characters, the last of which marks the cut. The tools' arguments count
/// characters, where the rest of ctxlog counts bytes.
pub fn cut_chars(text: &str, max: usize) -> String {
    if text.chars().nth(max).is_none() {
        return text.to_owned();
    }
    let start: String = text.chars().take(max.saturating_sub(1)).collect();
    start + "…"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_counts_characters() {
        let cases = [("été", 3, "été"), ("étés", 3, "ét…"), ("ab", 1, "…")];
        for (text, max, expected) in cases {
            assert_eq!(cut_chars(text, max), expected);
        }
    }

    #[test]
    fn each_step_gives_up_what_matters_least() {
        // Each array has the characters, turns, notes and sessions.
        let cases = [
            ([400, 8, 5, 3], Some([300, 8, 5, 3])),
            ([300, 8, 5, 3], Some([300, 6, 5, 3])),
            ([300, 3, 3, 3], Some([300, 3, 2, 3])),
            ([300, 3, 2, 3], Some([300, 3, 2, 2])),
            ([300, 3, 2, 1], Some([300, 3, 1, 1])),
            ([300, 3, 1, 1], Some([225, 3, 1, 1])),
            ([39, 3, 1, 1], Some([39, 2, 1, 1])),
            ([39, 1, 1, 1], Some([39, 1, 0, 1])),
            ([39, 1, 0, 1], Some([39, 1, 0, 0])),
            ([39, 1, 0, 0], None),
        ];
        for (before, expected) in cases {
            let [chars, turns, notes, sessions] = before;
            let limits = Limits {
                sessions,
                turns,
                chars,
                notes,
                note_chars: chars,
                tools: None,
            };
            let after = limits
                .tighter()
                .map(|after| [after.chars, after.turns, after.notes, after.sessions]);
            assert_eq!(after, expected, "{before:?}");
        }
    }
}
