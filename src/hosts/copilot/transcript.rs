//! GitHub Copilot: the CLI's events here, and VS Code's chats in `vscode`.

use std::path::{Path, PathBuf};

use super::vscode;
use crate::env::Env;
use crate::error::Result;
use crate::hosts::HostId;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request, is_jsonl};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files;

pub struct Copilot;

impl Reader for Copilot {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let mut found = vscode::discover(env);
        if let Ok(dir) = HostId::Copilot.host().config_dir(env) {
            found.extend(transcript_files::find(
                &dir.join("session-state"),
                0,
                is_jsonl,
            ));
            found.extend(transcript_files::find(
                &dir.join("session-state"),
                1,
                |name| name == "events.jsonl",
            ));
        }
        found
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        let folder = path.parent().unwrap_or(path);
        if transcript_files::name(folder)
            .to_ascii_lowercase()
            .ends_with("chatsessions")
        {
            return vscode::read(path, request);
        }
        let mut session = SessionBuilder::new(
            if transcript_files::stem(path) == "events" {
                transcript_files::name(folder)
            } else {
                transcript_files::stem(path)
            },
            request.detail,
        );
        session.in_folder(
            path.ancestors()
                .nth(3)
                .filter(|_| transcript_files::name(folder) == "transcripts")
                .and_then(transcript_files::workspace_folder),
        );
        let bad = transcript_files::records(path, |record| take(&mut session, record))?;
        (request.take)(session);
        Ok(bad)
    }

    fn unreadable(&self, env: &Env) -> Vec<PathBuf> {
        HostId::Copilot
            .host()
            .config_dir(env)
            .into_iter()
            .flat_map(|dir| transcript_files::children(&dir.join("history-session-state")))
            .collect()
    }
}

fn take(session: &mut SessionBuilder, record: &Fields<'_>) {
    let (data, is_subagent) = (record.object(&["data"]), record.has(&["agentId"]));
    session.at(transcript_files::time(record, &["timestamp"]));
    match record.text(&["type"]).unwrap_or_default().as_str() {
        kind @ ("session.start" | "session.resume") => {
            session.at(transcript_files::time(&data, &["startTime"]));
            session.in_folder(data.object(&["context"]).text(&["cwd"]));
            session.on_branch(data.object(&["context"]).text(&["branch"]));
            session.header.id = data
                .text(&["sessionId"])
                .filter(|_| kind == "session.start")
                .unwrap_or(session.header.id.clone());
        }
        "session.title_changed" => session.header.title = data.text(&["title"]),
        "user.message" => {
            let is_injected = data.text(&["source"]).is_some_and(|source| {
                ["skill-", "agent-", "system"]
                    .iter()
                    .any(|start| source.starts_with(start))
            });
            if !is_subagent
                && !is_injected
                && [&data, record]
                    .iter()
                    .all(|it| it.get(&["isAutopilotContinuation"]) != Some(true))
            {
                session.prompt(&transcript_files::text(&data, "content"), None);
            }
        }
        "assistant.message" => {
            session.reply(|| {
                if is_subagent {
                    String::new()
                } else {
                    transcript_files::text(&data, "content")
                }
            });
            for call in data.objects("toolRequests") {
                session.call(
                    call.text(&["toolCallId"]),
                    call.text(&["name"]),
                    &call,
                    &["arguments"],
                );
            }
        }
        "tool.execution_start" => session.call(
            data.text(&["toolCallId"]),
            data.text(&["toolName"]),
            &data,
            &["arguments"],
        ),
        "tool.execution_complete" => {
            let has_failed = data.get(&["success"]) == Some(false)
                || data
                    .object(&["shellExecution"])
                    .get::<i64>(&["exitCode"])
                    .is_some_and(|code| code != 0);
            let output = || {
                data.object(&["result"])
                    .text(&["content"])
                    .or(data.object(&["error"]).text(&["message"]))
                    .unwrap_or_default()
            };
            session.result(data.text(&["toolCallId"]).as_deref(), has_failed, output);
        }
        _ => {}
    }
}
