//! Copilot's chats in VS Code. A chat's file is either a snapshot, or a log of changes to one.

pub mod hook;
mod request;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::ReadRequest;
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_json_or_jsonl, is_jsonl};
use crate::hosts::common::{editor_storage, record_values, records};

const EDITORS: &[&str] = &["Code", "Code - Insiders", "VSCodium"];
const SERVERS: &[&str] = &[".vscode-server", ".vscode-remote", ".vscodium-server"];

// These are the values of a change's `kind`.
const INITIAL: u8 = 0;
const SET: u8 = 1;
const PUSH: u8 = 2;
const DELETE: u8 = 3;

/// Lists the chats, and the transcripts that Copilot's extension keeps beside them.
pub fn discover(env: &Env) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for user in user_folders(env) {
        let loose_chats = user.join("globalStorage/emptyWindowChatSessions");
        files.extend(transcript_files::find(&loose_chats, 0, is_json_or_jsonl));
        for workspace in transcript_files::children(&user.join("workspaceStorage")) {
            let chats = workspace.join("chatSessions");
            files.extend(transcript_files::find(&chats, 0, is_json_or_jsonl));
            let transcripts = workspace.join("GitHub.copilot-chat/transcripts");
            files.extend(transcript_files::find(&transcripts, 0, is_jsonl));
        }
    }
    files
}

fn user_folders(env: &Env) -> Vec<PathBuf> {
    let mut folders = editor_storage::server_user_folders(env, SERVERS);
    for editor in EDITORS {
        folders.extend(editor_storage::user_folders(env, editor));
    }
    folders
}

/// Whether a folder is a `chatSessions` or an `emptyWindowChatSessions`.
pub fn is_chat_folder(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with("chatsessions")
}

pub fn read(path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
    let mut session = request.new_session(transcript_files::stem(path));
    let workspace = path.ancestors().nth(2);
    session.set_folder(workspace.and_then(editor_storage::workspace_folder));
    let bad_records = if is_jsonl(transcript_files::name(path)) {
        read_change_log(&mut session, path)?
    } else {
        records::read_document(path, |chat| read_chat(&mut session, chat))?
    };
    request.deliver(session);
    Ok(bad_records)
}

fn read_change_log(session: &mut SessionBuilder, path: &Path) -> Result<u32> {
    let mut snapshot = Value::Null;
    let mut bad_changes = 0;
    let bad_lines = records::read_jsonl(path, |change| {
        if !apply(&mut snapshot, change) {
            bad_changes += 1;
        }
    })?;
    let json = snapshot.to_string();
    records::parse(json.as_bytes(), |chat| read_chat(session, chat));
    Ok(bad_lines + bad_changes)
}

/// Applies a change, and says whether it fitted the snapshot.
///
/// A change has the keys that lead to its target in `k`, and its value in `v`. A push first cuts
/// the list to the length `i`, if it has one.
fn apply(snapshot: &mut Value, change: &Fields<'_>) -> bool {
    let keys: Vec<Value> = change.get(&["k"]).unwrap_or_default();
    let Some(target) = keys.iter().try_fold(snapshot, child) else {
        return false;
    };
    let value: Value = change.get(&["v"]).unwrap_or_default();
    match change.get(&["kind"]) {
        Some(INITIAL | SET) => *target = value,
        Some(PUSH) => {
            let mut items = into_items(target.take());
            if let Some(length) = change.get(&["i"]) {
                items.truncate(length);
            }
            items.extend(into_items(value));
            *target = Value::Array(items);
        }
        Some(DELETE) => *target = Value::Null,
        _ => return false,
    }
    true
}

/// An object's field, which is created if it is missing, or a list's item.
fn child<'a>(parent: &'a mut Value, key: &Value) -> Option<&'a mut Value> {
    match key.as_str() {
        Some(name) if parent.is_object() || parent.is_null() => Some(&mut parent[name]),
        // Indexing any other value by name would panic.
        Some(_) => None,
        None => parent.get_mut(key.as_u64()? as usize),
    }
}

fn into_items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}

fn read_chat(session: &mut SessionBuilder, chat: &Fields<'_>) {
    session.set_id(chat.text(&["sessionId"]));
    session.header.title = chat.text(&["customTitle"]);
    session.set_time(record_values::time(chat, &["creationDate"]));
    for fields in chat.objects("requests") {
        request::read(session, &fields);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_change_is_applied() {
        let cases = [
            (r#"{"kind":0,"v":{"b":1}}"#, Some(r#"{"b":1}"#)),
            (r#"{"kind":1,"k":["a",0],"v":9}"#, Some(r#"{"a":[9,2]}"#)),
            (r#"{"kind":2,"k":["a"],"v":[3]}"#, Some(r#"{"a":[1,2,3]}"#)),
            (
                r#"{"kind":2,"k":["a"],"i":1,"v":[3]}"#,
                Some(r#"{"a":[1,3]}"#),
            ),
            (r#"{"kind":3,"k":["a"]}"#, Some(r#"{"a":null}"#)),
            (r#"{"kind":1,"k":["a",5],"v":9}"#, None),
            (r#"{"kind":1,"k":["a","b"],"v":9}"#, None),
            (r#"{"kind":7,"k":["a"]}"#, None),
        ];
        for (change, expected) in cases {
            let mut snapshot = serde_json::json!({"a": [1, 2]});
            let is_applied = apply(&mut snapshot, &Fields::parse(change).unwrap());
            assert_eq!(is_applied, expected.is_some(), "{change}");
            let unchanged = r#"{"a":[1,2]}"#;
            assert_eq!(snapshot.to_string(), expected.unwrap_or(unchanged));
        }
    }
}
