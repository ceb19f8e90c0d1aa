//! Codex. It writes most things twice: as events, and as the items that the model saw.

use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::Result;
use crate::hosts::HostId;
use crate::hosts::common::fields::Fields;
use crate::hosts::common::reader::{Reader, Request};
use crate::hosts::common::session_builder::{Detail, SessionBuilder};
use crate::hosts::common::tool::Arguments;
use crate::hosts::common::transcript_files::{self, holds};

const INJECTED: &[&str] = &[
    "# AGENTS.md",
    "<user_instructions>",
    "<recommended_plugins>",
    "<skill>",
    "<user_shell_command>",
    "<permissions",
];

pub struct Codex;

impl Reader for Codex {
    fn discover(&self, env: &Env) -> Vec<PathBuf> {
        let is_rollout = |name: &str| name.ends_with(".jsonl") || name.ends_with(".jsonl.zst");
        let folders = HostId::Codex
            .host()
            .config_dir(env)
            .into_iter()
            .flat_map(|dir| ["sessions", "archived_sessions"].map(|name| dir.join(name)));
        folders
            .flat_map(|dir| transcript_files::find(&dir, 4, is_rollout))
            .collect()
    }

    fn read(&self, path: &Path, request: &mut Request<'_>) -> Result<u32> {
        let mut state = State {
            session: SessionBuilder::new(transcript_files::stem(path), request.detail),
            has_header: false,
            start: 0,
            turn_id: None,
            last: [None, None],
        };
        let bad = transcript_files::lines(&mut transcript_files::open(path)?, |line| {
            let start = &line[..line.len().min(200)];
            let is_unused = [
                r#""type":"reasoning""#,
                r#""type":"token_"#,
                r#""type":"compacted""#,
            ]
            .iter()
            .any(|kind| holds(start, kind));
            let is_idle_output = holds(start, r#"_call_output""#)
                && !state.session.wants_output()
                && !state.has_edited();
            ((is_unused || is_idle_output) && request.detail < Detail::Full)
                || transcript_files::parse(line, |record| state.take(record))
        });
        (request.take)(state.session);
        Ok(bad)
    }
}

struct State {
    session: SessionBuilder,
    has_header: bool,
    /// What lies before this ordinal is the parent's.
    start: u64,
    turn_id: Option<String>,
    /// The last prompt and the last reply that have been seen once, and whether that was as an event.
    last: [Option<(String, bool)>; 2],
}

impl State {
    fn has_edited(&self) -> bool {
        self.session
            .turns
            .last()
            .and_then(|turn| turn.tools.last())
            .is_some_and(|tool| !tool.edits.is_empty() && tool.finished.is_none())
    }

    fn take(&mut self, record: &Fields<'_>) {
        // The oldest files have a bare header, and items with nothing around them.
        let wrapped = record
            .has(&["payload"])
            .then(|| record.object(&["payload"]));
        let (payload, kind) = (
            wrapped.as_ref().unwrap_or(record),
            record.text(&["type"]).unwrap_or_default(),
        );
        if kind == "session_meta" || (kind.is_empty() && record.has(&["id"])) {
            return self.header(payload);
        }
        let ordinal = record.get(&["ordinal"]).unwrap_or(u64::MAX);
        if ordinal < self.start {
            return;
        }
        self.session
            .at(transcript_files::time(record, &["timestamp"]));
        self.turn_id = payload.text(&["turn_id"]).or(self.turn_id.take());
        let turns = self.session.turns.len();
        match kind.as_str() {
            "turn_context" => self.session.in_folder(payload.text(&["cwd"])),
            "event_msg" => self.event(payload),
            _ => self.item(payload),
        }
        self.session
            .turns
            .iter_mut()
            .skip(turns)
            .for_each(|turn| turn.ordinal = if ordinal == u64::MAX { 0 } else { ordinal });
    }

    fn header(&mut self, meta: &Fields<'_>) {
        if std::mem::replace(&mut self.has_header, true) {
            return;
        }
        let (session, subagent) = (&mut self.session, meta.object(&["source"]));
        session.at(transcript_files::time(meta, &["timestamp"]));
        session.in_folder(meta.text(&["cwd"]));
        session.on_branch(meta.object(&["git"]).text(&["branch"]));
        session.header.id = meta.text(&["id"]).unwrap_or(session.header.id.clone());
        if subagent.has(&["subagent"]) {
            let spawner = subagent
                .object(&["subagent"])
                .object(&["thread_spawn"])
                .text(&["parent_thread_id"]);
            session.header.parent = Some(
                spawner
                    .or(meta.text(&["parent_thread_id", "session_id"]))
                    .unwrap_or_default(),
            );
        }
        let base = meta.object(&["history_base"]);
        session.header.replaces_from = base
            .get(&["end_ordinal_exclusive"])
            .filter(|_| base.is("thread_id", &session.header.id));
        self.start = meta.get(&["subagent_history_start_ordinal"]).unwrap_or(0);
    }

    fn say(&mut self, is_user: bool, text: &str, is_event: bool) {
        let (last, text) = (
            &mut self.last[usize::from(is_user)],
            crate::hosts::common::prompt::typed(text)
                .unwrap_or_default()
                .trim(),
        );
        if text.is_empty() || (is_user && INJECTED.iter().any(|opening| text.starts_with(opening)))
        {
            return;
        }
        let is_twin = |(seen, was_event): &mut (String, bool)| {
            *was_event != is_event && (seen.contains(text) || text.contains(seen.as_str()))
        };
        if last.take_if(is_twin).is_some() {
            return;
        }
        *last = Some((text.to_owned(), is_event));
        if is_user {
            self.session.prompt(text, self.turn_id.as_deref())
        } else {
            self.session.reply(|| text.to_owned())
        }
    }

    fn event(&mut self, event: &Fields<'_>) {
        let item = event.object(&["item"]);
        let id = item.text(&["id"]).or(event.text(&["call_id"]));
        let has_failed = ["failed", "declined"]
            .iter()
            .any(|status| item.is("status", status))
            || event.get(&["success"]) == Some(false);
        let has_failed = has_failed
            || [&item, event]
                .iter()
                .any(|it| it.get::<i64>(&["exit_code"]).is_some_and(|code| code != 0));
        match item
            .text(&["type"])
            .or(event.text(&["type"]))
            .unwrap_or_default()
            .as_str()
        {
            kind @ ("user_message" | "agent_message") => {
                return self.say(
                    kind == "user_message",
                    &transcript_files::text(event, "message"),
                    true,
                );
            }
            kind @ ("UserMessage" | "AgentMessage") => {
                return self.say(
                    kind == "UserMessage",
                    &transcript_files::text(&item, "content"),
                    true,
                );
            }
            "thread_rolled_back" => {
                let kept = self
                    .session
                    .turns
                    .len()
                    .saturating_sub(event.get(&["num_turns"]).unwrap_or(0));
                return self.session.turns.truncate(kept);
            }
            "CommandExecution" => Arguments::in_field("shell", event, &["item"], |arguments, _| {
                self.session
                    .call_with(id.clone(), "shell".to_owned(), arguments)
            }),
            "FileChange" | "patch_apply_end" => {
                let changes =
                    if item.has(&["changes"]) { &item } else { event }.object(&["changes"]);
                let moved = |path: &str| changes.object(&[path]).text(&["move_path"]);
                let paths: Vec<String> = changes
                    .names()
                    .flat_map(|path| moved(path).into_iter().chain([path.to_owned()]))
                    .collect();
                self.session.call_with(
                    id.clone(),
                    "apply_patch".to_owned(),
                    Arguments::editing(&paths, Path::new("")),
                );
            }
            "McpToolCall" => self.session.call_with(
                id.clone(),
                item.text(&["tool"]).unwrap_or_default(),
                Arguments::default(),
            ),
            _ => return,
        }
        self.session.result(id.as_deref(), has_failed, || {
            item.text(&["aggregated_output", "stdout"])
                .unwrap_or_default()
        });
    }

    fn item(&mut self, item: &Fields<'_>) {
        let id = item.text(&["call_id"]);
        match item.text(&["type"]).unwrap_or_default().as_str() {
            "message" if item.is("role", "user") => {
                let blocks = transcript_files::texts(item, "content")
                    .into_iter()
                    .filter(|text| {
                        !INJECTED
                            .iter()
                            .chain(&["<image", "</image"])
                            .any(|opening| text.trim_start().starts_with(opening))
                    });
                let typed: Vec<String> = blocks
                    .filter_map(|text| {
                        crate::hosts::common::prompt::typed(&text).map(str::to_owned)
                    })
                    .collect();
                self.say(true, &typed.join("\n"), false);
            }
            "message" if item.is("role", "assistant") => {
                self.say(false, &transcript_files::text(item, "content"), false)
            }
            // That is a script, whose own calls come as events.
            "custom_tool_call" if item.is("name", "exec") => {}
            "function_call" | "custom_tool_call" | "local_shell_call" => self.session.call(
                id,
                item.text(&["name"]),
                item,
                &["arguments", "input", "action"],
            ),
            "function_call_output" | "custom_tool_call_output"
                if id.as_deref().is_some_and(|id| self.session.knows_call(id)) =>
            {
                let mut output = transcript_files::text(item, "output");
                let mut code = None;
                transcript_files::parse(output.clone().as_bytes(), |wrapped| {
                    code = wrapped.object(&["metadata"]).get::<u64>(&["exit_code"]);
                    output = wrapped
                        .text(&["output"])
                        .unwrap_or(std::mem::take(&mut output));
                });
                let stated = |line: &str| {
                    Some(
                        crate::text::leading_number(
                            line.strip_prefix("Exit code: ")
                                .or(line.strip_prefix("Process exited with code "))?,
                        )?
                        .0,
                    )
                };
                let has_failed = code
                    .or_else(|| output.lines().take(5).find_map(stated))
                    .is_some_and(|code| code != 0)
                    || output.starts_with("apply_patch verification failed");
                self.session.result(id.as_deref(), has_failed, || output);
            }
            _ => {}
        }
    }
}
