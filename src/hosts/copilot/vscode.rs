//! Copilot's chats in VS Code: a snapshot, or a log of changes to one.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Request, is_jsonl};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::tool::Arguments;
use crate::hosts::common::transcript_files;

pub fn discover(env: &Env) -> Vec<PathBuf> {
    let (is_chat, mut found): (fn(&str) -> bool, _) =
        (|name| name.ends_with(".json") || is_jsonl(name), Vec::new());
    for user in ["Code", "Code - Insiders", "VSCodium"]
        .into_iter()
        .flat_map(|editor| transcript_files::editor_folders(env, editor))
    {
        found.extend(transcript_files::find(
            &user.join("globalStorage/emptyWindowChatSessions"),
            0,
            is_chat,
        ));
        for storage in transcript_files::children(&user.join("workspaceStorage")) {
            found.extend(transcript_files::find(
                &storage.join("chatSessions"),
                0,
                is_chat,
            ));
            found.extend(transcript_files::find(
                &storage.join("GitHub.copilot-chat/transcripts"),
                0,
                is_jsonl,
            ));
        }
    }
    found
}

pub fn read(path: &Path, request: &mut Request<'_>) -> Result<u32> {
    let mut session = SessionBuilder::new(transcript_files::stem(path), request.detail);
    session.in_folder(
        path.ancestors()
            .nth(2)
            .and_then(transcript_files::workspace_folder),
    );
    let bad = if is_jsonl(transcript_files::name(path)) {
        let (mut state, mut misfits) = (Value::Null, 0);
        let bad = transcript_files::records(path, |change| {
            misfits += u32::from(apply(&mut state, change).is_none())
        })?;
        transcript_files::parse(state.to_string().as_bytes(), |chat| {
            take(&mut session, chat)
        });
        bad + misfits
    } else {
        transcript_files::document(path, |chat| take(&mut session, chat))?
    };
    (request.take)(session);
    Ok(bad)
}

fn apply(state: &mut Value, change: &Fields<'_>) -> Option<()> {
    let (keys, value): (Vec<Value>, Option<Value>) =
        (change.get(&["k"]).unwrap_or_default(), change.get(&["v"]));
    let place = keys
        .iter()
        .try_fold(state, |place, key| match key.as_str() {
            Some(name) => (place.is_object() || place.is_null()).then(|| &mut place[name]),
            None => place.get_mut(key.as_u64()? as usize),
        })?;
    match change.get::<u8>(&["kind"])? {
        0 | 1 => *place = value.unwrap_or_default(),
        2 => {
            let mut items = if let Value::Array(items) = place.take() {
                items
            } else {
                Vec::new()
            };
            items.truncate(change.get(&["i"]).unwrap_or(usize::MAX));
            items.extend(if let Some(Value::Array(more)) = value {
                more
            } else {
                Vec::new()
            });
            *place = items.into();
        }
        3 => *place = Value::Null,
        _ => return None,
    }
    Some(())
}

fn take(session: &mut SessionBuilder, chat: &Fields<'_>) {
    session.header.id = chat
        .text(&["sessionId"])
        .unwrap_or(session.header.id.clone());
    session.header.title = chat.text(&["customTitle"]);
    session.at(transcript_files::time(chat, &["creationDate"]));
    for request in chat.objects("requests") {
        session.at(transcript_files::time(&request, &["timestamp"]));
        session.prompt(
            &transcript_files::text(&request.object(&["message"]), "text"),
            None,
        );
        let (parts, results) = (
            request.objects("response"),
            request.object(&["result"]).object(&["metadata"]),
        );
        let path_in = |uri: Fields<'_>| uri.text(&["fsPath", "path"]);
        let said = |part: &Fields<'_>| match part.has(&["kind"]) {
            false => part.text(&["value"]),
            true => Some(
                path_in(part.object(&["inlineReference"]))?
                    .rsplit(['/', '\\'])
                    .next()?
                    .to_owned(),
            ),
        };
        session.reply(|| parts.iter().filter_map(said).collect());
        for part in &parts {
            if let Some(path) =
                path_in(part.object(&["uri"])).filter(|_| part.is("kind", "textEditGroup"))
            {
                session.call_with(
                    None,
                    "edit".to_owned(),
                    Arguments::editing(&[path], Path::new("")),
                );
            } else if let Some(id) = part
                .text(&["toolCallId"])
                .filter(|_| part.is("kind", "toolInvocationSerialized"))
            {
                let data = part.object(&["toolSpecificData"]);
                let command = data
                    .object(&["commandLine"])
                    .text(&["original"])
                    .or(data.text(&["command"]));
                let has_failed = data
                    .object(&["terminalCommandState"])
                    .get::<i64>(&["exitCode"])
                    .is_some_and(|code| code != 0);
                session.call_with(
                    Some(id.clone()),
                    part.text(&["toolId"]).unwrap_or_default(),
                    Arguments {
                        command,
                        ..Arguments::default()
                    },
                );
                session.result(Some(&id), has_failed, || {
                    // The host adds a suffix to the id there.
                    let all = results.object(&["toolCallResults"]);
                    let content = all
                        .names()
                        .find(|name| name.starts_with(&id))
                        .map(|name| all.object(&[name]).objects("content"))
                        .unwrap_or_default();
                    data.object(&["terminalCommandOutput"])
                        .text(&["text"])
                        .unwrap_or_else(|| {
                            content
                                .iter()
                                .filter_map(|block| block.text(&["value"]))
                                .collect()
                        })
                });
            }
        }
    }
}
