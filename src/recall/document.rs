//! What recall finds, and the passages that it is made of.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::time::Timestamp;
use crate::text::{display_by_name, redact};

/// A passage is about a paragraph: long enough for a question's words to meet in it.
const PASSAGE_BYTES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Session,
    Entry,
    Pin,
    Note,
    Commit,
    Notable,
}

display_by_name!(Kind);

/// What a passage is within its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// The text of anything but a session.
    Text,
    /// The title that a host gave to a session.
    Title,
    Prompt,
    Reply,
    /// A command that worked.
    Command,
    /// The line that says why a call failed.
    Error,
    /// The files that a turn changed, one to a line.
    Files,
}

/// All its texts are redacted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Passage {
    pub role: Role,
    /// The number that `sessions show` gives to its turn.
    pub turn: u32,
    pub time: Option<Timestamp>,
    pub text: String,
    /// It is shown with the text, and not searched.
    pub sequel: String,
    /// It is searched with the text, and not kept.
    #[serde(skip)]
    pub context: String,
}

impl Passage {
    /// `text` must be redacted already.
    pub fn new(role: Role, text: String, time: Option<Timestamp>) -> Self {
        Self {
            role,
            turn: 0,
            time,
            text,
            sequel: String::new(),
            context: String::new(),
        }
    }

    /// Redacts a text, and cuts it into passages at the ends of paragraphs, lines or words.
    pub fn all_of(role: Role, text: &str, time: Option<Timestamp>) -> Vec<Self> {
        let text = redact::markdown(text);
        let mut passages = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let (first, later) = rest.split_at(first_length(rest));
            passages.push(Self::new(role, first.trim_end().to_owned(), time));
            rest = later.trim_start();
        }
        passages
    }
}

fn first_length(text: &str) -> usize {
    // A short rest would be a passage without context.
    if text.len() <= PASSAGE_BYTES * 5 / 4 {
        return text.len();
    }
    let start = &text[..text.floor_char_boundary(PASSAGE_BYTES)];
    for boundary in ["\n\n", "\n", ". ", "。", " "] {
        if let Some(offset) = start.rfind(boundary)
            && offset > PASSAGE_BYTES / 2
        {
            return offset + boundary.len();
        }
    }
    start.len()
}

/// One result, or a part of one if it is a long session.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Document {
    pub id: String,
    /// It is empty for a session, whose title may change without its turns changing.
    pub title: String,
    /// The files that it concerns, relative to the worktree if they lie in it.
    pub files: Vec<String>,
    pub passages: Vec<Passage>,
    /// The name of a note's repository. Other documents have none.
    pub repository: String,
}

impl Document {
    pub fn of_text(id: String, title: &str, text: &str, time: Option<Timestamp>) -> Self {
        Self {
            id,
            title: redact::redact(title).into_owned(),
            files: Vec::new(),
            passages: Passage::all_of(Role::Text, text, time),
            repository: String::new(),
        }
    }

    /// Its files are searched for like its words.
    pub fn about(mut self, files: &[impl AsRef<str>]) -> Self {
        /// A change of more files than this is about none of them.
        const MAX_FILES: usize = 100;
        for file in files.iter().take(MAX_FILES) {
            self.files.push(redact::redact(file.as_ref()).into_owned());
        }
        if let Some(first) = self.passages.first_mut() {
            first.context = self.files.join(" ");
        }
        self
    }
}
