//! Cursor's transcripts: its agent's files here, and the editor's database in `editor`.
//!
//! One session may be in both. The files have neither times nor the session's folder, only a slug
//! of it in their path.

mod editor;
mod prompt;

use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_jsonl};
use crate::hosts::common::{record_values, records};
use crate::text::time::Timestamp;

pub static SOURCE: SourceSpec = SourceSpec {
    key_of_path: |path| Some(slug_of_path(path)),
    is_same_key: is_same_slug,
    key_is_for_name: is_slug_of_name,
    ..SourceSpec::new("cursor", &Cursor)
};

const TRANSCRIPTS_DIR: &str = "agent-transcripts";
/// A subagent's file lies in `SESSION/subagents`, and one more level is allowed for.
const MAX_DEPTH: usize = 3;
/// Cursor leaves this where it has taken something out of a reply.
const REDACTION_MARK: &str = "[REDACTED]";

fn slug_of_path(path: &str) -> String {
    words(path).collect::<Vec<_>>().join("-")
}

/// Only the words are compared, so that it does not matter what Cursor makes of the punctuation.
fn is_same_slug(a: &str, b: &str) -> bool {
    words(a).eq(words(b))
}

fn is_slug_of_name(slug: &str, name: &str) -> bool {
    let before_name = slug.strip_suffix(name);
    before_name.is_some_and(|before| before.ends_with('-'))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

struct Cursor;

impl Reader for Cursor {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let mut files = editor::discover(env);
        if let Some(data_dir) = data_dir(env) {
            for project in transcript_files::children(&data_dir.join("projects")) {
                let folder = project.join(TRANSCRIPTS_DIR);
                files.extend(transcript_files::find(&folder, MAX_DEPTH, is_transcript));
            }
        }
        files
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let name = transcript_files::name(path);
        if name == editor::DATABASE {
            return editor::read(path, request);
        }
        let mut session = request.new_session(transcript_files::stem(path));
        session.header.folder_key = transcript_files::name_above(path, TRANSCRIPTS_DIR);
        session.header.parent = transcript_files::name_above(path, "subagents");
        // The records have no times, so the file's own stands in for all of them.
        let modified = path.metadata().and_then(|file| file.modified());
        session.set_time(modified.ok().map(Timestamp::from));

        let bad_records = if is_jsonl(name) {
            records::read_jsonl(path, |record| read_record(&mut session, record))?
        } else {
            read_plain_text(&mut session, path)?
        };
        request.deliver(session);
        Ok(bad_records)
    }

    /// Cursor's command line keeps each chat in `chats/PROJECT/CHAT/store.db`.
    fn unreadable(&self, env: &Env) -> Vec<PathBuf> {
        let Some(data_dir) = data_dir(env) else {
            return Vec::new();
        };
        transcript_files::find(&data_dir.join("chats"), 2, |name| name == "store.db")
    }
}

fn data_dir(env: &Env) -> Option<PathBuf> {
    match env.var_os("CURSOR_CONFIG_DIR") {
        Some(dir) => Some(PathBuf::from(dir)),
        None => Some(env.home().ok()?.join(".cursor")),
    }
}

fn is_transcript(name: &str) -> bool {
    is_jsonl(name) || name.ends_with(".txt")
}

fn read_record(session: &mut SessionBuilder, record: &Fields<'_>) {
    let message = record.object(&["message"]);
    if record.is("role", "user") {
        let text = record_values::text(&message, "content");
        session.add_prompt(prompt::typed(&text), None);
    } else if record.is("role", "assistant") {
        read_reply(session, &message);
    }
}

fn read_reply(session: &mut SessionBuilder, message: &Fields<'_>) {
    if let Some(text) = message.text(&["content"]) {
        session.add_reply(|| text.replace(REDACTION_MARK, ""));
    }
    for block in message.objects("content") {
        if block.is("type", "tool_use") {
            session.add_call(None, block.text(&["name"]), &block, &["input"]);
        } else if !block.is("type", "thinking") {
            session.add_reply(|| record_values::text(&block, "text").replace(REDACTION_MARK, ""));
        }
    }
}

enum PlainMessage {
    User(String),
    Assistant(String),
}

/// Reads the older form, in which a line `user:` or `assistant:` begins each message.
fn read_plain_text(session: &mut SessionBuilder, path: &Path) -> Result<u32> {
    let mut messages = Vec::new();
    let mut input = records::open(path)?;
    let bad_lines = records::read_lines(&mut input, |line| add_plain_line(&mut messages, line));
    for message in messages {
        match message {
            PlainMessage::User(text) => session.add_prompt(prompt::typed(&text), None),
            PlainMessage::Assistant(text) => session.add_reply(|| text),
        }
    }
    Ok(bad_lines)
}

/// Says whether the line belongs to a message, which one before the first heading does not.
fn add_plain_line(messages: &mut Vec<PlainMessage>, line: &[u8]) -> bool {
    match line {
        b"user:" => messages.push(PlainMessage::User(String::new())),
        b"assistant:" => messages.push(PlainMessage::Assistant(String::new())),
        _ => {
            let Some(message) = messages.last_mut() else {
                return false;
            };
            let (PlainMessage::User(text) | PlainMessage::Assistant(text)) = message;
            text.push_str(&String::from_utf8_lossy(line));
            text.push('\n');
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_stands_for_the_path_with_the_same_words() {
        let cases = [
            ("home-dev-my-app", "/home/dev/my_app", true),
            ("-home-dev--app", "/home/dev/.app", true),
            ("c-src-app", r"c:\src\app", true),
            ("home-dev-app", "/home/dev/app/web", false),
            ("home-dev-app", "/home/dev/App", false),
        ];
        for (slug, path, expected) in cases {
            let is_same = is_same_slug(slug, &slug_of_path(path));
            assert_eq!(is_same, expected, "{slug} {path}");
        }
    }

    #[test]
    fn a_slug_ends_with_its_folder_s_whole_name() {
        let cases = [
            ("my-app", true),
            ("app", true),
            ("pp", false),
            ("dev", false),
        ];
        for (name, expected) in cases {
            assert_eq!(is_slug_of_name("home-dev-my-app", name), expected, "{name}");
        }
    }
}
