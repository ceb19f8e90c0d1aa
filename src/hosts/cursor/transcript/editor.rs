//! The chats in the database of Cursor's editor.
//!
//! Cursor calls a chat a composer, and a message a bubble. A chat's row lists its messages, each
//! of which has a row of its own. Older versions kept the messages in the chat's row.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::prompt;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::database::Database;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::ReadRequest;
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::{editor_storage, record_values, records, transcript_files};
use crate::text::time::Timestamp;

pub const DATABASE: &str = "state.vscdb";

const CHAT_KEY_PREFIX: &str = "composerData:";
/// `;` is the character after `:`. A range uses the index, which `LIKE` would not.
const SELECT_CHATS: &str =
    "SELECT key, value FROM cursorDiskKV WHERE key >= 'composerData:' AND key < 'composerData;'";
/// The `type` of a message that the user sent.
const USER_MESSAGE: i32 = 1;
const ERROR_KEYS: &[&str] = &["modelVisibleErrorMessage", "clientVisibleErrorMessage"];

/// The URI of each chat's folder, by the chat's id.
type ChatFolders = HashMap<String, String>;

/// A message as its chat lists it.
struct MessageHeader {
    id: String,
    time: Option<Timestamp>,
}

pub fn discover(env: &Env) -> Vec<PathBuf> {
    editor_storage::user_folders(env, "Cursor")
        .iter()
        .map(|user| user.join(format!("globalStorage/{DATABASE}")))
        .filter(|file| file.is_file())
        .collect()
}

pub fn read(path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
    let database = Database::open(path)?;
    let user_folder = path.ancestors().nth(2).unwrap_or(path);
    let folders = chat_folders(&database, &user_folder.join("workspaceStorage"))?;
    let mut bad_records = 0;
    database.query(SELECT_CHATS, &[], |row| {
        let key = row.text("key").unwrap_or_default();
        if let Some(id) = key.strip_prefix(CHAT_KEY_PREFIX)
            && request.wants(id)
            && let Some(json) = row.bytes("value")
        {
            let mut session = request.new_session(id);
            bad_records += read_chat(&database, &mut session, json, &folders)?;
            request.deliver(session);
        }
        Ok(())
    })?;
    Ok(bad_records)
}

/// Finds the folders of chats, for the versions that do not keep the folder with the chat.
fn chat_folders(database: &Database, storage: &Path) -> Result<ChatFolders> {
    let mut folders = ChatFolders::new();
    for workspace in transcript_files::children(storage) {
        let Some(folder) = editor_storage::workspace_folder(&workspace) else {
            continue;
        };
        let mut ids = Vec::new();
        let sql = "SELECT composerId FROM composerHeaders WHERE workspaceId = ?";
        database.query(sql, &[transcript_files::name(&workspace)], |row| {
            if let Some(id) = row.text("composerId") {
                ids.push(id);
            }
            Ok(())
        })?;
        // A workspace need not have a database of its own, and a bad one costs only its folder.
        let _ = add_workspace_chats(&workspace, &mut ids);
        for id in ids {
            folders.insert(id, folder.clone());
        }
    }
    Ok(folders)
}

/// Adds the ids of the chats that a workspace's own database lists.
fn add_workspace_chats(workspace: &Path, ids: &mut Vec<String>) -> Result<()> {
    let database = Database::open(&workspace.join(DATABASE))?;
    let sql = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'";
    database.query(sql, &[], |row| {
        records::parse(row.bytes("value").unwrap_or_default(), |data| {
            let chats = data.objects("allComposers");
            ids.extend(chats.iter().filter_map(|chat| chat.text(&["composerId"])));
            let selected: Vec<String> = data.get(&["selectedComposerIds"]).unwrap_or_default();
            ids.extend(selected);
        });
        Ok(())
    })
}

/// Reads a chat and its messages, and returns how many of their rows were bad.
fn read_chat(
    database: &Database,
    session: &mut SessionBuilder,
    json: &[u8],
    folders: &ChatFolders,
) -> Result<u32> {
    let mut bad_records = 0;
    let mut headers = Vec::new();
    if !records::parse(json, |chat| headers = read_chat_row(session, chat, folders)) {
        bad_records += 1;
    }

    let chat_id = session.header.id.clone();
    let sql = "SELECT 1 FROM composerHeaders WHERE composerId = ? AND isSubagent";
    database.query(sql, &[&chat_id], |_| {
        session.header.parent.get_or_insert_default();
        Ok(())
    })?;

    for header in headers {
        session.set_time(header.time);
        let key = format!("bubbleId:{chat_id}:{}", header.id);
        let sql = "SELECT value FROM cursorDiskKV WHERE key = ?";
        database.query(sql, &[&key], |row| {
            if let Some(json) = row.bytes("value")
                && !records::parse(json, |message| read_message(session, message))
            {
                bad_records += 1;
            }
            Ok(())
        })?;
    }
    date_untimed_calls(session);
    Ok(bad_records)
}

/// Reads what a chat's own row has, and returns the messages that are in other rows.
fn read_chat_row(
    session: &mut SessionBuilder,
    chat: &Fields<'_>,
    folders: &ChatFolders,
) -> Vec<MessageHeader> {
    session.header.title = chat.text(&["name"]);
    session.header.parent = chat.object(&["subagentInfo"]).text(&["parentComposerId"]);
    session.set_time(record_values::time(chat, &["createdAt"]));
    let uri = chat.object(&["workspaceIdentifier"]).object(&["uri"]);
    let folder = editor_storage::path_of(&uri).or_else(|| folders.get(&session.header.id).cloned());
    session.set_folder(folder);

    let headers: Vec<MessageHeader> = chat
        .objects("fullConversationHeadersOnly")
        .iter()
        .filter_map(message_header)
        .collect();
    if headers.is_empty() {
        for message in chat.objects("conversation") {
            read_message(session, &message);
        }
    }
    let last_change = record_values::time(chat, &["lastUpdatedAt"]);
    session.header.ended = session.header.ended.max(last_change);
    headers
}

fn message_header(header: &Fields<'_>) -> Option<MessageHeader> {
    Some(MessageHeader {
        id: header.text(&["bubbleId"])?,
        time: record_values::time(header, &["createdAt"]),
    })
}

fn read_message(session: &mut SessionBuilder, message: &Fields<'_>) {
    session.set_time(message_time(message));
    if message.get(&["type"]) == Some(USER_MESSAGE) {
        // Cursor marks what it has sent in the user's name, such as the end of a background task.
        if !record_values::is_true(message, "isSimulatedMsg") {
            let text = record_values::text(message, "text");
            session.add_prompt(prompt::typed(&text), None);
        }
        return;
    }
    session.add_reply(|| record_values::text(message, "text"));
    let call = message.object(&["toolFormerData"]);
    if let Some(name) = call.text(&["name"]) {
        session.add_call(None, Some(name), &call, &["params", "rawArgs"]);
        session.add_result(None, has_failed(&call), || output_of(&call));
    }
}

fn message_time(message: &Fields<'_>) -> Option<Timestamp> {
    record_values::time(message, &["createdAt", "timestamp"]).or_else(|| {
        let timing = message.object(&["timingInfo"]);
        record_values::time(&timing, &["clientRpcSendTime", "clientEndTime"])
    })
}

/// A command that ran has the status `completed`, whatever its exit code.
fn has_failed(call: &Fields<'_>) -> bool {
    if record_values::is_one_of(call, "status", &["error", "cancelled"]) {
        return true;
    }
    let has_failed = in_object(call, "result", |result| {
        let code = result.get::<i64>(&["exitCodeV2", "exitCode"]);
        code.is_some_and(|code| code != 0) || record_values::is_true(result, "rejected")
    });
    has_failed.unwrap_or_default()
}

/// What a call printed, and then what the model was told of its failure.
fn output_of(call: &Fields<'_>) -> String {
    let texts = [
        text_in(call, "result", &["output"]),
        text_in(call, "error", ERROR_KEYS),
    ];
    let texts: Vec<String> = texts.into_iter().flatten().collect();
    texts.join("\n")
}

/// A field's plain text, or if it holds an object, the text under one of that object's `keys`.
fn text_in(call: &Fields<'_>, field: &str, keys: &[&str]) -> Option<String> {
    in_object(call, field, |object| object.text(keys)).unwrap_or_else(|| call.text(&[field]))
}

/// Reads the object in a field, which is usually there as JSON inside a string.
fn in_object<T>(call: &Fields<'_>, field: &str, read: impl FnOnce(&Fields<'_>) -> T) -> Option<T> {
    let Some(json) = call.text(&[field]) else {
        return Some(read(&call.get(&[field])?));
    };
    let mut answer = None;
    records::parse(json.as_bytes(), |object| answer = Some(read(object)));
    answer
}

/// Where messages have no times, every call has been given the chat's start. The chat's last
/// change is nearer to any commit that followed, and so is the better guess.
fn date_untimed_calls(session: &mut SessionBuilder) {
    let mut calls = session.turns.iter().flat_map(|turn| &turn.tools);
    if calls.any(|call| call.time != session.header.started) {
        return;
    }
    for call in session.turns.iter_mut().flat_map(|turn| &mut turn.tools) {
        call.time = session.header.ended;
    }
}
