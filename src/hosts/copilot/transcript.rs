//! GitHub Copilot's transcripts: the command line's here, and VS Code's chats in `vscode`.
//!
//! Copilot's extension for VS Code also writes transcripts in the command line's format.

use std::path::{Path, PathBuf};

use super::{HOST, vscode};
use crate::env::Env;
use crate::error::Result;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{ReadRequest, Reader, SourceSpec};
use crate::hosts::common::record_values::{self, is_true};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::transcript_files::{self, is_jsonl};
use crate::hosts::common::{editor_storage, records};

pub static SOURCE: SourceSpec = SourceSpec::new("copilot", &Copilot);

/// A user's message whose `source` begins with one of these was sent by the host.
const INJECTED_SOURCES: &[&str] = &["skill-", "agent-", "schedule-", "system"];

struct Copilot;

impl Reader for Copilot {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let mut files = vscode::discover(env);
        if let Ok(config_dir) = HOST.config_dir(env) {
            // A session is in `ID/events.jsonl`, or with older versions in `ID.jsonl`.
            let sessions = config_dir.join("session-state");
            files.extend(transcript_files::find(&sessions, 0, is_jsonl));
            files.extend(transcript_files::find(&sessions, 1, |name| {
                name == "events.jsonl"
            }));
        }
        files
    }

    fn read(&self, path: &Path, request: &mut ReadRequest<'_>) -> Result<u32> {
        let folder_name = transcript_files::name(path.parent().unwrap_or(path));
        if vscode::is_chat_folder(folder_name) {
            return vscode::read(path, request);
        }
        let id = match transcript_files::stem(path) {
            "events" => folder_name,
            stem => stem,
        };
        let mut session = request.new_session(id);
        // The extension's files lie in `WORKSPACE/GitHub.copilot-chat/transcripts`.
        if folder_name == "transcripts"
            && let Some(workspace) = path.ancestors().nth(3)
        {
            session.set_folder(editor_storage::workspace_folder(workspace));
        }
        let bad_records = records::read_jsonl(path, |record| read_record(&mut session, record))?;
        request.deliver(session);
        Ok(bad_records)
    }

    fn unreadable(&self, env: &Env) -> Vec<PathBuf> {
        let Ok(config_dir) = HOST.config_dir(env) else {
            return Vec::new();
        };
        transcript_files::children(&config_dir.join("history-session-state"))
    }
}

fn read_record(session: &mut SessionBuilder, record: &Fields<'_>) {
    session.set_time(record_values::time(record, &["timestamp"]));
    let data = record.object(&["data"]);
    match record.text(&["type"]).as_deref().unwrap_or_default() {
        "session.start" => {
            session.set_id(data.text(&["sessionId"]));
            read_context(session, &data);
        }
        "session.resume" => read_context(session, &data),
        "session.title_changed" => session.header.title = data.text(&["title"]),
        "user.message" if is_typed(record, &data) => {
            session.add_prompt(&record_values::text(&data, "content"), None);
        }
        "assistant.message" => {
            if !is_from_subagent(record) {
                session.add_reply(|| record_values::text(&data, "content"));
            }
            for call in data.objects("toolRequests") {
                let id = call.text(&["toolCallId"]);
                session.add_call(id, call.text(&["name"]), &call, &["arguments"]);
            }
        }
        "tool.execution_start" => {
            let id = data.text(&["toolCallId"]);
            session.add_call(id, data.text(&["toolName"]), &data, &["arguments"]);
        }
        "tool.execution_complete" => read_result(session, &data),
        _ => {}
    }
}

fn read_context(session: &mut SessionBuilder, data: &Fields<'_>) {
    session.set_time(record_values::time(data, &["startTime"]));
    let context = data.object(&["context"]);
    session.set_folder(context.text(&["cwd"]));
    session.set_branch(context.text(&["branch"]));
}

/// A subagent's records are mixed in with its parent's.
fn is_from_subagent(record: &Fields<'_>) -> bool {
    record.has(&["agentId"]) || record.object(&["data"]).has(&["parentToolCallId"])
}

fn is_typed(record: &Fields<'_>, data: &Fields<'_>) -> bool {
    let source = data.text(&["source"]).unwrap_or_default();
    let is_injected = INJECTED_SOURCES
        .iter()
        .any(|start| source.starts_with(start));
    let is_autopilot =
        is_true(data, "isAutopilotContinuation") || is_true(record, "isAutopilotContinuation");
    !is_from_subagent(record) && !is_injected && !is_autopilot
}

fn read_result(session: &mut SessionBuilder, data: &Fields<'_>) {
    // `success` says only that the tool ran, and is true of a command that failed.
    let has_failed = record_values::is_false(data, "success")
        || record_values::is_failure_code(&data.object(&["shellExecution"]), "exitCode");
    let id = data.text(&["toolCallId"]);
    session.add_result(id.as_deref(), has_failed, || output_of(data));
}

fn output_of(data: &Fields<'_>) -> String {
    let content = data.object(&["result"]).text(&["content"]);
    content
        .or_else(|| data.object(&["error"]).text(&["message"]))
        .unwrap_or_default()
}
