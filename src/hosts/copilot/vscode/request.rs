//! One request of a chat in VS Code, with the response to it.
//!
//! The response's parts are what the window showed, in order. The calls' arguments and results are
//! apart from them, in the metadata of the request's result.

use std::collections::HashMap;
use std::mem;

use serde::Serialize;

use crate::hosts::common::fields::Fields;
use crate::hosts::common::record_values::{self, is_one_of, is_true};
use crate::hosts::common::session_builder::SessionBuilder;
use crate::hosts::common::tool::Arguments;
use crate::hosts::common::{editor_storage, exit_line, records};
use crate::text::json;

const CALL: &str = "toolInvocationSerialized";
/// The parts that hold a change that was made to a file.
const EDITS: &[&str] = &["textEditGroup", "notebookEditGroup"];
/// The window shows an edit as a block of code, which begins with these parts.
const EDIT_OPENINGS: &[&str] = &["undoStop", "codeblockUri"];
/// The metadata's ids end with this and a number.
const ID_SUFFIX: &str = "__vscode";

pub fn read(session: &mut SessionBuilder, request: &Fields<'_>) {
    let Some(parts) = parts_still_shown(request) else {
        return;
    };
    session.set_time(record_values::time(request, &["timestamp"]));
    // A confirmation is a click on a button such as "Continue".
    let is_typed = !is_true(request, "isSystemInitiated") && !request.has(&["confirmation"]);
    if is_typed {
        let prompt = record_values::text(&request.object(&["message"]), "text");
        session.add_prompt(&prompt, None);
    }

    let metadata = Metadata::of(request, &parts);
    let mut reply = String::new();
    for (index, part) in parts.iter().enumerate() {
        if is_one_of(part, "kind", EDITS) {
            session.add_reply(|| mem::take(&mut reply));
            read_edit(session, part);
        } else if part.is("kind", CALL) {
            session.add_reply(|| mem::take(&mut reply));
            read_call(session, part, &metadata);
        } else if let Some(text) = text_of(part)
            && !(is_fence(&text) && borders_on_edit(&parts, index))
        {
            reply += &text;
        }
    }
    session.add_reply(|| reply);
}

/// The parts of the response that the user has not undone, or `None` if the whole request was.
///
/// What was undone stays in the file until the next request is sent.
fn parts_still_shown<'a>(request: &Fields<'a>) -> Option<Vec<Fields<'a>>> {
    // This is how older versions marked it.
    if is_true(request, "isHidden") {
        return None;
    }
    let mut parts = request.objects("response");
    let undo = request.object(&["shouldBeRemovedOnSend"]);
    if request.has(&["shouldBeRemovedOnSend"])
        && !record_values::is_false(request, "shouldBeRemovedOnSend")
    {
        let stop = undo.text(&["afterUndoStop"])?;
        let first_undone = parts.iter().position(|part| part.is("id", &stop));
        parts.truncate(first_undone.unwrap_or(parts.len()));
    }
    Some(parts)
}

/// What a part adds to the reply: its Markdown, or the name of the file that it links to.
fn text_of(part: &Fields<'_>) -> Option<String> {
    if !part.has(&["kind"]) {
        return part.text(&["value"]);
    }
    let path = editor_storage::path_of(&part.object(&["inlineReference"]))?;
    let name = path.rsplit(['/', '\\']).next()?;
    Some(name.to_owned())
}

/// A fence has three backticks, or more if the code inside it has some.
fn is_fence(text: &str) -> bool {
    let line = text.trim();
    line.starts_with("```") && line.chars().all(|character| character == '`')
}

fn borders_on_edit(parts: &[Fields<'_>], index: usize) -> bool {
    let follows_edit = index > 0 && is_one_of(&parts[index - 1], "kind", EDITS);
    let next = parts.get(index + 1);
    follows_edit || next.is_some_and(|next| is_one_of(next, "kind", EDIT_OPENINGS))
}

/// An edit, spelled like the input of other hosts' tools.
#[derive(Serialize)]
struct EditCall {
    input: EditInput,
}

#[derive(Serialize)]
struct EditInput {
    path: String,
    new_string: String,
}

fn read_edit(session: &mut SessionBuilder, part: &Fields<'_>) {
    let Some(path) = editor_storage::path_of(&part.object(&["uri"])) else {
        return;
    };
    let batches: Vec<Vec<Fields<'_>>> = part.get(&["edits"]).unwrap_or_default();
    let edits = batches.iter().flatten();
    let texts: Vec<String> = edits.filter_map(|edit| edit.text(&["text"])).collect();
    let new_string = texts.join("\n");
    let input = EditInput { path, new_string };
    records::parse(&json::to_vec(&EditCall { input }), |call| {
        session.add_call(None, Some("edit".to_owned()), call, &["input"]);
    });
}

fn read_call(session: &mut SessionBuilder, part: &Fields<'_>, metadata: &Metadata<'_>) {
    let Some(id) = part.text(&["toolCallId"]) else {
        return;
    };
    let data = part.object(&["toolSpecificData"]);
    let mut arguments = metadata.arguments(&id);
    let command_line = data.object(&["commandLine"]);
    if let Some(command) = command_line.text(&["userEdited", "original"]) {
        arguments.command = Some(command);
    } else if let Some(command) = data.text(&["command"]) {
        arguments.command = Some(command);
    }
    let state = data.object(&["terminalCommandState"]);
    let lacks_exit_code = arguments.command.is_some() && !state.has(&["exitCode"]);
    let name = part.text(&["toolId"]).unwrap_or_default();
    session.add_parsed_call(Some(id.clone()), name, arguments);

    let has_failed = record_values::is_failure_code(&state, "exitCode")
        || is_true(&part.object(&["resultDetails"]), "isError")
        || (lacks_exit_code && exit_line::states_failure(&metadata.output(&id)));
    session.add_result(Some(&id), has_failed, || {
        let terminal_output = data.object(&["terminalCommandOutput"]).text(&["text"]);
        terminal_output.unwrap_or_else(|| metadata.output(&id))
    });
}

/// What the model asked for and got. Both are filed under the ids that the parts use.
struct Metadata<'a> {
    calls: HashMap<String, Fields<'a>>,
    results: HashMap<String, Fields<'a>>,
    /// Whether the response has its edits as parts. A call that asked for one may have failed.
    shows_edits: bool,
}

impl<'a> Metadata<'a> {
    fn of(request: &Fields<'a>, parts: &[Fields<'a>]) -> Self {
        let metadata = request.object(&["result"]).object(&["metadata"]);
        let mut calls = Vec::new();
        for round in metadata.objects("toolCallRounds") {
            calls.extend(round.objects("toolCalls"));
        }
        let mut results = HashMap::new();
        let filed: HashMap<String, Fields<'a>> =
            metadata.get(&["toolCallResults"]).unwrap_or_default();
        for (id, result) in filed {
            results.insert(without_suffix(&id).to_owned(), result);
        }
        let mut by_id = HashMap::new();
        for (id, call) in shown_ids(&calls, parts).into_iter().zip(calls) {
            if let Some(result) = results.remove(&own_id(&call)) {
                results.insert(id.clone(), result);
            }
            by_id.insert(id, call);
        }
        // Parts that were undone count here, or their calls would pass for edits.
        let response = request.objects("response");
        Self {
            calls: by_id,
            results,
            shows_edits: response.iter().any(|part| is_one_of(part, "kind", EDITS)),
        }
    }

    fn arguments(&self, id: &str) -> Arguments {
        let Some(call) = self.calls.get(without_suffix(id)) else {
            return Arguments::default();
        };
        let name = call.text(&["name"]).unwrap_or_default();
        let mut arguments = Arguments::in_field(&name, call, &["arguments"], |found, _| found);
        if self.shows_edits {
            arguments.edits = false;
        }
        arguments
    }

    fn output(&self, id: &str) -> String {
        let Some(result) = self.results.get(without_suffix(id)) else {
            return String::new();
        };
        let blocks = result.objects("content");
        blocks
            .iter()
            .filter_map(|block| block.text(&["value"]))
            .collect()
    }
}

/// The id under which the response shows each of the model's calls.
///
/// Older versions made up new ids for the parts, so there only the order pairs them.
fn shown_ids(calls: &[Fields<'_>], parts: &[Fields<'_>]) -> Vec<String> {
    let own_ids: Vec<String> = calls.iter().map(own_id).collect();
    let mut shown = Vec::new();
    for part in parts {
        // An editing tool calls this one in turn, which the model never asked for.
        if part.is("kind", CALL) && !part.is("toolId", "vscode_editFile_internal") {
            let id = part.text(&["toolCallId"]).unwrap_or_default();
            shown.push(without_suffix(&id).to_owned());
        }
    }
    let shares_ids = shown.first().is_some_and(|id| own_ids.contains(id));
    if shares_ids || shown.len() != own_ids.len() {
        return own_ids;
    }
    shown
}

fn own_id(call: &Fields<'_>) -> String {
    without_suffix(&call.text(&["id"]).unwrap_or_default()).to_owned()
}

fn without_suffix(id: &str) -> &str {
    id.split_once(ID_SUFFIX).map_or(id, |(id, _)| id)
}
