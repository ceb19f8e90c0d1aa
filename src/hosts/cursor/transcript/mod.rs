//! Cursor: the editor's database and the agent's transcripts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request, is_jsonl};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, Database};
use crate::text::time::Timestamp;

pub struct Cursor;

fn root(env: &Env) -> Option<PathBuf> {
    env.var_os("CURSOR_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(env.home().ok()?.join(".cursor")))
}

impl Reader for Cursor {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let databases = transcript_files::editor_folders(env, "Cursor")
            .into_iter()
            .map(|user| user.join("globalStorage/state.vscdb"));
        let projects = root(env)
            .into_iter()
            .flat_map(|root| transcript_files::children(&root.join("projects")));
        let transcripts = projects.flat_map(|project| {
            transcript_files::find(&project.join("agent-transcripts"), 3, |name| {
                is_jsonl(name) || name.ends_with(".txt")
            })
        });
        databases
            .filter(|file| file.is_file())
            .chain(transcripts)
            .collect()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        if transcript_files::name(path) == "state.vscdb" {
            return editor(path, request);
        }
        let mut session = SessionBuilder::new(transcript_files::stem(path), request.detail);
        let above = |name| {
            path.ancestors()
                .find(|dir| transcript_files::name(dir) == name)
                .and_then(Path::parent)
                .map(|dir| transcript_files::name(dir).to_owned())
        };
        (session.header.folder_key, session.header.parent) =
            (above("agent-transcripts"), above("subagents"));
        // Its records have no times.
        session.at(path
            .metadata()
            .and_then(|file| file.modified())
            .ok()
            .map(Timestamp::from));
        let bad = if is_jsonl(transcript_files::name(path)) {
            transcript_files::records(path, |record| message(&mut session, record))?
        } else {
            plain_text(&mut session, path)?
        };
        (request.take)(session);
        Ok(bad)
    }

    fn unreadable(&self, env: &Env) -> Vec<PathBuf> {
        root(env)
            .map(|root| transcript_files::find(&root.join("chats"), 2, |name| name == "store.db"))
            .unwrap_or_default()
    }
}

fn typed(text: &str) -> &str {
    let query = text
        .split_once("<user_query>")
        .filter(|_| text.trim_start().starts_with('<'))
        .map(|(_, rest)| {
            rest.rsplit_once("</user_query>")
                .map_or(rest, |(query, _)| query)
        });
    query
        .or_else(|| {
            Some(
                text.trim_start()
                    .strip_prefix("<timestamp>")?
                    .split_once("</timestamp>")?
                    .1,
            )
        })
        .unwrap_or(text)
}

fn message(session: &mut SessionBuilder, record: &Fields<'_>) {
    let message = record.object(&["message"]);
    if record.is("role", "user") {
        session.prompt(typed(&transcript_files::text(&message, "content")), None);
    } else if record.is("role", "assistant") {
        session.reply(|| transcript_files::text(&message, "content").replace("[REDACTED]", ""));
        for block in message
            .objects("content")
            .iter()
            .filter(|block| block.is("type", "tool_use"))
        {
            session.call(None, block.text(&["name"]), block, &["input"]);
        }
    }
}

/// The older form, in which a line `user:` or `assistant:` begins each message.
fn plain_text(session: &mut SessionBuilder, path: &Path) -> Result<u32> {
    let mut messages: Vec<(bool, String)> = Vec::new();
    let bad = transcript_files::lines(&mut transcript_files::open(path)?, |line| {
        match (line, messages.last_mut()) {
            (b"user:" | b"assistant:", _) => messages.push((line == b"user:", String::new())),
            (_, Some((_, text))) => text.extend([&String::from_utf8_lossy(line), "\n"]),
            (_, None) => return false,
        }
        true
    });
    for (is_user, text) in messages {
        if is_user {
            session.prompt(typed(&text), None)
        } else {
            session.reply(|| text)
        }
    }
    Ok(bad)
}

/// The folder of each chat, for versions that do not keep it with the chat.
fn folders(database: &Database, storage: &Path) -> Result<HashMap<String, String>> {
    let mut folders = HashMap::new();
    for workspace in transcript_files::children(storage) {
        let Some(folder) = transcript_files::workspace_folder(&workspace) else {
            continue;
        };
        let mut add = |id: Option<String>| folders.extend(id.map(|id| (id, folder.clone())));
        database.each(
            "SELECT composerId FROM composerHeaders WHERE workspaceId = ?",
            &[transcript_files::name(&workspace)],
            |row| {
                add(row.text("composerId"));
                Ok(())
            },
        )?;
        let _ = Database::open(&workspace.join("state.vscdb")).and_then(|own| {
            own.each(
                "SELECT value FROM ItemTable WHERE key = 'composer.composerData'",
                &[],
                |row| {
                    transcript_files::parse(row.bytes("value").unwrap_or_default(), |data| {
                        data.objects("allComposers")
                            .iter()
                            .for_each(|chat| add(chat.text(&["composerId"])));
                        data.get::<Vec<String>>(&["selectedComposerIds"])
                            .into_iter()
                            .flatten()
                            .for_each(|id| add(Some(id)));
                    });
                    Ok(())
                },
            )
        });
    }
    Ok(folders)
}

fn editor(path: &Path, request: &mut Request<'_>) -> Result<u32> {
    let (database, mut bad) = (Database::open(path)?, 0);
    let folders = folders(
        &database,
        &path
            .ancestors()
            .nth(2)
            .unwrap_or(path)
            .join("workspaceStorage"),
    )?;
    // A range uses the index, and LIKE would not.
    database.each(
        "SELECT key, value FROM cursorDiskKV WHERE key >= 'composerData:' AND key < 'composerData;'",
        &[],
        |row| {
            let id = row.text("key").unwrap_or_default().split_off("composerData:".len());
            let Some(value) = row.bytes("value").filter(|_| request.wants(&id)) else { return Ok(()) };
            let (mut session, mut headers) = (SessionBuilder::new(&id, request.detail), Vec::new());
            bad += u32::from(!transcript_files::parse(value, |chat| {
                session.header.title = chat.text(&["name"]);
                session.header.parent = chat.object(&["subagentInfo"]).text(&["parentComposerId"]);
                session.at(transcript_files::time(chat, &["createdAt"]));
                session.in_folder(
                    chat.object(&["workspaceIdentifier"])
                        .object(&["uri"])
                        .text(&["fsPath", "path"])
                        .or(folders.get(&id).cloned()),
                );
                headers.extend(chat.objects("fullConversationHeadersOnly").iter().filter_map(|header| {
                    Some((header.text(&["bubbleId"])?, transcript_files::time(header, &["createdAt"])))
                }));
                chat.objects("conversation")
                    .iter()
                    .filter(|_| headers.is_empty())
                    .for_each(|inline| bubble(&mut session, inline));
                session.header.ended = session.header.ended.max(transcript_files::time(chat, &["lastUpdatedAt"]));
            }));
            database.each(
                "SELECT 1 FROM composerHeaders WHERE composerId = ? AND isSubagent",
                &[&id],
                |_| {
                    session.header.parent.get_or_insert_default();
                    Ok(())
                },
            )?;
            for (name, time) in headers {
                session.at(time);
                database.each(
                    "SELECT value FROM cursorDiskKV WHERE key = ?",
                    &[&format!("bubbleId:{id}:{name}")],
                    |row| {
                        bad += u32::from(row.bytes("value").is_some_and(|value| {
                            !transcript_files::parse(value, |record| bubble(&mut session, record))
                        }));
                        Ok(())
                    },
                )?;
            }
            // Where messages have no times, the chat's last change is the nearer guess.
            let (started, ended) = (session.header.started, session.header.ended);
            let mut tools: Vec<_> = session.turns.iter_mut().flat_map(|turn| &mut turn.tools).collect();
            if tools.iter().all(|tool| tool.time == started) {
                tools.iter_mut().for_each(|tool| tool.time = ended);
            }
            (request.take)(session);
            Ok(())
        },
    )?;
    Ok(bad)
}

fn bubble(session: &mut SessionBuilder, bubble: &Fields<'_>) {
    session.at(
        transcript_files::time(bubble, &["createdAt", "timestamp"]).or(transcript_files::time(
            &bubble.object(&["timingInfo"]),
            &["clientRpcSendTime", "clientEndTime"],
        )),
    );
    if bubble.get(&["type"]) == Some(1) {
        return session.prompt(typed(&transcript_files::text(bubble, "text")), None);
    }
    session.reply(|| transcript_files::text(bubble, "text"));
    let tool = bubble.object(&["toolFormerData"]);
    if let Some(name) = tool.text(&["name"]) {
        session.call(None, Some(name), &tool, &["params", "rawArgs"]);
        session.result(
            None,
            ["error", "cancelled"]
                .iter()
                .any(|status| tool.is("status", status)),
            || {
                let mut output = transcript_files::text(&tool, "result");
                transcript_files::parse(output.clone().as_bytes(), |result| {
                    output = result.text(&["output"]).unwrap_or_default()
                });
                output
            },
        );
    }
}
